/* SPDX-License-Identifier: GPL-2.0 */
/* What a packet needs: a base chain and the chains that it reaches, as a graph of ops.
 * run.c walks it. Native code does the same, and may hand over to run.c at any op.
 */
#ifndef _NFT_COMPILE_PROGRAM_H
#define _NFT_COMPILE_PROGRAM_H

#include <linux/xarray.h>
#include <net/netfilter/nf_tables_expr.h>
#include <net/netfilter/nft_compile.h>

#define NFT_KEY_WORDS	NFT_REG32_COUNT

/* An array that grows while compiling. */
#define DECLARE_NFT_VEC(type, name)	struct { typeof(type) *at; u32 len, room; } name

enum nft_source {
	NFT_SOURCE_NETWORK,
	NFT_SOURCE_TRANSPORT,
	NFT_SOURCE_LINK,
	NFT_SOURCE_SKB,		/* a 32-bit field of the skb */
	NFT_SOURCE_PROTOCOL,
	NFT_SOURCE_L4PROTO,
	NFT_SOURCE_NFPROTO,
	NFT_SOURCE_IFTYPE,
	NFT_SOURCE_IIFNAME,
	NFT_SOURCE_OIFNAME,
	NFT_SOURCE_META,	/* the meta key in the offset */
};

/**
 * struct nft_word - what a rule has in one 32-bit register when it tests it
 * @expr: the load, for packets that need the interpreter's care; NULL in an index
 * @mask: applied last
 * @source: where it comes from
 * @offset: from the start of that
 * @len: how many of its bytes are loaded; @mask has no others
 * @end: where the whole load ends, all of which must be in the packet
 * @index: which of the load's registers it is
 * @swap: its bytes are reversed
 * @fast: the interpreter's fast path loads it, which does not ask about fragments
 *
 * Its value is the register read as big-endian, so values are ordered as by memcmp().
 */
struct nft_word {
	const struct nft_expr *expr;
	u32 mask;
	enum nft_source source:8;
	bool swap:1;
	bool fast:1;
	u8 index:4;
	u8 len;
	u8 end;
	u16 offset;
};

/* The keys from @start up to the next span's. */
struct nft_span {
	u32 start;
	u32 value;
};

/**
 * struct nft_map - a value for each 32-bit key
 * @len: how many spans there are; the first starts at 0
 * @base: the start of the second
 * @word: which word of a longer key it is for
 * @shift: a key is in bucket (key - @base) >> @shift
 * @buckets: how many there are; later keys are in the last span
 * @spans: in order. After them comes the span of each bucket's first key, and one more
 *
 * Nothing is hashed, so no choice of keys makes it worse than a binary search.
 */
struct nft_map {
	u32 len;
	u32 base;
	u16 word;
	u16 shift;
	u32 buckets;
	struct nft_span spans[];
};

/* In a map of longer keys, the rest of such a value is the map of a later word. */
#define NFT_MAP_DEEPER	BIT(31)

/**
 * struct nft_node - part of a chain's index
 * @word: the field that it looks at, unless it is a list
 * @table: the map from that to references, or the list of rules
 * @len: of the list, or 0
 * @first: no earlier rule is below it
 * @last: nor any later one
 * @next: a reference to more rules that may match, whatever this node says
 *
 * A reference is 0, an odd number for one rule, or an even one for a node.
 */
struct nft_node {
	struct nft_word word;
	u32 table;
	u32 len;
	u32 first;
	u32 last;
	u32 next;
};

#define NFT_REF_RULE(rule)	((rule) << 1 | 1)
#define NFT_REF_NODE(node)	(((node) + 1) << 1)

/* An op goes on to @yes, unless it says otherwise. A test whose load fails goes to @no. */
enum nft_op_type {
	NFT_OP_RANGE,	/* to @no unless the word is in the range */
	NFT_OP_MEMBER,	/* to @no unless the key's value is nonzero */
	NFT_OP_BRANCH,	/* as many ops on as the key's value says; for 0, to @no */
	NFT_OP_EXPR,	/* evaluate an expression; to @no if it breaks */
	NFT_OP_REFRESH,	/* find the headers again */
	NFT_OP_GOTO,
	NFT_OP_JUMP,	/* and return to @no */
	NFT_OP_RETURN,
	NFT_OP_VERDICT,
	NFT_OP_POLICY,
	NFT_OP_RESULT,	/* end with the run's result */
	NFT_OP_SEARCH,	/* make the next indexed rule that may match the candidate */
	NFT_OP_GATE,	/* to the candidate, if that comes before this op */
};

/* Every program begins with these. */
enum {
	NFT_PC_RESULT,
	NFT_PC_RETURN,
	NFT_PC_START,
};

/**
 * struct nft_op - one step
 * @type: what it does
 * @invert: of a range or member test
 * @parses: it is the first of its rule to need the packet's transport header found
 * @dynamic: its expression may jump, go to a chain or return
 * @calls: @yes is yet to be turned from a chain's number into its first op
 * @entered: a search or a branch leads here
 * @cold: too rarely run to be worth native code
 * @known: when it runs, this many tests from @rule on have passed, and still would
 * @rule: the first op of its rule
 * @yes: see the type
 * @no: see the type
 * @range: for a range test
 * @key: for a member test or a branch; its words, its map, and the set that it is from
 * @expr: for an expression
 * @verdict: for a verdict
 * @search: for a search; the index, and the first rule to consider
 */
