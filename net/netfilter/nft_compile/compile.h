/* SPDX-License-Identifier: GPL-2.0 */
/* The compiler. compile.c takes each chain through these stages:
 *
 *   decode.c	splits a rule into tests, which have no effect, and a tail
 *   tail.c	says what the expressions of a tail read and change
 *   sets.c	copies the sets that tests use into maps, with boxes.c and map.c
 *   index.c	builds a search for the first rule that may match
 *   lower.c	lays the rules out as ops
 *
 * and then the whole program through these:
 *
 *   thread.c	skips the tests whose outcome is known
 *   native.c	emits eBPF for the JIT
 *
 * All of it runs under the commit mutex, between transactions.
 */
#ifndef _NFT_COMPILE_H
#define _NFT_COMPILE_H

#include "program.h"

#define NFT_MAX_TESTS	32

/* The chain can do without its program, so nobody is killed to make room for it. */
#define NFT_COMPILE_GFP	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/**
 * struct nft_decoded - a rule
 * @tests: its first test
 * @nr_tests: how many it has; only the last may be a branch
 * @tail: what to evaluate if they pass
 * @end: where that ends
 * @indexed: it runs only when a search finds it
 */
struct nft_decoded {
	u32 tests;
	u32 nr_tests;
	const struct nft_expr *tail;
	const struct nft_expr *end;
	bool indexed;
};

/**
 * struct nft_mirror - a set as it is now
 * @set: the set
 * @copied: it has a map, and only a commit can add to it
 * @exact: nothing in it expires or counts, so the map can stand in for it
 * @reached: the chains that it names are in the program
 * @map: from a key to 0 if it is absent, else 1 more than its verdict's place
 * @verdicts: the first of its distinct verdicts
 * @nr_verdicts: how many there are
 */
struct nft_mirror {
	const struct nft_set *set;
	bool copied;
	bool exact;
	bool reached;
	u32 map;
	u32 verdicts;
	u32 nr_verdicts;
};

/* From this key up to the next step's, a map has this value. */
struct nft_step {
	u32 value;
	u32 key[];
};

/* What an expression does to registers, a bit for each, and to the rest of the run. */
struct nft_effect {
	u32 reads;
	u32 writes;
	bool mangles;	/* tests may come out differently afterwards */
	bool dynamic;	/* it takes a verdict from a map */
	bool asks;	/* it looks a key up in a named set */
	bool traces;
};

/**
 * struct nft_compiler - one attempt to compile a base chain
 * @net: its namespace
 * @program: the result
 * @native: it is to get native code
 * @busy: the nft_set_bit() of each named set that is not worth copying
 * @left: the bytes that it may yet allocate
 * @time: the jiffies that it may take
 * @deadline: when those are up
 * @err: the first failure; the stages may run on after one, to no effect
 * @rules: of the chain in hand
 * @tests: of those
 * @mirrors: the sets met so far
 * @handles: from a set's handle to its place in @mirrors
 * @verdicts: of the sets
 * @spans: a stack of unfinished maps
 */
struct nft_compiler {
	struct net *net;
	struct nft_program *program;
	bool native;
	u64 busy;
	size_t left;
	unsigned long time;
	unsigned long deadline;
	int err;
	DECLARE_NFT_VEC(struct nft_decoded, rules);
	DECLARE_NFT_VEC(struct nft_op, tests);
	DECLARE_NFT_VEC(struct nft_mirror, mirrors);
	struct xarray handles;
	DECLARE_NFT_VEC(struct nft_verdict, verdicts);
	DECLARE_NFT_VEC(struct nft_span, spans);
};

/* compile.c */
void nft_compile(struct nft_compiler *c, const struct nft_chain *base);
void nft_compiler_release(struct nft_compiler *c);
void nft_program_free(struct nft_program *program);
void nft_compile_pause(struct nft_compiler *c);
u32 nft_compile_reach(struct nft_compiler *c, const struct nft_chain *chain);
bool nft_compile_remember(struct nft_compiler *c, struct xarray *handles, u64 handle, u32 place);
void *__nft_vec_add(struct nft_compiler *c, void *vec, size_t count, size_t size);
void __nft_vec_free(struct nft_compiler *c, void *vec, size_t size);

/* Returns @count more elements, zeroed, or NULL. Earlier ones may have moved. */
#define nft_vec_add(c, vec, count) \
	((typeof((vec)->at))__nft_vec_add(c, vec, count, sizeof(*(vec)->at)))
#define nft_vec_free(c, vec)	__nft_vec_free(c, vec, sizeof(*(vec)->at))

#define nft_vec_push(c, vec, ...) ({ \
	typeof((vec)->at) __new = nft_vec_add(c, vec, 1); \
	if (__new) \
		*__new = (__VA_ARGS__); \
	__new; \
})

/* A bit for each register that @len bytes take. */
static inline u32 nft_regs_mask(unsigned int reg, unsigned int len)
{
	return (BIT(DIV_ROUND_UP(len, NFT_REG32_SIZE)) - 1) << reg;
}

static inline bool nft_expr_is_payload_load(const struct nft_expr *expr)
{
	return expr->ops->eval == nft_payload_eval;
}

/* Sets may share a bit, which costs only speed. */
static inline u64 nft_set_bit(const struct nft_set *set)
{
	return nft_set_is_anonymous(set) ? 0 : BIT_ULL(set->handle % BITS_PER_TYPE(u64));
}

static inline bool nft_verdict_calls(const struct nft_verdict *verdict)
{
	return verdict->code == NFT_JUMP || verdict->code == NFT_GOTO;
}

/* decode.c */
void nft_decode(struct nft_compiler *c, const struct nft_rule_dp *rule);

/* tail.c */
struct nft_effect nft_expr_effect(const struct nft_expr *expr);
struct nft_effect nft_tail_effect(const struct nft_expr *expr, const struct nft_expr *end);

/* sets.c */
const struct nft_mirror *nft_mirror(struct nft_compiler *c, struct nft_set *set);

/* map.c */
void nft_map_add(struct nft_compiler *c, u32 bottom, u32 start, u32 value);
u32 nft_map_finish(struct nft_compiler *c, u32 bottom, u32 word);
u32 nft_map_from_steps(struct nft_compiler *c, const u32 *steps, u32 count, u32 first_word,
		       u32 words);
bool nft_key_increment(u32 *key, unsigned int len);

/* index.c */
u32 nft_index(struct nft_compiler *c);

/* lower.c */
void nft_lower(struct nft_compiler *c, u32 root, bool base);

/* thread.c */
void nft_thread(struct nft_program *program);

/* native.c */
void nft_native(struct nft_compiler *c);

#endif /* _NFT_COMPILE_H */
