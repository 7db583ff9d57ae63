// SPDX-License-Identifier: GPL-2.0
/* Order entries: by kind, then by tier, then by before and after.
 *
 * Entries with the same before or after are one move, led by the first of them.
 * A move waits for the moves of the entries that it refers to.
 *
 * The most privileged terms are applied first. Less privileged ones only
 * rearrange the entries that lie between two more privileged entries.
 */

#include <kunit/visibility.h>
#include <linux/glob.h>
#include <linux/list_sort.h>
#include <linux/sched.h>

#include "order.h"

enum { TIER_MANDATORY, TIER_OBSERVER, TIER_FIRST, TIER_REST, TIER_LAST };
enum { MOVE_NEW, MOVE_WAITING, MOVE_DONE };

struct hookchain_ordering {
	struct hookchain_seat *seats;
	struct hookchain_seat *end;
	struct hookchain_cycle *cycle;
};

const char * const hookchain_kind_names[] = {
	[HOOKCHAIN_KIND_TCX]	= "tcx",
	[HOOKCHAIN_KIND_TC]	= "tc",
	[HOOKCHAIN_KIND_NFT]	= "nft",
	[HOOKCHAIN_KIND_BPF]	= "bpf",
	[HOOKCHAIN_KIND_MODULE]	= "module",
};
EXPORT_SYMBOL_IF_KUNIT(hookchain_kind_names);

bool hookchain_selector_matches(const struct hookchain_selector *selector,
				enum hookchain_kind kind, const char *name)
{
	return selector->kind == kind && (!selector->glob || glob_match(selector->glob, name));
}

bool hookchain_selector_equal(const struct hookchain_selector *a,
			      const struct hookchain_selector *b)
{
	return a->kind == b->kind && !strcmp(a->glob ?: "*", b->glob ?: "*");
}

static const struct hookchain_seat *hookchain_seat_of(const struct list_head *node)
{
	return list_entry(node, struct hookchain_seat, node);
}

static int hookchain_kind_rank(enum hookchain_point_id point, enum hookchain_kind kind)
{
	if (kind == HOOKCHAIN_KIND_NFT && point == HOOKCHAIN_POINT_EGRESS)
		return -1;

	return kind == HOOKCHAIN_KIND_MODULE ? HOOKCHAIN_KIND_BPF : kind;
}

static int hookchain_compare_kinds(void *priv, const struct list_head *a, const struct list_head *b)
{
	const enum hookchain_point_id *point = priv;

	return hookchain_kind_rank(*point, hookchain_seat_of(a)->kind) >
	       hookchain_kind_rank(*point, hookchain_seat_of(b)->kind);
}

static int hookchain_tier(const struct hookchain_terms *terms, int level)
{
	if (terms->level != level)
		return TIER_REST;
	if (terms->position.where == HOOKCHAIN_WHERE_FIRST)
		return TIER_FIRST;
	if (terms->position.where == HOOKCHAIN_WHERE_LAST)
		return TIER_LAST;
	if (terms->flags & HOOKCHAIN_FLAG_MANDATORY)
		return TIER_MANDATORY;

	return terms->flags & HOOKCHAIN_FLAG_OBSERVER ? TIER_OBSERVER : TIER_REST;
}

static int hookchain_compare_tiers(void *priv, const struct list_head *a, const struct list_head *b)
{
	const int *level = priv;

	return hookchain_tier(&hookchain_seat_of(a)->terms, *level) >
	       hookchain_tier(&hookchain_seat_of(b)->terms, *level);
}

/* Most lists are in order already. */
static __always_inline void hookchain_sort(void *priv, struct list_head *list, list_cmp_func_t cmp)
{
	struct list_head *node;

	list_for_each(node, list) {
		if (!list_is_last(node, list) && cmp(priv, node, node->next)) {
			list_sort(priv, list, cmp);
			return;
		}
	}
}

/* Make @seat part of the move of an earlier seat in @list, or the leader of a new one. */
static void hookchain_move_join(struct list_head *list, struct hookchain_seat *seat)
{
	const struct hookchain_position *position = &seat->terms.position;
	struct hookchain_seat *leader;

	seat->move.leader = seat;
	list_for_each_entry(leader, list, node)
		if (leader->move.leader == leader &&
		    leader->terms.position.where == position->where &&
		    hookchain_selector_equal(&leader->terms.position.anchor, &position->anchor))
			break;

	seat->move.leader = leader;
	leader->move.seq = max(leader->move.seq, position->seq);
}

static bool hookchain_move_refers_to(const struct hookchain_seat *leader,
				     const struct hookchain_seat *seat)
{
	return seat->move.leader != leader &&
	       hookchain_selector_matches(&leader->terms.position.anchor, seat->kind, seat->name);
}

static void hookchain_move_apply(struct list_head *list, struct hookchain_seat *leader)
{
	bool before = leader->terms.position.where == HOOKCHAIN_WHERE_BEFORE;
	struct hookchain_seat *seat, *next, *anchor = NULL;
	LIST_HEAD(moved);

	list_for_each_entry(seat, list, node)
		if (!(before && anchor) && hookchain_move_refers_to(leader, seat))
			anchor = seat;
	if (!anchor)
		return;

	list_for_each_entry_safe(seat, next, list, node)
		if (seat->move.leader == leader)
			list_move_tail(&seat->node, &moved);

	if (before)
		list_splice_tail(&moved, &anchor->node);
	else
		list_splice(&moved, &anchor->node);
}