struct nft_op {
	enum nft_op_type type:8;
	bool invert;
	bool parses:1;
	bool dynamic:1;
	bool calls:1;
	bool entered:1;
	bool cold:1;
	u8 known;
	u32 rule;
	u32 yes;
	u32 no;
	union {
		struct {
			struct nft_word word;
			u32 low;
			u32 high;
		} range;
		struct {
			u32 words;
			u32 len;
			u32 map;
			u32 set;
		} key;
		const struct nft_expr *expr;
		u32 verdict;
		struct {
			u32 root;
			u32 from;
		} search;
	};
};

struct nft_program_chain {
	const struct nft_chain *chain;
	u32 start;
};

/**
 * struct nft_program - a compiled base chain
 * @ops: the graph
 * @words: the keys of member tests and branches
 * @tables: maps, and lists of rules
 * @nodes: the indexes
 * @starts: for each rule, and the end of each chain, the first op of the next indexed rule
 * @chains: the base chain, then those that it reaches
 * @handles: from a chain's handle to its place in @chains
 * @native: its native code, or NULL
 * @copies_sets: it has a copy of a named set
 * @asks_sets: it looks a named set up in place
 * @size: the bytes that it holds
 * @rcu: for freeing it
 *
 * It points into the chains' rule blobs, and is withdrawn before any of those is.
 */
struct nft_program {
	DECLARE_NFT_VEC(struct nft_op, ops);
	DECLARE_NFT_VEC(struct nft_word, words);
	DECLARE_NFT_VEC(u32, tables);
	DECLARE_NFT_VEC(struct nft_node, nodes);
	DECLARE_NFT_VEC(u32, starts);
	DECLARE_NFT_VEC(struct nft_program_chain, chains);
	struct xarray handles;
	struct bpf_prog *native;
	bool copies_sets;
	bool asks_sets;
	size_t size;
	struct rcu_head rcu;
};

/**
 * struct nft_run - one packet's way through a program
 * @pkt: as expressions expect it, but only the skb and state until it is @parsed
 * @parsed: the rest of @pkt is set, and so are @transport and its length
 * @depth: of @stack
 * @visits: to the nodes of indexes
 * @transport_len: how much of the transport header is linear; 0 in a later fragment
 * @candidate: the first op of the rule that the last search found, or U32_MAX
 * @transport: where that header is
 * @result: the verdict that an expression gave
 * @stack: where to return to
 * @key: of a member test or branch
 * @regs: as expressions expect them
 */
struct nft_run {
	struct nft_pktinfo pkt;
	bool parsed;
	u8 depth;
	u32 visits;
	int transport_len;
	u32 candidate;
	const u8 *transport;
	u32 result;
	u32 stack[NFT_JUMP_STACK_SIZE];
	u32 key[NFT_KEY_WORDS];
	struct nft_regs regs;
};

static inline bool nft_word_is_payload(const struct nft_word *word)
{
	return word->source <= NFT_SOURCE_LINK;
}

static inline bool nft_word_needs_parsing(const struct nft_word *word)
{
	return word->source == NFT_SOURCE_TRANSPORT || word->source == NFT_SOURCE_L4PROTO;
}

/* Whether they are the same bytes, and are there in the same packets. */
static inline bool nft_word_same_load(const struct nft_word *a, const struct nft_word *b)
{
	return a->source == b->source && a->offset == b->offset && a->len == b->len &&
	       a->end == b->end && a->fast == b->fast;
}

/* The first @len bytes of a word's value. */
static inline u32 nft_word_mask(unsigned int len)
{
	return len >= sizeof(u32) ? U32_MAX : ~(U32_MAX >> len * BITS_PER_BYTE);
}

static inline const struct nft_map *nft_program_map(const struct nft_program *program, u32 table)
{
	return (const void *)&program->tables.at[table];
}

/* Returns the place that nft_compile_remember() was given, or a negative number. */
static inline long nft_handle_find(const struct xarray *handles, u64 handle)
{
	void *place = handle > ULONG_MAX ? NULL : xa_load((struct xarray *)handles, handle);

	return place ? (long)xa_to_value(place) : -ENOENT;
}

/* run.c, for native code. */
void nft_run_adopt(struct nft_run *run, const struct nft_pktinfo *pkt);
void nft_run_parse(struct nft_run *run);
void nft_run_refresh(struct nft_run *run);
s64 nft_run_fetch(struct nft_run *run, const struct nft_word *word);
u32 nft_run_find(const struct nft_map *map, u32 key);
u32 nft_run_lookup(struct nft_run *run, const struct nft_program *program, u32 table);
void nft_run_search(struct nft_run *run, const struct nft_program *program, u32 root, u32 from);
u32 nft_run_follow(struct nft_run *run, const struct nft_program *program, u32 next_rule);
unsigned int nft_run_drop(struct sk_buff *skb);
unsigned int nft_run_from(struct nft_run *run, const struct nft_program *program, u32 pc);

#endif /* _NFT_COMPILE_PROGRAM_H */
