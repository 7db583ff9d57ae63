// SPDX-License-Identifier: GPL-2.0
/*
 * Work out the changes that turn one policy into another. A line stays if it can, and
 * so keeps its id, its counters and its age among other owners' lines. But a new line
 * is always the newest, so those that are to follow it are removed and added again.
 */
#include <fnmatch.h>
#include <stdint.h>
#include <string.h>

#include "policy.h"

#define NEWEST	SIZE_MAX

/* The attachments, or the placements, of one point and one name or pattern. */
struct lane {
	const char *dev;
	/* The age of its last line so far: where it is in the old policy, from 1, or NEWEST. */
	size_t last;
	struct lane *next_pattern;
};

/* All the lanes of attachments, or of placements, at one point. */
struct road {
	void *lanes;
	struct lane *patterns;
	size_t last;
};

struct plan {
	const struct policy *have;
	void *by_key;
	struct road roads[HOOKCHAIN_POINT_EARLY + 1][2];
};

static bool texts_are_equal(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

/* With the kernel's defaults filled in. */
static struct hc_op settled(const struct change *change)
{
	struct hc_op op = change->op;

	if (change->program.form == PROGRAM_FILTER && !(op.flags & HOOKCHAIN_FLAG_OPTIONAL))
		op.flags |= HOOKCHAIN_FLAG_MANDATORY;
	if (op.bypass.kinds && !op.bypass.scope)
		op.bypass.scope = HOOKCHAIN_SCOPE_HERE |
				  (op.point == HOOKCHAIN_POINT_XMIT ? 0 : HOOKCHAIN_SCOPE_EGRESS);
	op.flags &= ~HOOKCHAIN_FLAG_STANDING;
	return op;
}

/* For lines with one key. */
bool read_the_same(const struct change *one, const struct change *other)
{
	const struct hc_op a = settled(one), b = settled(other);

	return a.flags == b.flags && a.where == b.where && a.anchor.kind == b.anchor.kind &&
	       texts_are_equal(a.anchor.glob, b.anchor.glob) && a.given == b.given &&
	       a.on_ok_skip == b.on_ok_skip && !memcmp(&a.bypass, &b.bypass, sizeof(a.bypass)) &&
	       !strcmp(a.owner, b.owner) && texts_are_equal(a.origin, b.origin);
}

/* A program from a file is never the same: it may have been rebuilt. */
bool lines_are_equal(const struct line *have, const struct line *want)
{
	return read_the_same(&have->change, &want->change) && have->prog_id == want->prog_id &&
	       !program_is_file(&want->change.program);
}

static bool has_options(const struct hc_op *op)
{
	return op->flags || op->given || op->bypass.kinds;
}

/* "replace" keeps the old position if it is given none, and likewise the options. */
static bool can_replace(const struct line *have, const struct line *want)
{
	const struct hc_op a = settled(&have->change), b = settled(&want->change);

	return !is_placement(&want->change) && !strcmp(a.owner, b.owner) &&
	       (b.where || !a.where) && (has_options(&b) || !has_options(&a));
}

static bool is_wide(const struct hc_op *op)
{
	return !op->ifindex && is_pattern(op->dev);
}

static struct lane *lane_of(struct road *road, const struct hc_op *op)
{
	void **slot = map_slot(&road->lanes, format("%d %s", is_wide(op), op->dev));
	struct lane *lane = *slot;

	if (lane)
		return lane;
	lane = scratch(sizeof(*lane));
	lane->dev = op->dev;
	if (is_wide(op)) {
		lane->next_pattern = road->patterns;
		road->patterns = lane;
	}
	*slot = lane;
	return lane;
}

/* Whether a line of that age is newer than all so far that could share a pipeline with it. */
static bool is_in_order(const struct road *road, const struct lane *lane, bool wide, size_t age)
{
	if (wide)
		return age > road->last;
	for (const struct lane *other = road->patterns; other; other = other->next_pattern)
		if (age <= other->last && !fnmatch(other->dev, lane->dev, 0))
			return false;
	return age > lane->last;
}

/* The old line that stays as @want, perhaps with a new program or terms; or NULL. */
static const struct line *match(struct plan *plan, const struct line *want)
{
	const struct line *have = map_get(&plan->by_key, line_key(&want->change));
	const struct hc_op *op = &want->change.op;
	struct road *road = &plan->roads[op->point][is_placement(&want->change)];
	struct lane *lane = lane_of(road, op);
	size_t age = have ? have - plan->have->lines + 1 : 0;
	bool stays = have && (lines_are_equal(have, want) || can_replace(have, want)) &&
		     is_in_order(road, lane, is_wide(op), age);

	lane->last = stays ? age : NEWEST;
	road->last = lane->last > road->last ? lane->last : road->last;
	return stays ? have : NULL;
}

static void add_removal(struct transaction *txn, const struct change *change)
{
	const struct hc_op *op = &change->op;

	transaction_add(txn)->op = (struct hc_op) {
		.action = is_placement(change) ? HOOKCHAIN_ACTION_UNPLACE : HOOKCHAIN_ACTION_DETACH,
		.dev = op->dev,
		.ifindex = op->ifindex,
		.point = op->point,
		.name = op->name,
		.selector = op->selector,
		.owner = op->owner,
		.flags = op->ifindex ? 0 : HOOKCHAIN_FLAG_STANDING,
	};
}

static void add_addition(struct transaction *txn, const struct line *want, const struct line *old)
{
	struct change *change;

	if (old && lines_are_equal(old, want))
		return;
	change = transaction_add(txn);
	*change = want->change;
	if (!old)
		return;
	change->op.action = HOOKCHAIN_ACTION_REPLACE;
	change->op.name = old->change.op.name;
}

/* Append the changes to @txn. The programs of @want have been prepared. */
void reconcile(const struct policy *have, const struct policy *want, bool may_keep,
	       struct transaction *txn)
{
	const struct line **matches = scratch(want->count * sizeof(void *));
	bool *stays = scratch(have->count);
	struct plan plan = { .have = have };

	for (size_t i = 0; may_keep && i < have->count; i++)
		map_put(&plan.by_key, line_key(&have->lines[i].change), &have->lines[i]);
	for (size_t i = 0; i < want->count; i++) {
		matches[i] = match(&plan, &want->lines[i]);
		if (matches[i])
			stays[matches[i] - have->lines] = true;
	}

	for (size_t i = 0; i < have->count; i++)
		if (!stays[i])
			add_removal(txn, &have->lines[i].change);
	for (size_t i = 0; i < want->count; i++)
		add_addition(txn, &want->lines[i], matches[i]);

	map_free(&plan.by_key);
	for (size_t point = 0; point < ARRAY_SIZE(plan.roads); point++) {
		map_free(&plan.roads[point][0].lanes);
		map_free(&plan.roads[point][1].lanes);
	}
}
