// SPDX-License-Identifier: GPL-2.0
/* On a kernel without hookchain, piece pipelines together from tcx, tc and netfilter. */
#include <errno.h>
#include <string.h>

#include "survey.h"

struct builder {
	const struct link *link;
	struct hc_pipeline *pipeline;
	const struct hc_entry **end;
};

static void add_entry(struct builder *b, enum hookchain_kind kind, const char *name,
		      uint32_t prog_id)
{
	static const struct hc_terms no_terms;
	struct hc_entry *entry = scratch(sizeof(*entry));

	entry->kind = kind;
	entry->name = name;
	entry->terms = &no_terms;
	entry->prog_id = prog_id;
	*b->end = entry;
	b->end = &entry->next;
}

static void add_tcx(struct builder *b)
{
	const struct attached attached = tcx_programs(b->link->ifindex, b->pipeline->point);

	/* A kernel before Linux 6.6 has no tcx, and says EINVAL. */
	if (attached.error == EPERM)
		fail(REFUSED, "listing tcx programs needs CAP_NET_ADMIN in the initial namespace");
	for (unsigned int i = 0; i < attached.count; i++)
		add_entry(b, HOOKCHAIN_KIND_TCX, program_name(attached.prog_ids[i]),
			  attached.prog_ids[i]);
}

static void add_tc(struct builder *b)
{
	if (!tc_has_block(b->link->ifindex, b->pipeline->point))
		return;

	for (const struct tc_filter *filter = tc_filters(b->link->ifindex, b->pipeline->point);
	     filter; filter = filter->next) {
		add_entry(b, HOOKCHAIN_KIND_TC, tc_filter_name(filter), filter->prog_id);
		if (filter->offloaded)
			b->pipeline->outside |= HOOKCHAIN_OUTSIDE_OFFLOAD;
	}
}

static void add_hook(const char *name, void *builder)
{
	add_entry(builder, HOOKCHAIN_KIND_NFT, name, 0);
}

static void add_nft(struct builder *b)
{
	int err = nft_hooks(b->link->name, b->pipeline->point, add_hook, b);

	/* The device has just gone, or the kernel has no such hook. */
	if (err && err != -ENODEV && err != -EOPNOTSUPP && err != -EPROTONOSUPPORT)
		fail(REFUSED, "cannot list netfilter hooks, which needs %s: %s",
		     err == -EPERM ? "CAP_NET_ADMIN" : "CONFIG_NETFILTER_NETLINK_HOOK",
		     strerror(-err));
}

static uint32_t outside_of(const struct link *link, enum hookchain_point_id point)
{
	uint32_t outside = (link->is_netkit ? HOOKCHAIN_OUTSIDE_NETKIT : 0) |
			   (link->in_switch ? HOOKCHAIN_OUTSIDE_SWITCH : 0);

	for (int mode = 0; point == HOOKCHAIN_POINT_INGRESS && mode < XDP_MODES; mode++)
		outside |= link->xdp_prog_ids[mode] ? HOOKCHAIN_OUTSIDE_XDP : 0;
	return outside;
}

static struct hc_pipeline *stock_pipeline(const struct link *link, enum hookchain_point_id point)
{
	struct hc_pipeline *pipeline = scratch(sizeof(*pipeline));
	struct builder b = { link, pipeline, &pipeline->entries };

	pipeline->dev = link->name;
	pipeline->ifindex = link->ifindex;
	pipeline->point = point;
	pipeline->mode = -1;
	pipeline->outside = outside_of(link, point);

	if (point == HOOKCHAIN_POINT_EGRESS)
		add_nft(&b);
	add_tcx(&b);
	add_tc(&b);
	if (point == HOOKCHAIN_POINT_INGRESS)
		add_nft(&b);
	return pipeline;
}

/* The empty ones too. */
const struct hc_pipeline *stock_pipelines(const char *dev, int only)
{
	const struct hc_pipeline *first = NULL, **end = &first;

	for (const struct link *link = dev ? need_link(dev) : all_links(); link;
	     link = link->next) {
		for (int point = 0; has_legacy_hooks(point); point++) {
			struct hc_pipeline *pipeline;

			if (only != HC_ANY_POINT && only != point)
				continue;
			pipeline = stock_pipeline(link, point);
			*end = pipeline;
			end = &pipeline->next;
		}
	}
	return first;
}
