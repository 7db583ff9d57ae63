// SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
/* Do not edit directly, auto-generated from: */
/*	Documentation/netlink/specs/hookchain.yaml */
/* YNL-GEN kernel source */

#include <net/netlink.h>
#include <net/genetlink.h>

#include "netlink_gen.h"

#include <uapi/linux/hookchain.h>

/* Integer value ranges */
static const struct netlink_range_validation hookchain_a_op_ifindex_range = {
	.min	= 1ULL,
	.max	= S32_MAX,
};

static const struct netlink_range_validation hookchain_a_ifindex_range = {
	.min	= 1ULL,
	.max	= S32_MAX,
};

/* Common nested types */
const struct nla_policy hookchain_bypass_nl_policy[HOOKCHAIN_A_BYPASS_MASK + 1] = {
	[HOOKCHAIN_A_BYPASS_KINDS] = NLA_POLICY_MASK(NLA_U32, 0x1f),
	[HOOKCHAIN_A_BYPASS_SCOPE] = NLA_POLICY_MASK(NLA_U32, 0x3),
	[HOOKCHAIN_A_BYPASS_MARK] = { .type = NLA_U32, },
	[HOOKCHAIN_A_BYPASS_MASK] = { .type = NLA_U32, },
};

const struct nla_policy hookchain_filter_nl_policy[HOOKCHAIN_A_FILTER_SEES_VLAN + 1] = {
	[HOOKCHAIN_A_FILTER_ETHER] = { .type = NLA_BINARY, },
	[HOOKCHAIN_A_FILTER_RAW_IP] = { .type = NLA_BINARY, },
	[HOOKCHAIN_A_FILTER_VERDICT] = NLA_POLICY_MAX(NLA_U32, 3),
	[HOOKCHAIN_A_FILTER_SEES_VLAN] = { .type = NLA_FLAG, },
};

const struct nla_policy hookchain_op_nl_policy[HOOKCHAIN_A_OP_IF_GENERATION + 1] = {
	[HOOKCHAIN_A_OP_ACTION] = NLA_POLICY_MAX(NLA_U32, 5),
	[HOOKCHAIN_A_OP_DEV] = { .type = NLA_NUL_STRING, .len = HOOKCHAIN_MAX_DEV_LEN, },
	[HOOKCHAIN_A_OP_IFINDEX] = NLA_POLICY_FULL_RANGE(NLA_U32, &hookchain_a_op_ifindex_range),
	[HOOKCHAIN_A_OP_POINT] = NLA_POLICY_MAX(NLA_U32, 3),
	[HOOKCHAIN_A_OP_NAME] = { .type = NLA_NUL_STRING, .len = HOOKCHAIN_MAX_NAME_LEN, },
	[HOOKCHAIN_A_OP_SELECTOR] = NLA_POLICY_NESTED(hookchain_selector_nl_policy),
	[HOOKCHAIN_A_OP_TERMS] = NLA_POLICY_NESTED(hookchain_terms_nl_policy),
	[HOOKCHAIN_A_OP_PROG_FD] = { .type = NLA_U32, },
	[HOOKCHAIN_A_OP_FILTER] = NLA_POLICY_NESTED(hookchain_filter_nl_policy),
	[HOOKCHAIN_A_OP_ORIGIN] = { .type = NLA_NUL_STRING, .len = HOOKCHAIN_MAX_ORIGIN_LEN, },
	[HOOKCHAIN_A_OP_IF_GENERATION] = { .type = NLA_U64, },
};

const struct nla_policy hookchain_selector_nl_policy[HOOKCHAIN_A_SELECTOR_GLOB + 1] = {
	[HOOKCHAIN_A_SELECTOR_KIND] = NLA_POLICY_MAX(NLA_U32, 4),
	[HOOKCHAIN_A_SELECTOR_GLOB] = { .type = NLA_NUL_STRING, .len = HOOKCHAIN_MAX_GLOB_LEN, },
};

const struct nla_policy hookchain_terms_nl_policy[HOOKCHAIN_A_TERMS_BYPASS + 1] = {
	[HOOKCHAIN_A_TERMS_OWNER] = { .type = NLA_NUL_STRING, .len = HOOKCHAIN_MAX_NAME_LEN, },
	[HOOKCHAIN_A_TERMS_FLAGS] = NLA_POLICY_MASK(NLA_U32, 0xfff),
	[HOOKCHAIN_A_TERMS_WHERE] = NLA_POLICY_RANGE(NLA_U32, 1, 4),
	[HOOKCHAIN_A_TERMS_ANCHOR] = NLA_POLICY_NESTED(hookchain_selector_nl_policy),
	[HOOKCHAIN_A_TERMS_ON_OK_SKIP] = NLA_POLICY_MASK(NLA_U32, 0x1f),
	[HOOKCHAIN_A_TERMS_BYPASS] = NLA_POLICY_NESTED(hookchain_bypass_nl_policy),
};

