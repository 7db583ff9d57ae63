// SPDX-License-Identifier: GPL-2.0
/* Encode attributes and expressions. */
#include <endian.h>

#include "nftdiff.h"

void put_attrs(struct nlmsghdr *msg, const __u32 *attrs)
{
	for (; attrs && attrs[0]; attrs += 2)
		mnl_attr_put_u32(msg, attrs[0], htonl(attrs[1]));
}

void put_u64(struct nlmsghdr *msg, int type, __u64 value)
{
	mnl_attr_put_u64(msg, type, htobe64(value));
}

/* Chains are c0, c1 and so on, sets s0 and objects o0. */
void put_name(struct nlmsghdr *msg, int type, char letter, unsigned int number)
{
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "%c%u", letter, number);
	mnl_attr_put_strz(msg, type, name);
}

void put_data(struct nlmsghdr *msg, int type, struct data data)
{
	struct nlattr *nest = mnl_attr_nest_start(msg, type);

	mnl_attr_put(msg, NFTA_DATA_VALUE, data.len, data.bytes);
	mnl_attr_nest_end(msg, nest);
}

void put_verdict(struct nlmsghdr *msg, int type, struct verdict verdict)
{
	struct nlattr *outer = mnl_attr_nest_start(msg, type);
	struct nlattr *inner = mnl_attr_nest_start(msg, NFTA_DATA_VERDICT);

	put_attrs(msg, ATTRS(NFTA_VERDICT_CODE, verdict.code));
	if (verdict.code == NFT_JUMP || verdict.code == NFT_GOTO)
		put_name(msg, NFTA_VERDICT_CHAIN, 'c', verdict.chain);
	mnl_attr_nest_end(msg, inner);
	mnl_attr_nest_end(msg, outer);
}

struct expr expr_open_as(struct nlmsghdr *msg, int type, const char *name, const __u32 *attrs)
{
	struct expr expr = { .msg = msg, .outer = mnl_attr_nest_start(msg, type) };

	tally_expr(name);
	mnl_attr_put_strz(msg, NFTA_EXPR_NAME, name);
	expr.data = mnl_attr_nest_start(msg, NFTA_EXPR_DATA);
	put_attrs(msg, attrs);
	return expr;
}

struct expr expr_open(struct nlmsghdr *msg, const char *name, const __u32 *attrs)
{
	return expr_open_as(msg, NFTA_LIST_ELEM, name, attrs);
}

void expr_close(struct expr expr)
{
	mnl_attr_nest_end(expr.msg, expr.data);
	mnl_attr_nest_end(expr.msg, expr.outer);
}

void put_expr(struct nlmsghdr *msg, const char *name, const __u32 *attrs)
{
	expr_close(expr_open(msg, name, attrs));
}

void put_immediate(struct nlmsghdr *msg, int reg, struct data data)
{
	struct expr expr = expr_open(msg, "immediate", ATTRS(NFTA_IMMEDIATE_DREG, reg));

	put_data(msg, NFTA_IMMEDIATE_DATA, data);
	expr_close(expr);
}

void put_cmp(struct nlmsghdr *msg, int reg, int op, struct data data)
{
	struct expr expr = expr_open(msg, "cmp", ATTRS(NFTA_CMP_SREG, reg, NFTA_CMP_OP, op));

	put_data(msg, NFTA_CMP_DATA, data);
	expr_close(expr);
}

void put_bitwise(struct nlmsghdr *msg, int from, int to, struct data mask, struct data xor)
{
	struct expr expr = expr_open(msg, "bitwise", ATTRS(NFTA_BITWISE_SREG, from,
							   NFTA_BITWISE_DREG, to,
							   NFTA_BITWISE_LEN, mask.len));

	put_data(msg, NFTA_BITWISE_MASK, mask);
	put_data(msg, NFTA_BITWISE_XOR, xor);
	expr_close(expr);
}

struct data big_endian(__uint128_t value, unsigned int len)
{
	struct data data = { .len = len };

	for (; len; value >>= 8)
		data.bytes[--len] = value;
	return data;
}

struct data host_u32(__u32 value)
{
	return big_endian(ntohl(value), sizeof(value));
}
