// SPDX-License-Identifier: GPL-2.0
/* Split a rule into tests and a tail, by following what its first expressions put in
 * the registers. Each function that takes an expression says whether it understood it.
 */

#include <net/netfilter/nft_meta.h>

#include "compile.h"

#define NFT_DATA_WORDS	(NFT_REG_SIZE / NFT_REG32_SIZE)

/* A place in the rule at which every load so far has been tested. */
struct nft_cut {
	const struct nft_expr *expr;
	u32 written;
	u32 nr_tests;
};

/**
 * struct nft_decoder - one rule's registers
 * @c: the compiler
 * @regs: what each holds, if it is @written
 * @loads: which load it comes from, as a bit
 * @written: a bit for each register
 * @nr_loads: how many loads there have been
 * @untested: those whose failure no test would notice yet
 * @tests: the rule's first
 * @cut: the last place where the tail could begin
 * @previous: the one before
 */
struct nft_decoder {
	struct nft_compiler *c;
	struct nft_word regs[NFT_REG32_NUM];
	u32 loads[NFT_REG32_NUM];
	u32 written;
	u32 nr_loads;
	u32 untested;
	u32 tests;
	struct nft_cut cut;
	struct nft_cut previous;
};

/* Every comparison asks whether some bytes are in a range, or outside it. */
struct nft_comparison {
	u8 sreg;
	u8 len;
	bool invert;
	u32 low[NFT_DATA_WORDS];
	u32 high[NFT_DATA_WORDS];
};

static bool nft_decode_load(struct nft_decoder *d, u8 dreg, u8 len, struct nft_word word)
{
	unsigned int i;

	if (d->nr_loads == BITS_PER_TYPE(d->untested))
		return false;

	for (i = 0; i * NFT_REG32_SIZE < len; i++, word.offset += NFT_REG32_SIZE) {
		word.index = i;
		word.len = min_t(unsigned int, len - i * NFT_REG32_SIZE, NFT_REG32_SIZE);
		word.mask = nft_word_mask(word.len);
		d->regs[dreg + i] = word;
		d->loads[dreg + i] = BIT(d->nr_loads);
	}
	d->written |= nft_regs_mask(dreg, len);
	d->untested |= BIT(d->nr_loads++);

	return true;
}

static bool nft_decode_payload(struct nft_decoder *d, const struct nft_expr *expr)
{
	static const u8 sources[] = {
		[NFT_PAYLOAD_LL_HEADER]		= NFT_SOURCE_LINK,
		[NFT_PAYLOAD_NETWORK_HEADER]	= NFT_SOURCE_NETWORK,
		[NFT_PAYLOAD_TRANSPORT_HEADER]	= NFT_SOURCE_TRANSPORT,
	};
	const struct nft_payload *payload = nft_expr_priv(expr);
	unsigned int end = payload->offset + payload->len;

	/* An index reads whole words. */
	if (payload->base >= ARRAY_SIZE(sources) || end + NFT_REG32_SIZE > U8_MAX)
		return false;

	return nft_decode_load(d, payload->dreg, payload->len, (struct nft_word){
		.expr = expr,
		.source = sources[payload->base],
		.offset = payload->offset,
		.end = end,
		.fast = expr->ops == &nft_payload_fast_ops,
	});
}

