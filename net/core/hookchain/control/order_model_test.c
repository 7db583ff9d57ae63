// SPDX-License-Identifier: GPL-2.0
/* hookchain_order() against a plain model, on random entries. */

#include <kunit/test.h>
#include <linux/module.h>
#include <linux/prandom.h>

#include "order.h"

#define MAX_SEATS	10

static unsigned int first_seed = 1, seeds = 10000;
module_param(first_seed, uint, 0444);
module_param(seeds, uint, 0444);

static const char * const names[] = { "a", "b", "c" };

/* Each with the names that it matches. */
static const struct {
	const char *text;
	u8 names;
} globs[] = { { NULL, 7 }, { "*", 7 }, { "a", 1 }, { "b", 2 }, { "[bc]", 6 }, { "z", 0 } };

/* Ways to get the model wrong, each of which the comparison must notice. */
enum fault { NO_FAULT, FAULT_EGRESS, FAULT_TIER, FAULT_ANCHOR, FAULT_WAIT, FAULT_LEVEL, FAULTS };

struct model_entry {
	enum hookchain_kind kind, anchor_kind;
	enum hookchain_where where;
	unsigned int name, glob;
	bool mandatory, observer;
	int level;
	u64 seq;
};

/* A set of entries is a bit for each. */
struct model {
	enum hookchain_point_id point;
	enum fault fault;
	unsigned int count;
	struct model_entry entries[MAX_SEATS];
	u8 order[MAX_SEATS];
	unsigned long begun, moved;
	bool has_cycle;

	struct hookchain_seat seats[MAX_SEATS];
	u8 real_order[MAX_SEATS];
	unsigned long suspended;
};

static unsigned int below(struct rnd_state *random, unsigned int bound)
{
	return prandom_u32_state(random) % bound;
}

/* With few kinds and levels and many moves, positions often meet each other. */
static void model_generate(struct model *model, unsigned int seed)
{
	unsigned int i, kinds, levels, moves;
	struct rnd_state random;

	prandom_seed_state(&random, seed * 0x9e3779b97f4a7c15ULL);
	model->point = below(&random, HOOKCHAIN_POINTS);
	model->count = below(&random, MAX_SEATS) + 1;
	kinds = below(&random, HOOKCHAIN_KINDS) + 1;
	levels = below(&random, 3) + 1;
	moves = below(&random, 100);

	for (i = 0; i < model->count; i++) {
		model->entries[i] = (struct model_entry){
			.kind = (seed + below(&random, kinds)) % HOOKCHAIN_KINDS,
			.anchor_kind = (seed + below(&random, kinds)) % HOOKCHAIN_KINDS,
			.where = below(&random, HOOKCHAIN_WHERE_BEFORE),
			.name = below(&random, ARRAY_SIZE(names)),
			.glob = below(&random, ARRAY_SIZE(globs)),
			.mandatory = !below(&random, 4),
			.observer = !below(&random, 4),
			.level = below(&random, levels),
			.seq = (below(&random, 100) + 1) * MAX_SEATS + i,
		};
		if (below(&random, 100) < moves)
			model->entries[i].where = HOOKCHAIN_WHERE_BEFORE + below(&random, 2);
	}
}

static unsigned int model_rank(const struct model *model, unsigned int i, int level)
{
	static const u8 ingress[] = { 1, 2, 3, 4, 4 }, egress[] = { 1, 2, 0, 4, 4 };
	bool is_egress = model->point == HOOKCHAIN_POINT_EGRESS && model->fault != FAULT_EGRESS;
	const struct model_entry *entry = &model->entries[i];
	unsigned int tier = entry->mandatory ? 0 : entry->observer ? 1 : 3;

	if (level < 0)
		return (is_egress ? egress : ingress)[entry->kind];
	if (entry->level != level && model->fault != FAULT_LEVEL)
		return 3;
	if (entry->where == HOOKCHAIN_WHERE_FIRST)
		return model->fault == FAULT_TIER ? min(tier, 2U) : 2;

	return entry->where == HOOKCHAIN_WHERE_LAST ? 4 : tier;
}

/* By tier, or with a negative @level by kind. */
static void model_sort(const struct model *model, u8 *order, unsigned int len, int level)
{
	unsigned int pass, i;

	for (pass = 0; pass < len; pass++)
		for (i = 1; i < len; i++)
			if (model_rank(model, order[i - 1], level) >
			    model_rank(model, order[i], level))
				swap(order[i - 1], order[i]);
}

