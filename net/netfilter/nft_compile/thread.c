// SPDX-License-Identifier: GPL-2.0
/* Send each edge past the tests whose outcome is known on it. So a protocol check
 * that rule after rule repeats is made once, and rules for other protocols cost nothing.
 */

#include "compile.h"

/* Later ops are threaded first, so one step mostly goes a long way. */
#define NFT_MAX_STEPS	16

enum nft_outcome {
	NFT_UNKNOWN,
	NFT_PASSES,
	NFT_FAILS,
};

static bool nft_tests_share_word(const struct nft_op *a, const struct nft_op *b)
{
	const struct nft_word *x = &a->range.word, *y = &b->range.word;

	return a->type == NFT_OP_RANGE && nft_word_same_load(x, y) && x->mask == y->mask &&
	       x->swap == y->swap;
}

static bool nft_range_within(const struct nft_op *inner, const struct nft_op *outer)
{
	return inner->range.low >= outer->range.low && inner->range.high <= outer->range.high;
}

static enum nft_outcome nft_outcome_after_pass(const struct nft_op *passed,
					       const struct nft_op *test)
{
	bool inside;

	if (!nft_tests_share_word(passed, test))
		return NFT_UNKNOWN;

	if (!passed->invert && nft_range_within(passed, test))
		inside = true;
	else if (passed->invert ? nft_range_within(test, passed) :
		 passed->range.high < test->range.low || passed->range.low > test->range.high)
		inside = false;
	else
		return NFT_UNKNOWN;

	return inside != test->invert ? NFT_PASSES : NFT_FAILS;
}

/* It may have failed because the word is not in the packet, so nothing is known to pass. */
static bool nft_fails_after_failure(const struct nft_op *failed, const struct nft_op *test)
{
	if (!nft_tests_share_word(failed, test) || failed->invert != test->invert)
		return false;

	return test->invert ? nft_range_within(failed, test) : nft_range_within(test, failed);
}

/* What is known on an edge: some tests in a row passed, and perhaps one failed. */
struct nft_facts {
	const struct nft_op *passed;
	u32 nr_passed;
	const struct nft_op *failed;
};

static enum nft_outcome nft_outcome(const struct nft_facts *facts, const struct nft_op *op)
{
	enum nft_outcome outcome = NFT_UNKNOWN;
	u32 i;

	if (op->type != NFT_OP_RANGE)
		return op->type == NFT_OP_GOTO ? NFT_PASSES : NFT_UNKNOWN;
	if (facts->failed && nft_fails_after_failure(facts->failed, op))
		return NFT_FAILS;

	for (i = 0; i < facts->nr_passed && outcome == NFT_UNKNOWN; i++)
		outcome = nft_outcome_after_pass(&facts->passed[i], op);

	return outcome;
}

static u32 nft_thread_edge(const struct nft_op *ops, u32 to, struct nft_facts facts)
{
	enum nft_outcome outcome;
	unsigned int steps;

	for (steps = 0; steps < NFT_MAX_STEPS; steps++) {
		outcome = nft_outcome(&facts, &ops[to]);
		if (outcome == NFT_UNKNOWN)
			break;
		to = outcome == NFT_PASSES ? ops[to].yes : ops[to].no;
	}

	return to;
}

static void nft_thread_op(struct nft_op *ops, struct nft_op *op)
{
	struct nft_facts yes = { &ops[op->rule], op->known }, no = yes;

	switch (op->type) {
	case NFT_OP_RANGE:
		yes.nr_passed++;
		no.failed = op;
		break;
	case NFT_OP_JUMP:
		/* The chain may change the packet. */
		no.nr_passed = 0;
		break;
	case NFT_OP_VERDICT:
	case NFT_OP_POLICY:
		return;
	default:
		break;
	}

	op->yes = nft_thread_edge(ops, op->yes, yes);
	op->no = nft_thread_edge(ops, op->no, no);
}

void nft_thread(struct nft_program *program)
{
	u32 pc;

	for (pc = program->ops.len - 1; pc >= NFT_PC_START; pc--) {
		nft_thread_op(program->ops.at, &program->ops.at[pc]);
		cond_resched();
	}
}