/* HOOKCHAIN_CMD_PIPELINE_GET - dump */
static const struct nla_policy hookchain_pipeline_get_nl_policy[HOOKCHAIN_A_WITH_DETAILS + 1] = {
	[HOOKCHAIN_A_DEV] = { .type = NLA_NUL_STRING, .len = HOOKCHAIN_MAX_DEV_LEN, },
	[HOOKCHAIN_A_IFINDEX] = NLA_POLICY_FULL_RANGE(NLA_U32, &hookchain_a_ifindex_range),
	[HOOKCHAIN_A_POINT] = NLA_POLICY_MAX(NLA_U32, 3),
	[HOOKCHAIN_A_WITH_STATS] = { .type = NLA_FLAG, },
	[HOOKCHAIN_A_WITH_DETAILS] = { .type = NLA_FLAG, },
};

/* HOOKCHAIN_CMD_APPLY - do */
static const struct nla_policy hookchain_apply_nl_policy[HOOKCHAIN_A_SKIP_MISSING + 1] = {
	[HOOKCHAIN_A_OP] = NLA_POLICY_NESTED(hookchain_op_nl_policy),
	[HOOKCHAIN_A_SKIP_MISSING] = { .type = NLA_FLAG, },
};

/* HOOKCHAIN_CMD_DRY_RUN - dump */
static const struct nla_policy hookchain_dry_run_nl_policy[HOOKCHAIN_A_SKIP_MISSING + 1] = {
	[HOOKCHAIN_A_OP] = NLA_POLICY_NESTED(hookchain_op_nl_policy),
	[HOOKCHAIN_A_SKIP_MISSING] = { .type = NLA_FLAG, },
};

/* HOOKCHAIN_CMD_TRACE_START - do */
static const struct nla_policy hookchain_trace_start_nl_policy[HOOKCHAIN_A_SNAP_LEN + 1] = {
	[HOOKCHAIN_A_DEV] = { .type = NLA_NUL_STRING, .len = HOOKCHAIN_MAX_DEV_LEN, },
	[HOOKCHAIN_A_IFINDEX] = NLA_POLICY_FULL_RANGE(NLA_U32, &hookchain_a_ifindex_range),
	[HOOKCHAIN_A_POINT] = NLA_POLICY_MAX(NLA_U32, 3),
	[HOOKCHAIN_A_FILTER] = NLA_POLICY_NESTED(hookchain_filter_nl_policy),
	[HOOKCHAIN_A_SNAP_LEN] = NLA_POLICY_MAX(NLA_U32, HOOKCHAIN_MAX_SNAP_LEN),
};

/* Ops table for hookchain */
const struct genl_split_ops hookchain_nl_ops[6] = {
	{
		.cmd		= HOOKCHAIN_CMD_PIPELINE_GET,
		.start		= hookchain_nl_get_start,
		.dumpit		= hookchain_nl_pipeline_get_dumpit,
		.policy		= hookchain_pipeline_get_nl_policy,
		.maxattr	= HOOKCHAIN_A_WITH_DETAILS,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd	= HOOKCHAIN_CMD_STANDING_GET,
		.start	= hookchain_nl_get_start,
		.dumpit	= hookchain_nl_standing_get_dumpit,
		.flags	= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= HOOKCHAIN_CMD_APPLY,
		.doit		= hookchain_nl_apply_doit,
		.policy		= hookchain_apply_nl_policy,
		.maxattr	= HOOKCHAIN_A_SKIP_MISSING,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= HOOKCHAIN_CMD_DRY_RUN,
		.start		= hookchain_nl_dry_run_start,
		.dumpit		= hookchain_nl_dry_run_dumpit,
		.done		= hookchain_nl_dry_run_done,
		.policy		= hookchain_dry_run_nl_policy,
		.maxattr	= HOOKCHAIN_A_SKIP_MISSING,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= HOOKCHAIN_CMD_TRACE_START,
		.doit		= hookchain_nl_trace_start_doit,
		.policy		= hookchain_trace_start_nl_policy,
		.maxattr	= HOOKCHAIN_A_SNAP_LEN,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd	= HOOKCHAIN_CMD_TRACE_STOP,
		.doit	= hookchain_nl_trace_stop_doit,
		.flags	= GENL_CMD_CAP_DO,
	},
};

static const struct genl_multicast_group hookchain_nl_mcgrps[] = {
	[HOOKCHAIN_NLGRP_MONITOR] = { "monitor", },
};
