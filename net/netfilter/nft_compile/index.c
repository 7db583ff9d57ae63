// SPDX-License-Identifier: GPL-2.0
/* Build a chain's index: a search for the first rule that may match. It need only never
 * miss one, since the rule that it finds still runs its own tests.
 *
 * A node maps one field to the rules that want such a value there, and nodes below tell
 * those apart by other fields. No rule is copied for the sake of another: ranges that
 * overlap, and rules that do not test the field, go to further nodes beside it. So the
 * size is linear, and a search visits about one node for each shape of rule.
 */

#include <linux/sort.h>

#include "compile.h"

#define NFT_MAX_FIELDS		64	/* that a chain is indexed on */
#define NFT_MAX_DEPTH		6
#define NFT_MAX_BESIDE		16	/* nodes beside each other */
#define NFT_MAX_LAYERS		8	/* of those, for one field */
#define NFT_MAX_RULE_RANGES	32	/* that one rule brings from a set */

/* A node at the top must be worth more than trying its rules in turn. */
#define NFT_MIN_RANGES		8
#define NFT_MIN_RULES_NATIVE	24

/* A longer sort lets others run. */
#define NFT_MAX_SHORT_SORT	32768

#define NFT_NO_LAYER		U8_MAX

/* A rule can match only if the field is in this range, or in another that it has for it. */
struct nft_bound {
	u32 low;
	u32 high;
	u32 rule;
	u8 field;
	u8 layer;
	bool shared;	/* it has others */
};

struct nft_indexed {
	u32 bounds;
	u32 nr_bounds;
	u8 taken;	/* a bit for each depth at which a node has it */
	bool refused;
};

struct nft_indexer {
	struct nft_compiler *c;
	u32 first_rule;		/* the program's number for the chain's first */
	DECLARE_NFT_VEC(struct nft_word, fields);
	DECLARE_NFT_VEC(struct nft_indexed, rules);
	DECLARE_NFT_VEC(struct nft_bound, bounds);
	DECLARE_NFT_VEC(u32, members);		/* a stack, of the rules of each open level */
	DECLARE_NFT_VEC(struct nft_bound, open);	/* and one of their bounds */
};

/* Rules that the nodes above could not tell apart. */
struct nft_level {
	u32 members, nr_members;
	u32 bounds, end;
	u32 depth;
	u64 used;	/* fields */
	bool spread;	/* a rule is here by one of several ranges; more would multiply */
	u32 nr_nodes;
	u32 ref;
};

/* A stretch of a level's bounds, all for one field. */
struct nft_choice {
	u32 begin, end;
	u32 ranges;
};

/* Tests of prefixes of any length are ranges of one field. */
static int nft_index_field(struct nft_indexer *ix, struct nft_word word)
{
	const struct nft_word *field;
	u32 i;

	word.mask |= word.mask - 1;
	if (nft_word_is_payload(&word)) {
		word.expr = NULL;
		word.end = word.offset + sizeof(u32);
	}

	for (i = 0; i < ix->fields.len; i++) {
		field = &ix->fields.at[i];
		if (field->source == word.source && field->offset == word.offset &&
		    field->mask == word.mask && field->swap == word.swap)
			return i;
	}

	return i < NFT_MAX_FIELDS && nft_vec_push(ix->c, &ix->fields, word) ? i : -1;
}

static void nft_index_bound(struct nft_indexer *ix, struct nft_bound bound,
			    const struct nft_word *word, u32 low, u32 high)
{
	bound.low = low;
	bound.high = high | (~word->mask & (word->mask - 1));
	nft_vec_push(ix->c, &ix->bounds, bound);
}

static bool nft_index_set_bounds(struct nft_indexer *ix, struct nft_bound bound,
				 const struct nft_word *word, const struct nft_map *map)
{
	u32 i, count = 0;

	if (map->len > 2 * NFT_MAX_RULE_RANGES + 1)
		return false;

	for (i = 0; i < map->len; i++)
		count += !!map->spans[i].value;
	bound.shared = count > 1;

	for (i = 0; i < map->len; i++)
		if (map->spans[i].value)
			nft_index_bound(ix, bound, word, map->spans[i].start,
					i + 1 < map->len ? map->spans[i + 1].start - 1 : U32_MAX);

	return count;
}