/* Only these keys, which stay the same until a rule changes them. */
static bool nft_decode_meta(struct nft_decoder *d, const struct nft_expr *expr)
{
	static const struct {
		u8 source, len;
		u16 offset;
	} keys[] = {
		[NFT_META_LEN]		= { NFT_SOURCE_SKB, 4, offsetof(struct sk_buff, len) },
		[NFT_META_PRIORITY]	= { NFT_SOURCE_SKB, 4, offsetof(struct sk_buff, priority) },
		[NFT_META_MARK]		= { NFT_SOURCE_SKB, 4, offsetof(struct sk_buff, mark) },
		[NFT_META_PROTOCOL]	= { NFT_SOURCE_PROTOCOL, 2 },
		[NFT_META_L4PROTO]	= { NFT_SOURCE_L4PROTO, 1 },
		[NFT_META_NFPROTO]	= { NFT_SOURCE_NFPROTO, 1 },
		[NFT_META_IFTYPE]	= { NFT_SOURCE_IFTYPE, 2 },
		[NFT_META_IIFNAME]	= { NFT_SOURCE_IIFNAME, IFNAMSIZ },
		[NFT_META_OIFNAME]	= { NFT_SOURCE_OIFNAME, IFNAMSIZ },
		[NFT_META_IIF]		= { NFT_SOURCE_META, 4, NFT_META_IIF },
		[NFT_META_OIF]		= { NFT_SOURCE_META, 4, NFT_META_OIF },
		[NFT_META_OIFTYPE]	= { NFT_SOURCE_META, 2, NFT_META_OIFTYPE },
		[NFT_META_IIFGROUP]	= { NFT_SOURCE_META, 4, NFT_META_IIFGROUP },
		[NFT_META_OIFGROUP]	= { NFT_SOURCE_META, 4, NFT_META_OIFGROUP },
		[NFT_META_PKTTYPE]	= { NFT_SOURCE_META, 1, NFT_META_PKTTYPE },
	};
	const struct nft_meta *meta = nft_expr_priv(expr);

	if (meta->key >= ARRAY_SIZE(keys) || !keys[meta->key].len)
		return false;

	return nft_decode_load(d, meta->dreg, keys[meta->key].len, (struct nft_word){
		.expr = expr,
		.source = keys[meta->key].source,
		.offset = keys[meta->key].offset,
	});
}

static bool nft_decoder_has(const struct nft_decoder *d, u8 sreg, u8 len)
{
	return !(nft_regs_mask(sreg, len) & ~d->written);
}

static struct nft_word *nft_decode_move(struct nft_decoder *d, u8 sreg, u8 dreg)
{
	d->regs[dreg] = d->regs[sreg];
	d->loads[dreg] = d->loads[sreg];
	d->written |= BIT(dreg);

	return &d->regs[dreg];
}

static bool nft_decode_mask(struct nft_decoder *d, u8 sreg, u8 dreg, u32 mask, u32 xor)
{
	if (xor || !nft_decoder_has(d, sreg, NFT_REG32_SIZE))
		return false;

	nft_decode_move(d, sreg, dreg)->mask &= ntohl((__force __be32)mask);

	return true;
}

static bool nft_decode_bitwise(struct nft_decoder *d, const struct nft_expr *expr)
{
	const struct nft_bitwise_fast_expr *fast = nft_expr_priv(expr);
	const struct nft_bitwise *bitwise = nft_expr_priv(expr);
	unsigned int i;

	if (expr->ops == &nft_bitwise_fast_ops)
		return nft_decode_mask(d, fast->sreg, fast->dreg, fast->mask, fast->xor);
	if (bitwise->op != NFT_BITWISE_MASK_XOR)
		return false;

	for (i = 0; i * NFT_REG32_SIZE < bitwise->len; i++)
		if (!nft_decode_mask(d, bitwise->sreg + i, bitwise->dreg + i, bitwise->mask.data[i],
				     bitwise->xor.data[i]))
			return false;

	return true;
}

static bool nft_decode_byteorder(struct nft_decoder *d, const struct nft_byteorder *byteorder)
{
	struct nft_word *word;

	if (byteorder->size != NFT_REG32_SIZE ||
	    !nft_decoder_has(d, byteorder->sreg, NFT_REG32_SIZE))
		return false;

	word = nft_decode_move(d, byteorder->sreg, byteorder->dreg);
	if (!IS_ENABLED(CONFIG_CPU_BIG_ENDIAN)) {
		word->swap = !word->swap;
		word->mask = swab32(word->mask);
	}

	return true;
}

/* Word @i of the @len bytes from @sreg on, which a test is about to use. */
static struct nft_word nft_decode_use(struct nft_decoder *d, u8 sreg, u8 len, unsigned int i)
{
	struct nft_word word = d->regs[sreg + i];

	word.mask &= nft_word_mask(len - i * NFT_REG32_SIZE);
	d->untested &= ~d->loads[sreg + i];

	return word;
}

static struct nft_op *nft_decode_test(struct nft_decoder *d, enum nft_op_type type, bool invert)
{
	if (d->c->tests.len - d->tests == NFT_MAX_TESTS)
		return NULL;

	return nft_vec_push(d->c, &d->c->tests, (struct nft_op){ .type = type, .invert = invert });
}

