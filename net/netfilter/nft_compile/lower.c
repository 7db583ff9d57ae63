// SPDX-License-Identifier: GPL-2.0
/* Lay a chain's rules out as ops, in their order.
 *
 * A packet goes from rule to rule, but passes over those in the index. After each series
 * of them is a gate, which sends it back to the candidate if that is one of them. A search
 * for the candidate comes before the first such rule, after each that runs, and after
 * any other rule that may have changed the packet or run another chain's search.
 */

#include "compile.h"

/* Past this many indexed rules, each is too unlikely to be worth native code. */
#define NFT_MAX_WARM_RULES	512

/* Places that are not known until the rule, or the series, has been laid out. */
#define NFT_TO_MISS		U32_MAX		/* after a test fails */
#define NFT_TO_EXIT		(U32_MAX - 1)	/* after the tail */
#define NFT_TO_GATE		(U32_MAX - 2)

struct nft_lowering {
	struct nft_compiler *c;
	u32 root;
	u32 indexed_left;
	bool searching;	/* there is a candidate to keep right */
	bool cold;
	u32 series;	/* the first op of the open series of indexed rules, or 0 */

	/* The rule in hand */
	u32 rule;
	u8 known;
	bool parsed;
	bool jumps;
	bool entered;	/* the next op is */
};

static u32 nft_lower_pc(const struct nft_lowering *l)
{
	return l->c->program->ops.len;
}

static void nft_lower_op(struct nft_lowering *l, struct nft_op op)
{
	op.rule = l->rule;
	op.known = l->known;
	op.entered = l->entered;
	l->entered = false;
	if (!op.yes)
		op.yes = nft_lower_pc(l) + 1;
	op.parses &= !l->parsed;
	l->parsed |= op.parses;
	nft_vec_push(l->c, &l->c->program->ops, op);
}

static void nft_lower_goto(struct nft_lowering *l, u32 to)
{
	nft_lower_op(l, (struct nft_op){ .type = NFT_OP_GOTO, .yes = to });
}

static void nft_lower_resolve(struct nft_lowering *l, u32 first, u32 place, u32 pc)
{
	struct nft_op *ops = l->c->program->ops.at;

	for (; first < nft_lower_pc(l); first++) {
		if (ops[first].yes == place)
			ops[first].yes = pc;
		if (ops[first].no == place)
			ops[first].no = pc;
	}
}

/* Exactly one op. No rule can name the base chain, so a chain's number is never 0. */
static void nft_lower_verdict(struct nft_lowering *l, const struct nft_verdict *verdict)
{
	l->jumps |= verdict->code == NFT_JUMP;

	if (nft_verdict_calls(verdict))
		nft_lower_op(l, (struct nft_op){
			.type = verdict->code == NFT_JUMP ? NFT_OP_JUMP : NFT_OP_GOTO,
			.calls = true,
			.yes = nft_compile_reach(l->c, verdict->chain),
			.no = NFT_TO_EXIT,
		});
	else if (verdict->code == NFT_CONTINUE || verdict->code == NFT_BREAK)
		nft_lower_goto(l, NFT_TO_EXIT);
	else if (verdict->code == NFT_RETURN)
		nft_lower_goto(l, NFT_PC_RETURN);
	else
		nft_lower_op(l, (struct nft_op){
			.type = NFT_OP_VERDICT,
			.verdict = verdict->code,
		});
}

static bool nft_test_needs_parsing(const struct nft_program *program, const struct nft_op *test)
{
	u32 i;

	if (test->type == NFT_OP_RANGE)
		return nft_word_needs_parsing(&test->range.word);

	for (i = 0; i < test->key.len; i++)
		if (nft_word_needs_parsing(&program->words.at[test->key.words + i]))
			return true;

	return false;
}

static void nft_lower_test(struct nft_lowering *l, struct nft_op test)
{
	const struct nft_mirror *mirror;
	u32 i;

	test.no = NFT_TO_MISS;
	test.parses = nft_test_needs_parsing(l->c->program, &test);
	nft_lower_op(l, test);
	l->known++;
	if (test.type != NFT_OP_BRANCH)
		return;

	mirror = &l->c->mirrors.at[test.key.set];
	for (i = 0; i < mirror->nr_verdicts; i++) {
		l->entered = true;
		nft_lower_verdict(l, &l->c->verdicts.at[mirror->verdicts + i]);
	}
}

static void nft_lower_reach_map(struct nft_lowering *l, const struct nft_lookup *lookup)
{
	const struct nft_mirror *mirror = nft_mirror(l->c, lookup->set);
	const struct nft_verdict *verdict;
	u32 i;

	for (i = 0; mirror && i < mirror->nr_verdicts && !mirror->reached; i++) {
		verdict = &l->c->verdicts.at[mirror->verdicts + i];
		if (nft_verdict_calls(verdict))
			nft_compile_reach(l->c, verdict->chain);
	}
	if (mirror)
		l->c->mirrors.at[mirror - l->c->mirrors.at].reached = true;
}