static void nft_index_rule_bounds(struct nft_indexer *ix, u32 rule)
{
	const struct nft_decoded *decoded = &ix->c->rules.at[rule];
	const struct nft_program *program = ix->c->program;
	struct nft_bound bound = { .rule = rule };
	const struct nft_word *word;
	const struct nft_op *test;
	u64 seen = 0;
	int field;
	u32 i;

	for (i = 0; i < decoded->nr_tests; i++) {
		test = &ix->c->tests.at[decoded->tests + i];
		word = test->type == NFT_OP_RANGE ? &test->range.word :
						    &program->words.at[test->key.words];
		field = test->invert || !word->mask ? -1 : nft_index_field(ix, *word);
		if (field < 0 || seen & BIT_ULL(field))
			continue;

		bound.field = field;
		if (test->type == NFT_OP_RANGE)
			nft_index_bound(ix, bound, word, test->range.low, test->range.high);
		else if (!nft_index_set_bounds(ix, bound, word,
					       nft_program_map(program, test->key.map)))
			continue;
		seen |= BIT_ULL(field);
	}
}

/* In this order, taking each range that fits gives the most that do not overlap. */
static int nft_bound_compare(const void *left, const void *right)
{
	const struct nft_bound *a = left, *b = right;

	if (a->field != b->field)
		return a->field - b->field;
	if (a->high != b->high)
		return a->high < b->high ? -1 : 1;
	if (a->low != b->low)
		return a->low > b->low ? -1 : 1;

	return a->rule - b->rule;
}

static int nft_bound_compare_gently(const void *left, const void *right)
{
	cond_resched();

	return nft_bound_compare(left, right);
}

static bool nft_bound_same(const struct nft_bound *a, const struct nft_bound *b)
{
	return a->low == b->low && a->high == b->high;
}

static void nft_level_gather(struct nft_indexer *ix, struct nft_level *level)
{
	const struct nft_bound *bound;
	struct nft_indexed *rule;
	u32 i, j;

	level->bounds = ix->open.len;
	for (i = 0; i < level->nr_members; i++) {
		rule = &ix->rules.at[ix->members.at[level->members + i]];
		rule->taken &= ~BIT(level->depth);
		for (j = 0; j < rule->nr_bounds && level->depth < NFT_MAX_DEPTH; j++) {
			bound = &ix->bounds.at[rule->bounds + j];
			if (!(level->used & BIT_ULL(bound->field)) &&
			    !(level->spread && bound->shared))
				nft_vec_push(ix->c, &ix->open, *bound);
		}
	}
	level->end = ix->open.len;

	sort(ix->open.at + level->bounds, level->end - level->bounds, sizeof(*bound),
	     level->end - level->bounds > NFT_MAX_SHORT_SORT ? nft_bound_compare_gently :
							       nft_bound_compare, NULL);
}

static bool nft_level_took(const struct nft_indexer *ix, const struct nft_level *level, u32 rule)
{
	return ix->rules.at[rule].taken & BIT(level->depth);
}

/* Put in @layer the free bounds that fit together. Returns the ranges, if they are enough. */
static u32 nft_level_fill_layer(struct nft_indexer *ix, const struct nft_level *level,
				const struct nft_choice *choice, u8 layer)
{
	struct nft_bound *bound, *last = NULL;
	u32 i, ranges = 0, rules = 0;

	for (i = choice->begin; i < choice->end; i++) {
		bound = &ix->open.at[i];
		if (!layer)
			bound->layer = NFT_NO_LAYER;
		if (bound->layer != NFT_NO_LAYER || nft_level_took(ix, level, bound->rule))
			continue;

		if (!last || bound->low > last->high)
			ranges++;
		else if (!nft_bound_same(bound, last))
			continue;

		bound->layer = layer;
		last = bound;
		rules += bound->shared ? 1 : 4;
	}

	if (level->depth || layer)
		return level->depth || ranges >= NFT_MIN_RANGES ? ranges : 0;

	return ranges >= NFT_MIN_RANGES &&
	       rules >= 4 * (ix->c->native ? NFT_MIN_RULES_NATIVE : NFT_MIN_RANGES) ? ranges : 0;
}