/* The entries of @among that move together with entry @i, itself included. */
static unsigned long model_party(const struct model *model, unsigned int i, unsigned long among)
{
	const struct model_entry *a = &model->entries[i], *b;
	unsigned long party = 0;
	unsigned int j;

	for_each_set_bit(j, &among, MAX_SEATS) {
		b = &model->entries[j];
		if (a->where >= HOOKCHAIN_WHERE_BEFORE && a->where == b->where &&
		    a->level == b->level && a->anchor_kind == b->anchor_kind &&
		    globs[a->glob].names == globs[b->glob].names)
			party |= BIT(j);
	}

	return party;
}

/* The entries of @among that entry @i is to be before or after. */
static unsigned long model_anchors(const struct model *model, unsigned int i, unsigned long among)
{
	const struct model_entry *entry = &model->entries[i];
	unsigned long anchors = 0;
	unsigned int j;

	for_each_set_bit(j, &among, MAX_SEATS)
		if (entry->where >= HOOKCHAIN_WHERE_BEFORE &&
		    entry->anchor_kind == model->entries[j].kind &&
		    globs[entry->glob].names & BIT(model->entries[j].name))
			anchors |= BIT(j);

	return anchors & ~model_party(model, i, among);
}

static unsigned long model_set_of(const u8 *order, unsigned int len)
{
	unsigned long set = 0;

	while (len--)
		set |= BIT(order[len]);

	return set;
}

/* Put @party in front of what is now at @place. */
static void model_insert(u8 *order, unsigned int len, unsigned long party, unsigned int place)
{
	unsigned int part, i, done = 0;
	u8 result[MAX_SEATS];

	for (part = 0; part < 3; part++)
		for (i = 0; i < len; i++)
			if (part == (party & BIT(order[i]) ? 1 : i < place ? 0 : 2))
				result[done++] = order[i];
	memcpy(order, result, done);
}

/* Carry out the position of entry @i, once its anchors are where they are to be. */
static void model_move(struct model *model, u8 *order, unsigned int len, unsigned int i)
{
	unsigned long party = model_party(model, i, model_set_of(order, len));
	unsigned long anchors = model_anchors(model, i, model_set_of(order, len));
	bool before = model->entries[i].where == HOOKCHAIN_WHERE_BEFORE;
	unsigned int j, first = len, last = 0;

	model->has_cycle |= model->begun & ~model->moved & party;
	if (!party || model->begun & party)
		return;

	model->begun |= party;
	for_each_set_bit(j, &anchors, MAX_SEATS)
		if (model->entries[j].level == model->entries[i].level &&
		    model->fault != FAULT_WAIT)
			model_move(model, order, len, j);
	model->moved |= party;

	for (j = 0; j < len; j++) {
		if (anchors & BIT(order[j])) {
			first = model->fault == FAULT_ANCHOR ? j : min(first, j);
			last = j;
		}
	}
	if (anchors)
		model_insert(order, len, party, before ? first : last + 1);
}

/* Where two moves end at one place, that of the first entry to lead one is made first. */
static void model_arrange(struct model *model, u8 *order, unsigned int len)
{
	unsigned long leaders = 0;
	unsigned int i, start = 0;
	int level = INT_MAX;

	for (i = 0; i < len; i++)
		level = min(level, model->entries[order[i]].level);
	model_sort(model, order, len, level);

	for (i = 0; i < len; i++)
		if (model->entries[order[i]].level == level &&
		    !model_party(model, order[i], leaders))
			leaders |= BIT(order[i]);
	for_each_set_bit(i, &leaders, MAX_SEATS)
		model_move(model, order, len, i);

	for (i = 0; i <= len; i++) {
		if (i < len && model->entries[order[i]].level != level)
			continue;
		if (i > start)
			model_arrange(model, order + start, i - start);
		start = i + 1;
	}
}

static bool model_agrees(struct model *model, enum fault fault)
{
	unsigned int i;

	model->fault = fault;
	model->begun = 0;
	model->moved = 0;
	model->has_cycle = false;
	for (i = 0; i < model->count; i++)
		model->order[i] = i;
	model_sort(model, model->order, model->count, -1);
	model_arrange(model, model->order, model->count);

	return !model->has_cycle && !memcmp(model->order, model->real_order, model->count);
}

static void model_fill_seat(struct hookchain_seat *seat, const struct model_entry *entry)
{
	*seat = (struct hookchain_seat){
		.kind = entry->kind,
		.name = names[entry->name],
		.terms.level = entry->level,
		.terms.flags = (entry->mandatory ? HOOKCHAIN_FLAG_MANDATORY : 0) |
			       (entry->observer ? HOOKCHAIN_FLAG_OBSERVER : 0),
		.terms.position = {
			entry->where, { entry->anchor_kind, globs[entry->glob].text }, entry->seq,
		},
	};
}