static struct nft_op *nft_decode_key(struct nft_decoder *d, u8 sreg, u8 len, u32 map, bool invert)
{
	struct nft_op *test = nft_decode_test(d, NFT_OP_MEMBER, invert);
	struct nft_program *program = d->c->program;
	unsigned int i;

	if (!test)
		return NULL;

	test->key.words = program->words.len;
	test->key.len = DIV_ROUND_UP(len, NFT_REG32_SIZE);
	test->key.map = map;
	for (i = 0; i < test->key.len; i++)
		nft_vec_push(d->c, &program->words, nft_decode_use(d, sreg, len, i));

	return test;
}

/* Whether a name that is @before in the word before @word has ended there. */
static bool nft_name_has_ended(const struct nft_word *word, u32 before)
{
	const struct nft_word *previous = word - 1;

	return (word->source == NFT_SOURCE_IIFNAME || word->source == NFT_SOURCE_OIFNAME) &&
	       previous->source == word->source && previous->offset < word->offset &&
	       previous->mask == U32_MAX && !previous->swap && !(before & U8_MAX);
}

/* A test for each word. */
static bool nft_decode_words(struct nft_decoder *d, const struct nft_comparison *cmp)
{
	struct nft_word word;
	struct nft_op *test;
	unsigned int i;

	for (i = 0; i * NFT_REG32_SIZE < cmp->len; i++) {
		word = nft_decode_use(d, cmp->sreg, cmp->len, i);
		if (i && !cmp->low[i] &&
		    nft_name_has_ended(&d->regs[cmp->sreg + i], cmp->low[i - 1]))
			continue;

		test = nft_decode_test(d, NFT_OP_RANGE, cmp->invert);
		if (!test)
			return false;

		test->range.word = word;
		test->range.low = cmp->low[i];
		test->range.high = cmp->high[i];
	}

	return true;
}

/* A set of one range. */
static bool nft_decode_long_range(struct nft_decoder *d, const struct nft_comparison *cmp)
{
	u32 steps[2 * (1 + NFT_DATA_WORDS)], words = DIV_ROUND_UP(cmp->len, NFT_REG32_SIZE), map;
	u32 *inside = steps, *after = steps + 1 + words;

	*inside++ = 1;
	memcpy(inside, cmp->low, words * sizeof(u32));
	*after++ = 0;
	memcpy(after, cmp->high, words * sizeof(u32));
	map = nft_map_from_steps(d->c, steps, 1 + nft_key_increment(after, cmp->len), 0, words);

	return nft_decode_key(d, cmp->sreg, cmp->len, map, cmp->invert);
}

static bool nft_decode_compare(struct nft_decoder *d, u8 sreg, u8 len, const void *low,
			       const void *high, bool invert)
{
	struct nft_comparison cmp = { .sreg = sreg, .len = len, .invert = invert };
	int order = memcmp(low, high, len);

	if (order > 0 || !nft_decoder_has(d, sreg, len))
		return false;

	memcpy(cmp.low, low, len);
	memcpy(cmp.high, high, len);
	be32_to_cpu_array(cmp.low, (__be32 *)cmp.low, NFT_DATA_WORDS);
	be32_to_cpu_array(cmp.high, (__be32 *)cmp.high, NFT_DATA_WORDS);

	if (len <= NFT_REG32_SIZE || (!order && !invert))
		return nft_decode_words(d, &cmp);

	return nft_decode_long_range(d, &cmp);
}

static bool nft_decode_cmp(struct nft_decoder *d, const struct nft_expr *expr)
{
	static const u32 least[NFT_DATA_WORDS], most[] = { [0 ... NFT_DATA_WORDS - 1] = U32_MAX };
	const struct nft_cmp16_fast_expr *fast16 = nft_expr_priv(expr);
	const struct nft_cmp_fast_expr *fast = nft_expr_priv(expr);
	const struct nft_cmp_expr *cmp = nft_expr_priv(expr);
	enum nft_cmp_ops op;

	if (expr->ops == &nft_cmp_fast_ops)
		return nft_decode_compare(d, fast->sreg, fast->len / BITS_PER_BYTE, &fast->data,
					  &fast->data, fast->inv);
	if (expr->ops == &nft_cmp16_fast_ops)
		return nft_decode_compare(d, fast16->sreg, fast16->len, &fast16->data,
					  &fast16->data, fast16->inv);

	op = cmp->op;

	return nft_decode_compare(d, cmp->sreg, cmp->len,
				  op == NFT_CMP_LTE || op == NFT_CMP_GT ? least : cmp->data.data,
				  op == NFT_CMP_GTE || op == NFT_CMP_LT ? most : cmp->data.data,
				  op == NFT_CMP_NEQ || op == NFT_CMP_LT || op == NFT_CMP_GT);
}