/* The field that tells the most rules apart. */
static bool nft_level_choose(struct nft_indexer *ix, const struct nft_level *level,
			     struct nft_choice *best)
{
	struct nft_choice choice;
	u8 field;

	best->ranges = 1;
	for (choice.begin = level->bounds; choice.begin < level->end; choice.begin = choice.end) {
		field = ix->open.at[choice.begin].field;
		choice.end = choice.begin;
		while (choice.end < level->end && ix->open.at[choice.end].field == field)
			choice.end++;
		if (level->used & BIT_ULL(field))
			continue;

		choice.ranges = nft_level_fill_layer(ix, level, &choice, 0);
		if (choice.ranges > best->ranges)
			*best = choice;
	}

	return best->ranges > 1;
}

/* Take the rules that have all of their ranges in the layers. Returns how many layers. */
static u32 nft_level_take(struct nft_indexer *ix, const struct nft_level *level,
			  const struct nft_choice *choice)
{
	u32 most = min_t(u32, NFT_MAX_LAYERS, NFT_MAX_BESIDE - level->nr_nodes), layers = 1;
	struct nft_bound *begin = &ix->open.at[choice->begin], *end = &ix->open.at[choice->end];
	struct nft_bound *bound;

	while (layers < most && nft_level_fill_layer(ix, level, choice, layers))
		layers++;

	for (bound = begin; bound < end; bound++)
		ix->rules.at[bound->rule].refused = false;
	for (bound = begin; bound < end; bound++)
		ix->rules.at[bound->rule].refused |= bound->layer >= layers;
	for (bound = begin; bound < end; bound++) {
		if (ix->rules.at[bound->rule].refused)
			bound->layer = NFT_NO_LAYER;
		else
			ix->rules.at[bound->rule].taken |= BIT(level->depth);
	}

	return layers;
}

static void nft_level_add_node(struct nft_indexer *ix, struct nft_level *level,
			       struct nft_node *node)
{
	struct nft_program *program = ix->c->program;

	node->first += ix->first_rule;
	node->last += ix->first_rule;
	node->next = level->ref;
	level->ref = NFT_REF_NODE(program->nodes.len);
	level->nr_nodes++;
	nft_vec_push(ix->c, &program->nodes, *node);
}

static u32 nft_level_build(struct nft_indexer *ix, struct nft_level *level);

/* Index the rules that share the range at *@at, and move past them. */
static u32 nft_level_descend(struct nft_indexer *ix, const struct nft_level *level, u32 *at,
			     u32 end, struct nft_node *node)
{
	struct nft_level below = { .members = ix->members.len, .depth = level->depth + 1,
				   .used = level->used, .spread = level->spread };
	const struct nft_bound first = ix->open.at[*at], *bound;
	u32 ref, previous = U32_MAX;

	for (; *at < end && nft_bound_same(&ix->open.at[*at], &first); ++*at) {
		bound = &ix->open.at[*at];
		if (bound->layer != first.layer || bound->rule == previous)
			continue;

		previous = bound->rule;
		below.spread |= bound->shared;
		node->first = min(node->first, bound->rule);
		node->last = max(node->last, bound->rule);
		nft_vec_push(ix->c, &ix->members, bound->rule);
	}

	below.nr_members = ix->members.len - below.members;
	ref = below.nr_members == 1 ? NFT_REF_RULE(ix->first_rule + first.rule) :
				      nft_level_build(ix, &below);
	ix->members.len = below.members;

	return ref;
}

