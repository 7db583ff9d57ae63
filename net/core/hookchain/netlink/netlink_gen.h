/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause) */
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/specs/hookchain.yaml */
/* YNL-GEN kernel header */

#ifndef _LINUX_HOOKCHAIN_GEN_H
#define _LINUX_HOOKCHAIN_GEN_H

#include <net/netlink.h>
#include <net/genetlink.h>

#include <uapi/linux/hookchain.h>

/* Common nested types */
extern const struct nla_policy hookchain_bypass_nl_policy[HOOKCHAIN_A_BYPASS_MASK + 1];
extern const struct nla_policy hookchain_filter_nl_policy[HOOKCHAIN_A_FILTER_SEES_VLAN + 1];
extern const struct nla_policy hookchain_op_nl_policy[HOOKCHAIN_A_OP_IF_GENERATION + 1];
extern const struct nla_policy hookchain_selector_nl_policy[HOOKCHAIN_A_SELECTOR_GLOB + 1];
extern const struct nla_policy hookchain_terms_nl_policy[HOOKCHAIN_A_TERMS_BYPASS + 1];

/* Ops table for hookchain */
extern const struct genl_split_ops hookchain_nl_ops[6];

int hookchain_nl_get_start(struct netlink_callback *cb);
int hookchain_nl_dry_run_start(struct netlink_callback *cb);
int hookchain_nl_dry_run_done(struct netlink_callback *cb);

int hookchain_nl_pipeline_get_dumpit(struct sk_buff *skb,
				     struct netlink_callback *cb);
int hookchain_nl_standing_get_dumpit(struct sk_buff *skb,
				     struct netlink_callback *cb);
int hookchain_nl_apply_doit(struct sk_buff *skb, struct genl_info *info);
int hookchain_nl_dry_run_dumpit(struct sk_buff *skb,
				struct netlink_callback *cb);
int hookchain_nl_trace_start_doit(struct sk_buff *skb, struct genl_info *info);
int hookchain_nl_trace_stop_doit(struct sk_buff *skb, struct genl_info *info);

enum {
	HOOKCHAIN_NLGRP_MONITOR,
};

#endif /* _LINUX_HOOKCHAIN_GEN_H */