static void nft_lower_expr(struct nft_lowering *l, const struct nft_expr *expr)
{
	const struct nft_immediate_expr *immediate = nft_expr_priv(expr);
	struct nft_effect effect = nft_expr_effect(expr);

	if (expr->ops->eval == nft_immediate_eval && immediate->dreg == NFT_REG_VERDICT) {
		if (immediate->data.verdict.code != NFT_CONTINUE)
			nft_lower_verdict(l, &immediate->data.verdict);
		return;
	}

	l->c->program->asks_sets |= effect.asks;
	if (effect.dynamic)
		nft_lower_reach_map(l, nft_expr_priv(expr));
	if (effect.dynamic || effect.mangles)
		l->known = 0;

	nft_lower_op(l, (struct nft_op){
		.type = NFT_OP_EXPR,
		.parses = expr->ops->eval != nft_counter_eval,
		.dynamic = effect.dynamic,
		.no = NFT_TO_EXIT,
		.expr = expr,
	});
	if (effect.mangles)
		nft_lower_op(l, (struct nft_op){ .type = NFT_OP_REFRESH });
}

static void nft_lower_search(struct nft_lowering *l, u32 next)
{
	nft_lower_op(l, (struct nft_op){
		.type = NFT_OP_SEARCH,
		.yes = next,
		.search = { l->root, l->c->program->starts.len },
	});
}

static void nft_lower_rule(struct nft_lowering *l, const struct nft_decoded *rule)
{
	struct nft_effect effect = nft_tail_effect(rule->tail, rule->end);
	const struct nft_expr *expr;
	u32 i;

	/* Only the interpreter reports a packet's way through the rules. */
	if (effect.traces)
		l->c->err = -EOPNOTSUPP;

	l->rule = nft_lower_pc(l);
	l->parsed = false;
	l->jumps = false;
	nft_vec_push(l->c, &l->c->program->starts, l->rule);
	for (i = 0; i < rule->nr_tests; i++)
		nft_lower_test(l, l->c->tests.at[rule->tests + i]);
	for (expr = rule->tail; expr != rule->end; expr = nft_expr_next(expr))
		nft_lower_expr(l, expr);

	l->known = 0;
	nft_lower_resolve(l, l->rule, NFT_TO_EXIT, nft_lower_pc(l));

	/* An expression may change the packet and then break. */
	if (effect.mangles)
		nft_lower_op(l, (struct nft_op){ .type = NFT_OP_REFRESH });
	if (!rule->indexed && l->searching && l->indexed_left &&
	    (effect.mangles || effect.dynamic || l->jumps))
		nft_lower_search(l, 0);

	nft_lower_resolve(l, l->rule, NFT_TO_MISS, nft_lower_pc(l));
}

static void nft_lower_indexed_rule(struct nft_lowering *l, const struct nft_decoded *rule)
{
	struct nft_program *program = l->c->program;
	u32 pc;

	if (!l->series) {
		l->series = nft_lower_pc(l);
		if (l->searching)
			nft_lower_goto(l, NFT_TO_GATE);
		else
			nft_lower_search(l, NFT_TO_GATE);
		l->searching = true;
	}

	l->indexed_left--;
	l->entered = true;
	nft_lower_rule(l, rule);
	nft_lower_search(l, NFT_TO_GATE);

	for (pc = l->rule; pc < nft_lower_pc(l); pc++)
		program->ops.at[pc].cold = l->cold;
}

static void nft_lower_end_series(struct nft_lowering *l)
{
	if (!l->series)
		return;

	nft_lower_resolve(l, l->series, NFT_TO_GATE, nft_lower_pc(l));
	nft_lower_op(l, (struct nft_op){ .type = NFT_OP_GATE });
	l->series = 0;
}

/* Make the start of each rule that is not indexed that of the next that is. */
static void nft_lower_skip_starts(struct nft_compiler *c)
{
	u32 *start = nft_vec_push(c, &c->program->starts, U32_MAX);
	u32 i = c->rules.len;

	for (; start && i--; start--)
		if (!c->rules.at[i].indexed)
			start[-1] = start[0];
}

/* Add the ops of the chain in hand, whose index is @root. */
void nft_lower(struct nft_compiler *c, u32 root, bool base)
{
	struct nft_lowering l = { .c = c, .root = root };
	u32 i;

	for (i = 0; i < c->rules.len; i++)
		l.indexed_left += c->rules.at[i].indexed;
	l.cold = l.indexed_left > NFT_MAX_WARM_RULES;

	for (i = 0; i < c->rules.len && !c->err; i++) {
		if (c->rules.at[i].indexed) {
			nft_lower_indexed_rule(&l, &c->rules.at[i]);
		} else {
			nft_lower_end_series(&l);
			nft_lower_rule(&l, &c->rules.at[i]);
		}
		nft_compile_pause(c);
	}

	nft_lower_end_series(&l);
	nft_lower_skip_starts(c);
	if (base)
		nft_lower_op(&l, (struct nft_op){ .type = NFT_OP_POLICY });
	else
		nft_lower_goto(&l, NFT_PC_RETURN);
}