static void nft_level_add_layer(struct nft_indexer *ix, struct nft_level *level,
				const struct nft_choice *choice, u8 layer)
{
	struct nft_node node = { .first = U32_MAX };
	struct nft_compiler *c = ix->c;
	u32 bottom = c->spans.len, at, ref;
	struct nft_bound bound;

	nft_map_add(c, bottom, 0, 0);
	for (at = choice->begin; at < choice->end && !c->err;) {
		bound = ix->open.at[at];
		if (bound.layer != layer) {
			at++;
			continue;
		}

		ref = nft_level_descend(ix, level, &at, choice->end, &node);
		nft_map_add(c, bottom, bound.low, ref);
		if (bound.high != U32_MAX)
			nft_map_add(c, bottom, bound.high + 1, 0);
	}

	node.table = nft_map_finish(c, bottom, 0);
	node.word = ix->fields.at[ix->open.at[choice->begin].field];
	if (node.first != U32_MAX)
		nft_level_add_node(ix, level, &node);
}

/* The rules that no node took are candidates for every packet that gets here. */
static void nft_level_add_list(struct nft_indexer *ix, struct nft_level *level)
{
	struct nft_program *program = ix->c->program;
	struct nft_node node = { .table = program->tables.len };
	u32 i, rule;

	for (i = 0; i < level->nr_members; i++) {
		rule = ix->members.at[level->members + i];
		if (nft_level_took(ix, level, rule))
			continue;

		if (!node.len++)
			node.first = rule;
		node.last = rule;
		nft_vec_push(ix->c, &program->tables, ix->first_rule + rule);
	}

	if (node.len)
		nft_level_add_node(ix, level, &node);
}

static u32 nft_level_build(struct nft_indexer *ix, struct nft_level *level)
{
	struct nft_choice choice;
	u32 layer, layers;

	nft_level_gather(ix, level);
	while (!ix->c->err && level->nr_nodes < NFT_MAX_BESIDE &&
	       nft_level_choose(ix, level, &choice)) {
		level->used |= BIT_ULL(ix->open.at[choice.begin].field);
		layers = nft_level_take(ix, level, &choice);
		for (layer = 0; layer < layers; layer++)
			nft_level_add_layer(ix, level, &choice, layer);
		nft_compile_pause(ix->c);
	}
	ix->open.len = level->bounds;

	if (level->depth)
		nft_level_add_list(ix, level);

	return level->ref;
}

/* Those for which every rule has the same range, such as the protocol, are not worth sorting. */
static u64 nft_index_even_fields(const struct nft_indexer *ix)
{
	const struct nft_bound *bounds = ix->bounds.at;
	u32 i, last[NFT_MAX_FIELDS];
	u64 seen = 0, varied = 0, bit;

	for (i = 0; i < ix->bounds.len; i++) {
		bit = BIT_ULL(bounds[i].field);
		if (seen & bit && !nft_bound_same(&bounds[i], &bounds[last[bounds[i].field]]))
			varied |= bit;
		seen |= bit;
		last[bounds[i].field] = i;
	}

	return ~varied;
}

/* Index the chain in hand, and mark the rules that are in it. Returns a reference. */
u32 nft_index(struct nft_compiler *c)
{
	struct nft_indexer ix = { .c = c, .first_rule = c->program->starts.len };
	struct nft_level top = { .nr_members = c->rules.len };
	u32 rule, bounds;

	if (c->rules.len < 2)
		return 0;

	for (rule = 0; rule < c->rules.len && !c->err; rule++) {
		bounds = ix.bounds.len;
		nft_index_rule_bounds(&ix, rule);
		nft_vec_push(c, &ix.rules, (struct nft_indexed){ bounds, ix.bounds.len - bounds });
		nft_vec_push(c, &ix.members, rule);
		nft_compile_pause(c);
	}

	top.used = nft_index_even_fields(&ix);
	if (!c->err)
		nft_level_build(&ix, &top);
	for (rule = 0; rule < c->rules.len && !c->err; rule++)
		c->rules.at[rule].indexed = nft_level_took(&ix, &top, rule);

	nft_vec_free(c, &ix.fields);
	nft_vec_free(c, &ix.rules);
	nft_vec_free(c, &ix.bounds);
	nft_vec_free(c, &ix.members);
	nft_vec_free(c, &ix.open);

	return top.ref;
}
