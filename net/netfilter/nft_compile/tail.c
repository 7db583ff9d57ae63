// SPDX-License-Identifier: GPL-2.0
/* What expressions do that are evaluated as they are. Of one that is not known
 * here, the worst is assumed: that it reads every register and changes the packet.
 */

#include <net/netfilter/nft_meta.h>

#include "compile.h"

static bool nft_expr_is_one_of(const struct nft_expr *expr, const char *const *names)
{
	return match_string(names, -1, expr->ops->type->name) >= 0;
}

static struct nft_effect nft_immediate_effect(const struct nft_immediate_expr *immediate)
{
	return (struct nft_effect){ .writes = nft_regs_mask(immediate->dreg, immediate->dlen) };
}

static struct nft_effect nft_payload_effect(const struct nft_payload *payload)
{
	return (struct nft_effect){ .writes = nft_regs_mask(payload->dreg, payload->len) };
}

static struct nft_effect nft_meta_effect(const struct nft_meta *meta, bool sets)
{
	if (!sets)
		return (struct nft_effect){ .writes = BIT(meta->dreg) };

	return (struct nft_effect){
		.reads = BIT(meta->sreg),
		.mangles = true,
		.traces = meta->key == NFT_META_NFTRACE,
	};
}

static struct nft_effect nft_lookup_effect(const struct nft_lookup *lookup)
{
	return (struct nft_effect){
		.reads = nft_regs_mask(lookup->sreg, lookup->set->klen),
		.dynamic = lookup->dreg_set && lookup->dreg == NFT_REG_VERDICT,
		.asks = !nft_set_is_anonymous(lookup->set),
	};
}

/* It may write more registers than it says, and read fewer. */
struct nft_effect nft_expr_effect(const struct nft_expr *expr)
{
	static const char *const bystanders[] = {
		"counter", "last", "limit", "log", "numgen", "quota", NULL
	}, *const readers[] = {
		"bitwise", "byteorder", "cmp", "dynset", "hash", "objref", "range", NULL
	};
	const struct nft_expr_ops *ops = expr->ops;

	if (ops->eval == nft_immediate_eval)
		return nft_immediate_effect(nft_expr_priv(expr));
	if (nft_expr_is_payload_load(expr))
		return nft_payload_effect(nft_expr_priv(expr));
	if (ops->eval == nft_meta_get_eval || ops->eval == nft_meta_set_eval)
		return nft_meta_effect(nft_expr_priv(expr), ops->eval == nft_meta_set_eval);
	if (ops->eval == nft_lookup_eval)
		return nft_lookup_effect(nft_expr_priv(expr));
	if (ops->eval == nft_objref_eval || nft_expr_is_one_of(expr, bystanders))
		return (struct nft_effect){};

	return (struct nft_effect){
		.reads = U32_MAX,
		.mangles = !nft_expr_is_one_of(expr, readers),
		.asks = ops->eval == nft_objref_map_eval,
	};
}

/* It reads only those registers that it has not written first. */
struct nft_effect nft_tail_effect(const struct nft_expr *expr, const struct nft_expr *end)
{
	struct nft_effect all = {}, one;

	for (; expr != end; expr = nft_expr_next(expr)) {
		one = nft_expr_effect(expr);
		all.reads |= one.reads & ~all.writes;
		all.writes |= one.writes;
		all.mangles |= one.mangles;
		all.dynamic |= one.dynamic;
		all.asks |= one.asks;
		all.traces |= one.traces;
	}

	return all;
}