static bool nft_decode_range(struct nft_decoder *d, const struct nft_range_expr *range)
{
	return nft_decode_compare(d, range->sreg, range->len, &range->data_from, &range->data_to,
				  range->op == NFT_RANGE_NEQ);
}

static bool nft_decode_lookup(struct nft_decoder *d, const struct nft_lookup *lookup, bool last)
{
	bool branches = lookup->dreg_set && lookup->dreg == NFT_REG_VERDICT && last;
	const struct nft_mirror *mirror;
	struct nft_op *test;

	if (!nft_decoder_has(d, lookup->sreg, lookup->set->klen))
		return false;

	mirror = nft_mirror(d->c, lookup->set);
	if (!mirror || !mirror->copied || (lookup->invert && !mirror->exact))
		return false;

	test = nft_decode_key(d, lookup->sreg, lookup->set->klen, mirror->map, lookup->invert);
	if (!test)
		return false;

	/* The copy can still turn most packets away before the tail asks the set itself. */
	if (!mirror->exact || (lookup->dreg_set && !branches)) {
		d->cut.nr_tests = d->c->tests.len - d->tests;
		return false;
	}

	if (branches) {
		test->type = NFT_OP_BRANCH;
		test->key.set = mirror - d->c->mirrors.at;
	}

	return true;
}

static bool nft_decode_expr(struct nft_decoder *d, const struct nft_expr *expr, bool last)
{
	const struct nft_expr_type *type = expr->ops->type;

	if (nft_expr_is_payload_load(expr))
		return nft_decode_payload(d, expr);
	if (expr->ops->eval == nft_meta_get_eval)
		return nft_decode_meta(d, expr);
	if (type == &nft_cmp_type)
		return nft_decode_cmp(d, expr);
	if (type == &nft_bitwise_type)
		return nft_decode_bitwise(d, expr);
	if (type == &nft_byteorder_type)
		return nft_decode_byteorder(d, nft_expr_priv(expr));
	if (type == &nft_range_type)
		return nft_decode_range(d, nft_expr_priv(expr));

	return type == &nft_lookup_type && nft_decode_lookup(d, nft_expr_priv(expr), last);
}

static void nft_decode_tests(struct nft_decoder *d, const struct nft_expr *expr,
			     const struct nft_expr *end)
{
	const struct nft_expr *next;

	for (; expr != end; expr = next) {
		next = nft_expr_next(expr);
		if (!nft_decode_expr(d, expr, next == end))
			break;
		if (d->untested)
			continue;

		d->previous = d->cut;
		d->cut = (struct nft_cut){ next, d->written, d->c->tests.len - d->tests };
	}
	d->c->tests.len = d->tests + d->cut.nr_tests;
}

/* Tests leave nothing in the registers. A tail that may look there repeats some of them. */
static const struct nft_expr *nft_decode_tail(const struct nft_decoder *d,
					      const struct nft_expr *start,
					      const struct nft_expr *end)
{
	if (!(nft_tail_effect(d->cut.expr, end).reads & d->cut.written))
		return d->cut.expr;
	if (!(nft_tail_effect(d->previous.expr, end).reads & d->previous.written))
		return d->previous.expr;

	return start;
}

/* Add @rule to the chain's rules. */
void nft_decode(struct nft_compiler *c, const struct nft_rule_dp *rule)
{
	const struct nft_expr *start = (const void *)rule->data;
	const struct nft_expr *end = (const void *)nft_rule_next(rule);
	struct nft_decoder d = { .c = c, .tests = c->tests.len, .cut.expr = start };

	nft_decode_tests(&d, start, end);
	nft_vec_push(c, &c->rules, (struct nft_decoded){
		.tests = d.tests,
		.nr_tests = d.cut.nr_tests,
		.tail = nft_decode_tail(&d, start, end),
		.end = end,
	});
}