static void run_engine(struct kunit *test, struct model *model)
{
	const struct hookchain_seat *seat;
	struct hookchain_cycle cycle;
	struct list_head order;
	unsigned int i;

	for (i = 0; i < model->count; i++)
		model_fill_seat(&model->seats[i], &model->entries[i]);
	hookchain_order(model->point, model->seats, model->count, &order, &cycle);

	KUNIT_ASSERT_EQ(test, list_count_nodes(&order), model->count);
	i = 0;
	model->suspended = 0;
	list_for_each_entry(seat, &order, node) {
		model->real_order[i++] = seat - model->seats;
		__assign_bit(seat - model->seats, &model->suspended, seat->suspended);
	}
	KUNIT_ASSERT_EQ(test, !cycle.seq, !model->suspended);
}

static u64 model_move_seq(const struct model *model, unsigned int i)
{
	unsigned long party = model_party(model, i, BIT(model->count) - 1);
	u64 seq = 0;

	for_each_set_bit(i, &party, MAX_SEATS)
		seq = max(seq, model->entries[i].seq);

	return seq;
}

/* Whether older positions of the host's lead from the anchors of entry @i back to it. */
static bool model_is_newest_in_cycle(const struct model *model, unsigned int i)
{
	unsigned long all = BIT(model->count) - 1, reached = model_anchors(model, i, all);
	unsigned int pass, j;

	for (pass = 0; pass < model->count; pass++)
		for_each_set_bit(j, &reached, MAX_SEATS)
			if (!model->entries[j].level &&
			    model_move_seq(model, j) < model_move_seq(model, i))
				reached |= model_anchors(model, j, all);

	return reached & model_party(model, i, all);
}

/* Cycles can be broken in several ways. Each of the host's positions holds or has to give. */
static bool host_positions_hold(const struct model *model)
{
	unsigned long all = BIT(model->count) - 1, earlier, wrong_side;
	unsigned int place, i;

	for (place = 0; place < model->count; place++) {
		i = model->real_order[place];
		earlier = model_set_of(model->real_order, place);
		wrong_side = model->entries[i].where == HOOKCHAIN_WHERE_BEFORE ? earlier : ~earlier;
		if (model->entries[i].level)
			continue;
		if (model->suspended & BIT(i) ? !model_is_newest_in_cycle(model, i) :
						model_anchors(model, i, all) & wrong_side)
			return false;
	}

	return true;
}

/* Order a seed's entries, and again without the suspended positions. Returns if there were any. */
static bool run_seed(struct kunit *test, struct model *model, unsigned int seed)
{
	bool had_cycle = false;
	unsigned int i;

	model_generate(model, seed);
	do {
		run_engine(test, model);
		KUNIT_ASSERT_TRUE_MSG(test, host_positions_hold(model), "seed %u", seed);
		for_each_set_bit(i, &model->suspended, MAX_SEATS)
			model->entries[i].where = 0;
		had_cycle |= model->suspended;
	} while (model->suspended);

	return had_cycle;
}

static void random_orders_are_the_models(struct kunit *test)
{
	struct model *model = test->priv;
	unsigned int seed, cycles = 0;

	for (seed = first_seed; seed < first_seed + seeds; seed++) {
		cycles += run_seed(test, model, seed);
		KUNIT_ASSERT_TRUE_MSG(test, model_agrees(model, NO_FAULT),
				      "seed %u: %*ph, not %*ph", seed, model->count,
				      model->real_order, model->count, model->order);
		cond_resched();
	}
	kunit_info(test, "%u orders, %u of them with a cycle\n", seeds, cycles);
}

static void faults_in_the_model_are_noticed(struct kunit *test)
{
	struct model *model = test->priv;
	unsigned int seed;
	enum fault fault;

	for (fault = NO_FAULT + 1; fault < FAULTS; fault++) {
		seed = 0;
		do
			run_seed(test, model, ++seed);
		while (model_agrees(model, fault) && seed < 1000);
		KUNIT_EXPECT_LT_MSG(test, seed, 1000, "fault %d", fault);
	}
}

static int model_init(struct kunit *test)
{
	test->priv = kunit_kzalloc(test, sizeof(struct model), GFP_KERNEL);

	return test->priv ? 0 : -ENOMEM;
}

static struct kunit_case model_tests[] = {
	KUNIT_CASE_SLOW(random_orders_are_the_models),
	KUNIT_CASE(faults_in_the_model_are_noticed),
	{}
};

static struct kunit_suite model_suite = {
	.name = "hookchain_order_model",
	.init = model_init,
	.test_cases = model_tests,
};

kunit_test_suite(model_suite);
