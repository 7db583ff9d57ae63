// SPDX-License-Identifier: GPL-2.0
/* The filters in chain 0 of an ingress or clsact qdisc, as rtnetlink describes them. */
#include <arpa/inet.h>
#include <linux/pkt_cls.h>
#include <linux/rtnetlink.h>
#include <string.h>

#include "survey.h"

/* Where each classifier that can be offloaded reports that it is. */
static const struct {
	const char *classifier;
	uint16_t flags;
} offloadable[] = {
	{ "bpf", TCA_BPF_FLAGS_GEN },
	{ "flower", TCA_FLOWER_FLAGS },
	{ "matchall", TCA_MATCHALL_FLAGS },
	{ "u32", TCA_U32_FLAGS },
};

struct filter_list {
	struct tc_filter *first, *last;
};

static struct tc_filter *filter_of(struct filter_list *list, const struct nlmsghdr *nlh)
{
	const struct tcmsg *header = mnl_nlmsg_get_payload(nlh);
	uint32_t pref = TC_H_MAJ(header->tcm_info) >> 16;
	struct tc_filter *filter;

	if (list->last && list->last->pref == pref)
		return list->last;

	filter = scratch(sizeof(*filter));
	filter->pref = pref;
	filter->protocol = ntohs(TC_H_MIN(header->tcm_info));
	filter->classifier = phrase("%s", known(hc_string(hc_attr(nlh, sizeof(*header),
								  TCA_KIND))));
	if ((uint32_t)header->tcm_ifindex == TCM_IFINDEX_MAGIC_BLOCK)
		filter->block = header->tcm_block_index;

	*(list->last ? &list->last->next : &list->first) = filter;
	list->last = filter;
	return filter;
}

/* As tc takes it. NULL for what is no rule: the filter itself, or a hash table. */
static const char *describe_handle(const struct tc_filter *filter, uint32_t handle)
{
	if (strcmp(filter->classifier, "u32"))
		return handle ? phrase("%#x", handle) : NULL;
	if (!TC_U32_NODE(handle))
		return NULL;
	return phrase("%x:%.0x:%x", TC_U32_USERHTID(handle), TC_U32_HASH(handle),
		      TC_U32_NODE(handle));
}

static void add_rule(const struct nlmsghdr *nlh, void *list)
{
	const struct tcmsg *header = mnl_nlmsg_get_payload(nlh);
	const struct nlattr *options = hc_attr(nlh, sizeof(*header), TCA_OPTIONS);
	struct tc_filter *filter = filter_of(list, nlh);
	const char *handle = describe_handle(filter, header->tcm_handle);

	if (!handle)
		return;
	if (!filter->rules && !strcmp(filter->classifier, "bpf"))
		filter->prog_id = hc_number(options, TCA_BPF_ID);
	if (filter->rules < MAX_HANDLES)
		filter->handles[filter->rules] = handle;
	filter->rules++;

	for (size_t i = 0; i < ARRAY_SIZE(offloadable); i++)
		if (!strcmp(filter->classifier, offloadable[i].classifier) &&
		    hc_number(options, offloadable[i].flags) & TCA_CLS_FLAGS_IN_HW)
			filter->offloaded = true;
}

/* In the order that they run. An ingress qdisc answers for egress too: see tc_has_block(). */
const struct tc_filter *tc_filters(uint32_t ifindex, enum hookchain_point_id point)
{
	uint32_t side = point == HOOKCHAIN_POINT_INGRESS ? TC_H_MIN_INGRESS : TC_H_MIN_EGRESS;
	const struct tcmsg header = {
		.tcm_ifindex = ifindex,
		.tcm_parent = TC_H_MAKE(TC_H_CLSACT, side),
	};
	struct nlmsghdr *req = query_new(RTM_GETTFILTER, NLM_F_DUMP, &header, sizeof(header));
	struct filter_list list = {};
	int err;

	mnl_attr_put_u32(req, TCA_CHAIN, 0);
	err = query(NETLINK_ROUTE, req, add_rule, &list);
	if (err)
		fail(REFUSED, "cannot list tc filters: %s", strerror(-err));
	return list.first;
}

/* The name of its entry. */
const char *tc_filter_name(const struct tc_filter *filter)
{
	const char *program = filter->prog_id ? program_name(filter->prog_id) : "";

	return phrase("%u/%s%s%s", filter->pref, filter->classifier, *program ? "/" : "", program);
}

static void **block_memo(uint32_t ifindex, enum hookchain_point_id point)
{
	return memo_slot(format("block %u %u", ifindex, point));
}

static void note_qdisc(const struct nlmsghdr *nlh, void *yes)
{
	const struct tcmsg *header = mnl_nlmsg_get_payload(nlh);
	const char *kind = known(hc_string(hc_attr(nlh, sizeof(*header), TCA_KIND)));
	bool both = !strcmp(kind, "clsact");

	if (both || !strcmp(kind, "ingress"))
		*block_memo(header->tcm_ifindex, HOOKCHAIN_POINT_INGRESS) = yes;
	if (both)
		*block_memo(header->tcm_ifindex, HOOKCHAIN_POINT_EGRESS) = yes;
}

bool tc_has_block(uint32_t ifindex, enum hookchain_point_id point)
{
	void **listed = memo_slot(format("qdiscs"));
	const struct tcmsg header = {};
	int err = 0;

	if (!*listed)
		err = query(NETLINK_ROUTE,
			    query_new(RTM_GETQDISC, NLM_F_DUMP, &header, sizeof(header)),
			    note_qdisc, listed);
	if (err)
		fail(REFUSED, "cannot list qdiscs: %s", strerror(-err));
	*listed = listed;
	return *block_memo(ifindex, point);
}