/* The leader of a move that @leader's has to wait for. The cursor stays on its seat. */
static struct hookchain_seat *hookchain_move_awaits(const struct hookchain_ordering *ordering,
						    struct hookchain_seat *leader)
{
	struct hookchain_seat *seat;

	for (seat = leader->move.cursor; seat < ordering->end; seat++) {
		leader->move.cursor = seat;
		if (seat->move.leader && seat->move.leader->move.state != MOVE_DONE &&
		    hookchain_move_refers_to(leader, seat))
			return seat->move.leader;
	}

	return NULL;
}

static void hookchain_cycle_describe(struct hookchain_cycle *cycle,
				     const struct hookchain_seat *newest)
{
	const struct hookchain_seat *seat = newest;
	size_t len;

	if (newest->move.seq < cycle->seq)
		return;

	cycle->seq = newest->move.seq;
	len = scnprintf(cycle->text, sizeof(cycle->text), "Positions form a cycle: %s:%s",
			hookchain_kind_names[seat->kind], seat->name);
	do {
		seat = seat->move.leader->move.cursor;
		len += scnprintf(cycle->text + len, sizeof(cycle->text) - len, " -> %s:%s",
				 hookchain_kind_names[seat->kind], seat->name);
	} while (seat->move.leader != newest);
}

/* @last waits for @first, which called it. Returns the move to go on with. */
static struct hookchain_seat *hookchain_cycle_break(const struct hookchain_ordering *ordering,
						    struct hookchain_seat *first,
						    struct hookchain_seat *last)
{
	struct hookchain_seat *seat, *newest = first;

	for (seat = last; seat != first; seat = seat->move.caller)
		/* NOLINTNEXTLINE(*NullDereference): a move that waits is among the callers. */
		if (seat->move.seq > newest->move.seq)
			newest = seat;
	hookchain_cycle_describe(ordering->cycle, newest);

	for (seat = last; seat != newest; seat = seat->move.caller)
		seat->move.state = MOVE_NEW;
	newest->move.state = MOVE_DONE;

	for (seat = ordering->seats; seat < ordering->end; seat++)
		seat->suspended |= seat->move.leader == newest;

	return newest->move.caller;
}

static struct hookchain_seat *hookchain_move_call(const struct hookchain_ordering *ordering,
						  struct hookchain_seat *leader,
						  struct hookchain_seat *caller)
{
	leader->move.state = MOVE_WAITING;
	leader->move.caller = caller;

	/* After a cycle it goes on where it was: what it has passed is done for good. */
	leader->move.cursor = leader->move.cursor ?: ordering->seats;

	return leader;
}

/* Apply a move after those that it waits for: depth first, without recursion. */
static void hookchain_move_resolve(const struct hookchain_ordering *ordering,
				   struct list_head *list, struct hookchain_seat *leader)
{
	struct hookchain_seat *awaited;

	hookchain_move_call(ordering, leader, NULL);
	while (leader) {
		awaited = hookchain_move_awaits(ordering, leader);
		if (!awaited) {
			hookchain_move_apply(list, leader);
			leader->move.state = MOVE_DONE;
			leader = leader->move.caller;
		} else if (awaited->move.state == MOVE_NEW) {
			leader = hookchain_move_call(ordering, awaited, leader);
		} else {
			leader = hookchain_cycle_break(ordering, awaited, leader);
		}
		cond_resched();
	}
}

static void hookchain_order_moves(const struct hookchain_ordering *ordering,
				  struct list_head *list, int level)
{
	struct hookchain_seat *seat;
	bool any = false;

	list_for_each_entry(seat, list, node) {
		if (seat->terms.level == level &&
		    hookchain_position_is_relative(&seat->terms.position)) {
			hookchain_move_join(list, seat);
			any = true;
		}
	}

	for (seat = ordering->seats; any && seat < ordering->end; seat++)
		if (seat->move.leader == seat && seat->move.state == MOVE_NEW)
			hookchain_move_resolve(ordering, list, seat);
}

/* Recurses once for each level of user namespace, of which there are at most 33. */
static void hookchain_order_level(const struct hookchain_ordering *ordering, struct list_head *list)
{
	struct hookchain_seat *seat, *next;
	int level = INT_MAX;
	LIST_HEAD(between);

	list_for_each_entry(seat, list, node)
		level = min(level, seat->terms.level);

	hookchain_sort(&level, list, hookchain_compare_tiers);
	hookchain_order_moves(ordering, list, level);

	list_for_each_entry_safe(seat, next, list, node) {
		if (seat->terms.level == level)
			continue;

		list_move_tail(&seat->node, &between);
		if (list_entry_is_head(next, list, node) || next->terms.level == level) {
			hookchain_order_level(ordering, &between);
			list_splice_tail_init(&between, &next->node);
		}
	}
}

/**
 * hookchain_order - put entries in the order that they run
 * @point: where they run
 * @seats: the entries, those of each kind in that kind's own order, with their
 *	results and private parts zeroed
 * @count: how many
 * @order: set to a list of them
 * @cycle: its seq is set to 0 if no position was suspended
 */
void hookchain_order(enum hookchain_point_id point, struct hookchain_seat *seats,
		     unsigned int count, struct list_head *order, struct hookchain_cycle *cycle)
{
	const struct hookchain_ordering ordering = { seats, seats + count, cycle };
	unsigned int i;

	cycle->seq = 0;
	INIT_LIST_HEAD(order);
	for (i = 0; i < count; i++)
		list_add_tail(&seats[i].node, order);

	hookchain_sort(&point, order, hookchain_compare_kinds);
	hookchain_order_level(&ordering, order);
}
EXPORT_SYMBOL_IF_KUNIT(hookchain_order);
