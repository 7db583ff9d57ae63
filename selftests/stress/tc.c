// SPDX-License-Identifier: GPL-2.0
/* Qdiscs and filters. */
#include <linux/rtnetlink.h>
#include <linux/tc_act/tc_gact.h>

#include "stress.h"

static struct nlmsghdr *qdisc_request(int ifindex, int type, int flags)
{
	const struct tcmsg header = { .tcm_ifindex = ifindex, .tcm_parent = TC_H_CLSACT };

	return request_add(type, flags, &header, sizeof(header));
}

/* It is refused if the device has a qdisc of that kind already. */
int qdisc_replace(int ifindex, const char *kind, unsigned int ingress_block)
{
	struct nlmsghdr *msg = qdisc_request(ifindex, RTM_NEWQDISC,
					     NLM_F_CREATE | NLM_F_REPLACE | NLM_F_EXCL);

	mnl_attr_put_strz(msg, TCA_KIND, kind);
	if (ingress_block)
		mnl_attr_put_u32(msg, TCA_INGRESS_BLOCK, ingress_block);
	return request_send(route_sock, NULL, NULL);
}

int qdisc_delete(int ifindex)
{
	qdisc_request(ifindex, RTM_DELQDISC, 0);
	return request_send(route_sock, NULL, NULL);
}

struct nlmsghdr *filter_request(const struct filter *filter, int type, int flags)
{
	__u32 side = filter->point == OUTBOUND ? TC_H_MIN_EGRESS : TC_H_MIN_INGRESS;
	const struct tcmsg header = {
		.tcm_ifindex = filter->block ? (int)TCM_IFINDEX_MAGIC_BLOCK : filter->ifindex,
		.tcm_parent = filter->block ?: TC_H_MAKE(TC_H_CLSACT, side),
		.tcm_info = filter->pref ? TC_H_MAKE(filter->pref << 16, htons(ETH_P_IP)) : 0,
		.tcm_handle = type == RTM_NEWTFILTER,
	};

	return request_add(type, flags, &header, sizeof(header));
}

static struct nlmsghdr *filter_open(const struct filter *filter, const char *classifier,
				    struct nlattr **options)
{
	struct nlmsghdr *msg = filter_request(filter, RTM_NEWTFILTER, NLM_F_CREATE);

	mnl_attr_put_strz(msg, TCA_KIND, classifier);
	*options = mnl_attr_nest_start(msg, TCA_OPTIONS);
	return msg;
}

static int filter_close(struct nlmsghdr *msg, struct nlattr *options)
{
	mnl_attr_nest_end(msg, options);
	return request_send(route_sock, NULL, NULL);
}

static void put_action(struct nlmsghdr *msg, int type, int action)
{
	struct nlattr *all = mnl_attr_nest_start(msg, type), *first = mnl_attr_nest_start(msg, 1);
	const struct tc_gact gact = { .action = action };
	struct nlattr *options;

	mnl_attr_put_strz(msg, TCA_ACT_KIND, "gact");
	options = mnl_attr_nest_start(msg, TCA_ACT_OPTIONS);
	mnl_attr_put(msg, TCA_GACT_PARMS, sizeof(gact), &gact);
	mnl_attr_nest_end(msg, options);
	mnl_attr_nest_end(msg, first);
	mnl_attr_nest_end(msg, all);
}

/* Each of these adds a filter with one rule, or replaces that rule. */
int filter_set_bpf(const struct filter *filter, int prog_fd)
{
	struct nlattr *options;
	struct nlmsghdr *msg = filter_open(filter, "bpf", &options);

	mnl_attr_put_u32(msg, TCA_BPF_FD, prog_fd);
	mnl_attr_put_u32(msg, TCA_BPF_FLAGS, TCA_BPF_FLAG_ACT_DIRECT);
	return filter_close(msg, options);
}

int filter_set_matchall(const struct filter *filter, int action)
{
	struct nlattr *options;
	struct nlmsghdr *msg = filter_open(filter, "matchall", &options);

	put_action(msg, TCA_MATCHALL_ACT, action);
	return filter_close(msg, options);
}

int filter_set_flower(const struct filter *filter, int port, int action)
{
	struct nlattr *options;
	struct nlmsghdr *msg = filter_open(filter, "flower", &options);

	mnl_attr_put_u16(msg, TCA_FLOWER_KEY_ETH_TYPE, htons(ETH_P_IP));
	mnl_attr_put_u8(msg, TCA_FLOWER_KEY_IP_PROTO, IPPROTO_UDP);
	mnl_attr_put_u16(msg, TCA_FLOWER_KEY_UDP_DST, htons(port));
	put_action(msg, TCA_FLOWER_ACT, action);
	return filter_close(msg, options);
}

int filter_delete(const struct filter *filter)
{
	filter_request(filter, RTM_DELTFILTER, 0);
	return request_send(route_sock, NULL, NULL);
}
