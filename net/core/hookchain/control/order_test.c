// SPDX-License-Identifier: GPL-2.0
/* KUnit tests for hookchain_order(). */

#include <kunit/test.h>
#include <linux/module.h>
#include <linux/string.h>

#include "order.h"

#define MAX_SEATS	8

/* Entries are written "KIND:NAME WORD...", where a word is a position, an option,
 * or "guest" for a less privileged user namespace. A later entry is newer.
 * In the order, a suspended entry's name is followed by "!".
 */
struct order_case {
	const char *name;
	const char *entries[MAX_SEATS];
	const char *order;
	const char *cycle;
	enum hookchain_point_id point;
};

static const struct order_case order_cases[] = {
	{
		"ingress is tcx, tc, nft and then native entries, oldest first",
		{ "module:m", "nft:f", "bpf:x", "tc:1", "tcx:a", "tc:2", "tcx:b", "module:n" },
		"a b 1 2 f m x n",
	}, {
		"egress is nft, tcx, tc and then native entries",
		{ "bpf:x", "tc:1", "tcx:a", "nft:f", "nft:g" },
		"f g a 1 x", .point = HOOKCHAIN_POINT_EGRESS,
	}, {
		"tiers are mandatory, observer, first, the rest and last",
		{ "tcx:a last", "tc:1", "nft:f first", "bpf:o observer", "bpf:m mandatory" },
		"m o f 1 a",
	}, {
		"a tier keeps the default order",
		{ "bpf:x first", "nft:f first", "tcx:a", "tc:1 first" },
		"1 f x a",
	}, {
		"a position's tier replaces an option's",
		{ "tcx:a", "bpf:m mandatory last", "bpf:n mandatory first", "bpf:o observer" },
		"o n a m",
	}, {
		"before goes ahead of the first match",
		{ "tcx:a", "tc:1", "tc:2", "bpf:x before tc" },
		"a x 1 2",
	}, {
		"after goes behind the last match",
		{ "tcx:a after tc", "tc:1", "tc:2", "nft:f" },
		"1 2 a f",
	}, {
		"a pattern picks among a kind",
		{ "tcx:a", "tc:1/u32", "tc:2/u32", "nft:f before tc:2/*" },
		"a 1/u32 f 2/u32",
	}, {
		"a move follows its anchor across tiers",
		{ "tcx:a", "tc:1/u32", "tc:2/u32 first", "nft:f before tc:2/*" },
		"f 2/u32 a 1/u32",
	}, {
		"with no match an entry stays in its tier",
		{ "tcx:a", "bpf:m mandatory after nft", "bpf:x before tc" },
		"m a x",
	}, {
		"entries moved together keep their order",
		{ "tcx:a", "tc:1", "bpf:x after tcx", "bpf:y after tcx", "nft:f after tcx" },
		"a f x y 1",
	}, {
		"entries moved together do not match their own selector",
		{ "bpf:x", "bpf:y before bpf", "bpf:z before bpf" },
		"y z x",
	}, {
		"a move waits for the move of its anchor",
		{ "tcx:a", "bpf:x before bpf:y", "bpf:y before bpf:z", "bpf:z before tcx" },
		"x y z a",
	}, {
		"the newest position in a cycle is suspended",
		{ "bpf:x after bpf:y", "bpf:y after bpf:x" },
		"y! x", "Positions form a cycle: bpf:y -> bpf:x -> bpf:y",
	}, {
		"a cycle is found across kinds, and entries outside it still move",
		{ "bpf:x before tcx", "tcx:a after nft", "nft:f after tc", "tc:1 after tcx" },
		"1! f x a", "Positions form a cycle: tc:1 -> tcx:a -> nft:f -> tc:1",
	}, {
		"each of two cycles loses one position",
		{ "bpf:a after bpf:b", "bpf:b after bpf:a", "bpf:c after bpf:d",
		  "bpf:d after bpf:c" },
		"b! a d! c", "Positions form a cycle: bpf:d -> bpf:c -> bpf:d",
	}, {
		"a guest does not get ahead of the host",
		{ "tcx:a", "tc:1 guest", "bpf:x guest mandatory", "bpf:y guest before tcx" },
		"a x 1 y",
	}, {
		"a guest's entries keep their default places among the host's",
		{ "tc:1 guest last", "nft:f", "bpf:x guest first", "bpf:m mandatory" },
		"m 1 f x",
	}, {
		"the host can refer to a guest's entries",
		{ "tc:1 guest", "tc:2 guest", "bpf:x before tc:2" },
		"1 x 2",
	},
};

