// SPDX-License-Identifier: GPL-2.0
/*
 * What acts on a point's packets and is not in its pipeline. The kernel says where
 * to look, so that other devices cost no query, and no RTNL.
 */
#include "survey.h"

static struct outsider *add(struct outsider ***end, enum hookchain_outside what)
{
	struct outsider *outsider = scratch(sizeof(*outsider));

	outsider->what = what;
	**end = outsider;
	*end = &outsider->next;
	return outsider;
}

static struct outsider *add_program(struct outsider ***end, enum hookchain_outside what,
				    uint32_t prog_id, uint32_t link_id)
{
	struct outsider *outsider = add(end, what);
	const char *name = program_name(prog_id);

	outsider->name = *name ? name : NULL;
	outsider->prog_id = prog_id;
	outsider->link_id = link_id;
	return outsider;
}

static void add_xdp(struct outsider ***end, const struct link *link)
{
	/* Each follows "xdp" in the syntax of ip-link(8). */
	static const char *const modes[XDP_MODES] = { "drv", "generic", "offload" };

	for (int mode = 0; mode < XDP_MODES; mode++) {
		uint32_t id = link->xdp_prog_ids[mode];

		if (id)
			add_program(end, HOOKCHAIN_OUTSIDE_XDP, id,
				    xdp_link(link->ifindex, id))->mode = modes[mode];
	}
}

static void add_netkit(struct outsider ***end, const struct hc_pipeline *pipeline)
{
	const struct attached attached = netkit_programs(pipeline->ifindex, pipeline->point);

	for (unsigned int i = 0; i < attached.count; i++)
		add_program(end, HOOKCHAIN_OUTSIDE_NETKIT, attached.prog_ids[i],
			    attached.link_ids[i]);
}

static void add_offloaded(struct outsider ***end, const struct hc_pipeline *pipeline)
{
	const struct tc_filter *filter = tc_filters(pipeline->ifindex, pipeline->point);

	for (; filter; filter = filter->next) {
		struct outsider *outsider;

		if (!filter->offloaded)
			continue;
		outsider = add(end, HOOKCHAIN_OUTSIDE_OFFLOAD);
		outsider->name = phrase("tc:%s", tc_filter_name(filter));
		outsider->filter = filter;
	}
}

const struct outsider *find_outsiders(const struct hc_pipeline *pipeline)
{
	struct outsider *first = NULL, **end = &first;
	uint32_t outside = pipeline->outside;
	const struct link *link = NULL;

	if (outside & (HOOKCHAIN_OUTSIDE_XDP | HOOKCHAIN_OUTSIDE_SWITCH))
		link = find_link(NULL, pipeline->ifindex);

	if (outside & HOOKCHAIN_OUTSIDE_SWITCH && link && link->in_switch)
		add(&end, HOOKCHAIN_OUTSIDE_SWITCH);
	if (outside & HOOKCHAIN_OUTSIDE_OFFLOAD)
		add_offloaded(&end, pipeline);
	if (outside & HOOKCHAIN_OUTSIDE_NETKIT)
		add_netkit(&end, pipeline);
	if (outside & HOOKCHAIN_OUTSIDE_XDP && link)
		add_xdp(&end, link);
	if (outside & HOOKCHAIN_OUTSIDE_NETPOLL)
		add(&end, HOOKCHAIN_OUTSIDE_NETPOLL);
	return first;
}
