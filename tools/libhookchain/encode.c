// SPDX-License-Identifier: GPL-2.0
/* Turn an operation into its nested attribute. */
#include <errno.h>
#include <string.h>

#include "internal.h"

/* Room for the attributes' headers and padding, and for all the numbers. */
#define OP_OVERHEAD	320

/* Copy a structure of the caller's, which may be older or newer, into ours, which is zeroed. */
int hc_import(void *ours, size_t our_size, const void *theirs, size_t size, size_t min_size)
{
	if (size < min_size)
		return -EINVAL;
	for (size_t i = our_size; i < size; i++)
		if (((const char *)theirs)[i])
			return -EOPNOTSUPP;
	memcpy(ours, theirs, size < our_size ? size : our_size);
	return 0;
}

static size_t filter_size(const struct sock_fprog *filter)
{
	return filter ? filter->len * sizeof(*filter->filter) : 0;
}

/* No less than hc_encode_op() writes. */
size_t hc_op_size(const struct hc_op *op)
{
	const char *const strings[] = {
		op->dev, op->name, op->selector.glob, op->owner, op->anchor.glob, op->origin,
	};
	size_t size = OP_OVERHEAD + filter_size(op->ether) + filter_size(op->raw_ip);

	for (size_t i = 0; i < MNL_ARRAY_SIZE(strings); i++)
		size += strings[i] ? strlen(strings[i]) : 0;
	return size;
}

static void put_string(struct nlmsghdr *nlh, uint16_t type, const char *string)
{
	if (string)
		mnl_attr_put_strz(nlh, type, string);
}

static void put_nonzero(struct nlmsghdr *nlh, uint16_t type, uint32_t value)
{
	if (value)
		mnl_attr_put_u32(nlh, type, value);
}

static void put_selector(struct nlmsghdr *nlh, uint16_t type, const struct hc_selector *selector)
{
	struct nlattr *nest = mnl_attr_nest_start(nlh, type);

	mnl_attr_put_u32(nlh, HOOKCHAIN_A_SELECTOR_KIND, selector->kind);
	put_string(nlh, HOOKCHAIN_A_SELECTOR_GLOB, selector->glob);
	mnl_attr_nest_end(nlh, nest);
}

static void put_bypass(struct nlmsghdr *nlh, const struct hc_bypass *bypass)
{
	struct nlattr *nest;

	if (!(bypass->kinds | bypass->scope | bypass->mark | bypass->mask))
		return;
	nest = mnl_attr_nest_start(nlh, HOOKCHAIN_A_TERMS_BYPASS);
	put_nonzero(nlh, HOOKCHAIN_A_BYPASS_KINDS, bypass->kinds);
	put_nonzero(nlh, HOOKCHAIN_A_BYPASS_SCOPE, bypass->scope);
	put_nonzero(nlh, HOOKCHAIN_A_BYPASS_MARK, bypass->mark);
	put_nonzero(nlh, HOOKCHAIN_A_BYPASS_MASK, bypass->mask);
	mnl_attr_nest_end(nlh, nest);
}

static void put_terms(struct nlmsghdr *nlh, const struct hc_op *op)
{
	struct nlattr *nest = mnl_attr_nest_start(nlh, HOOKCHAIN_A_OP_TERMS);

	put_string(nlh, HOOKCHAIN_A_TERMS_OWNER, op->owner);
	put_nonzero(nlh, HOOKCHAIN_A_TERMS_FLAGS, op->flags);
	put_nonzero(nlh, HOOKCHAIN_A_TERMS_WHERE, op->where);
	if (op->where == HOOKCHAIN_WHERE_BEFORE || op->where == HOOKCHAIN_WHERE_AFTER)
		put_selector(nlh, HOOKCHAIN_A_TERMS_ANCHOR, &op->anchor);
	if (op->given & HC_OP_ON_OK_SKIP)
		mnl_attr_put_u32(nlh, HOOKCHAIN_A_TERMS_ON_OK_SKIP, op->on_ok_skip);
	put_bypass(nlh, &op->bypass);
	mnl_attr_nest_end(nlh, nest);
}

static void put_code(struct nlmsghdr *nlh, uint16_t type, const struct sock_fprog *filter)
{
	if (filter)
		mnl_attr_put(nlh, type, filter_size(filter), filter->filter);
}

void hc_encode_filter(struct nlmsghdr *nlh, uint16_t type, const struct hc_op *op)
{
	struct nlattr *nest;

	if (!op->ether && !op->raw_ip)
		return;
	nest = mnl_attr_nest_start(nlh, type);
	put_code(nlh, HOOKCHAIN_A_FILTER_ETHER, op->ether);
	put_code(nlh, HOOKCHAIN_A_FILTER_RAW_IP, op->raw_ip);
	mnl_attr_put_u32(nlh, HOOKCHAIN_A_FILTER_VERDICT, op->verdict);
	if (op->sees_vlan)
		mnl_attr_put(nlh, HOOKCHAIN_A_FILTER_SEES_VLAN, 0, "");
	mnl_attr_nest_end(nlh, nest);
}

void hc_encode_op(struct nlmsghdr *nlh, const struct hc_op *op)
{
	struct nlattr *nest = mnl_attr_nest_start(nlh, HOOKCHAIN_A_OP);

	mnl_attr_put_u32(nlh, HOOKCHAIN_A_OP_ACTION, op->action);
	put_string(nlh, HOOKCHAIN_A_OP_DEV, op->dev);
	put_nonzero(nlh, HOOKCHAIN_A_OP_IFINDEX, op->ifindex);
	if (op->action != HOOKCHAIN_ACTION_FLUSH)
		mnl_attr_put_u32(nlh, HOOKCHAIN_A_OP_POINT, op->point);
	put_string(nlh, HOOKCHAIN_A_OP_NAME, op->name);
	if (op->action == HOOKCHAIN_ACTION_PLACE || op->action == HOOKCHAIN_ACTION_UNPLACE)
		put_selector(nlh, HOOKCHAIN_A_OP_SELECTOR, &op->selector);
	put_terms(nlh, op);
	put_nonzero(nlh, HOOKCHAIN_A_OP_PROG_FD, op->prog_fd);
	hc_encode_filter(nlh, HOOKCHAIN_A_OP_FILTER, op);
	put_string(nlh, HOOKCHAIN_A_OP_ORIGIN, op->origin);
	if (op->given & HC_OP_IF_GENERATION)
		mnl_attr_put_u64(nlh, HOOKCHAIN_A_OP_IF_GENERATION, op->if_generation);
	mnl_attr_nest_end(nlh, nest);
}