KUNIT_ARRAY_PARAM_DESC(order, order_cases, name);

static struct hookchain_selector parse_selector(struct kunit *test, char *text)
{
	int kind = match_string(hookchain_kind_names, HOOKCHAIN_KIND_MODULE + 1,
				strsep(&text, ":"));

	KUNIT_ASSERT_GE(test, kind, 0);

	return (struct hookchain_selector){ kind, text };
}

static void parse_word(struct kunit *test, struct hookchain_terms *terms, char **text)
{
	static const char * const positions[] = { "first", "last", "before", "after" };
	const char *word = strsep(text, " ");
	int where = match_string(positions, ARRAY_SIZE(positions), word);

	if (where >= 0) {
		terms->position.where = HOOKCHAIN_WHERE_FIRST + where;
		if (hookchain_position_is_relative(&terms->position))
			terms->position.anchor = parse_selector(test, strsep(text, " "));
	} else if (!strcmp(word, "guest")) {
		terms->level = 1;
	} else if (!strcmp(word, "observer")) {
		terms->flags |= HOOKCHAIN_FLAG_OBSERVER;
	} else {
		KUNIT_ASSERT_STREQ(test, word, "mandatory");
		terms->flags |= HOOKCHAIN_FLAG_MANDATORY;
	}
}

static void parse_seat(struct kunit *test, struct hookchain_seat *seat, const char *entry, u64 seq)
{
	char *text = kunit_kzalloc(test, strlen(entry) + 1, GFP_KERNEL);
	struct hookchain_selector self;

	KUNIT_ASSERT_NOT_NULL(test, text);
	memcpy(text, entry, strlen(entry));

	self = parse_selector(test, strsep(&text, " "));
	seat->kind = self.kind;
	seat->name = self.glob;
	seat->terms.position.seq = seq;
	while (text)
		parse_word(test, &seat->terms, &text);
}

static void order_is_as_written(struct kunit *test)
{
	struct hookchain_seat *seat, *seats = kunit_kcalloc(test, MAX_SEATS, sizeof(*seat),
							    GFP_KERNEL);
	const struct order_case *param = test->param_value;
	struct hookchain_cycle cycle;
	unsigned int count, len = 0;
	struct list_head order;
	char text[64];

	KUNIT_ASSERT_NOT_NULL(test, seats);
	for (count = 0; count < MAX_SEATS && param->entries[count]; count++)
		parse_seat(test, &seats[count], param->entries[count], count + 1);

	hookchain_order(param->point, seats, count, &order, &cycle);

	list_for_each_entry(seat, &order, node)
		len += scnprintf(text + len, sizeof(text) - len, "%s%s%s", len ? " " : "",
				 seat->name, seat->suspended ? "!" : "");
	KUNIT_EXPECT_STREQ(test, text, param->order);
	KUNIT_EXPECT_STREQ(test, cycle.seq ? cycle.text : "", param->cycle ?: "");
}

/* Each entry is to come after the next, so every move waits for all the rest. */
static void long_chain_is_reversed(struct kunit *test)
{
	const unsigned int count = 1000;
	struct hookchain_seat *seat, *seats = kunit_kcalloc(test, count, sizeof(*seat), GFP_KERNEL);
	struct hookchain_cycle cycle;
	struct list_head order;
	char entry[32];
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, seats);
	for (i = 0; i < count; i++) {
		snprintf(entry, sizeof(entry), "bpf:%u after bpf:%u", i, i + 1);
		parse_seat(test, &seats[i], entry, i + 1);
	}

	hookchain_order(HOOKCHAIN_POINT_INGRESS, seats, count, &order, &cycle);

	KUNIT_EXPECT_EQ(test, cycle.seq, 0);
	list_for_each_entry(seat, &order, node)
		KUNIT_ASSERT_PTR_EQ(test, seat, &seats[--i]);
	KUNIT_EXPECT_EQ(test, i, 0);
}

static struct kunit_case order_tests[] = {
	KUNIT_CASE_PARAM(order_is_as_written, order_gen_params),
	KUNIT_CASE(long_chain_is_reversed),
	{}
};

static struct kunit_suite order_suite = {
	.name = "hookchain_order",
	.test_cases = order_tests,
};

kunit_test_suite(order_suite);

MODULE_DESCRIPTION("KUnit tests for the order of hookchain's entries");
MODULE_IMPORT_NS(EXPORTED_FOR_KUNIT_TESTING);
MODULE_LICENSE("GPL");
