// SPDX-License-Identifier: GPL-2.0
/*
 * Read some owners' lines as they were given. A dump will not do: it has entries in
 * the order that they run, with placements merged into their terms. A dry run of
 * "flush owner" reports just the lines that are ours to change, oldest first, at one
 * instant, and, as the placements go too, each with its own terms.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "policy.h"

/* An owner's lines are wanted, or only its placements are in the way. */
static char wanted, in_the_way;

struct reading {
	const struct owners *owners;
	struct policy policy;
	/* These come first in the policy. The map is of their keys. */
	size_t standing;
	void *standing_keys;
};

static bool add_flush(struct owners *owners, const char *name, void *why)
{
	void **slot = map_slot(&owners->set, format("%s", name));

	if (*slot)
		return false;
	*slot = why;
	owners->flushes = owners->flushes ?: allocated(hc_txn_new());
	add_op(owners->flushes,
	       &(struct hc_op) { .action = HOOKCHAIN_ACTION_FLUSH, .owner = name });
	return true;
}

/* Only before the first snapshot. Returns false if @name is there already. */
bool owners_add(struct owners *owners, const char *name)
{
	return add_flush(owners, name, &wanted);
}

bool owners_have(const struct owners *owners, const char *name)
{
	return map_get(&owners->set, format("%s", name)) == &wanted;
}

void owners_free(struct owners *owners)
{
	map_free(&owners->set);
	hc_txn_free(owners->flushes);
}

/* Returns whether the flush has grown. */
static bool flush_placements_too(struct owners *owners, const struct hc_pipeline *pipeline)
{
	bool grown = false;

	for (const struct hc_placement *p = pipeline->placements; p; p = p->next)
		if (p->selector.kind == HOOKCHAIN_KIND_BPF)
			grown |= add_flush(owners, p->terms->owner, &in_the_way);
	return grown;
}

static struct hc_list *try_flush(struct owners *owners)
{
	struct hc_list *report = NULL;
	bool again = owners->flushes;

	while (again) {
		hc_list_free(report);
		if (hc_dry_run(connection(), owners->flushes, 0, &report))
			fail(REFUSED, "%s", hc_error(connection()));

		again = false;
		for (const struct hc_pipeline *p = hc_list_first(report); p; p = p->next)
			again |= flush_placements_too(owners, p);
	}
	return report;
}

static bool reads(struct reading *r, struct line *line, const struct hc_pipeline *pipeline,
		  const struct hc_change *change)
{
	if (change->event != HOOKCHAIN_EVENT_REMOVE ||
	    !line_of(line, pipeline, change->entry, change->placement))
		return false;
	line->index = change->index + 1;
	return owners_have(r->owners, line->change.op.owner);
}

static void add_standing(struct reading *r, const struct hc_pipeline *group)
{
	struct line line;

	for (const struct hc_change *c = group->changes; c; c = c->next) {
		if (!reads(r, &line, group, c))
			continue;
		line.follows = line.index;
		policy_add(&r->policy, &line);
		map_put(&r->standing_keys, line_key(&line.change), c);
		r->standing++;
	}
}

/* The index of the standing line that put @copy on its device, or 0. */
static uint32_t find_standing(const struct reading *r, struct change copy, const char *given_for)
{
	const struct hc_change *exact;

	copy.op.ifindex = 0;
	copy.op.dev = given_for ?: copy.op.dev;
	exact = map_get(&r->standing_keys, line_key(&copy));
	if (exact || is_placement(&copy))
		return exact ? exact->index + 1 : 0;

	for (size_t i = 0; i < r->standing; i++) {
		const struct hc_op *op = &r->policy.lines[i].change.op;

		if (op->name && op->point == copy.op.point && !strcmp(op->name, copy.op.name) &&
		    !fnmatch(op->dev, copy.op.dev, 0))
			return r->policy.lines[i].index;
	}
	return 0;
}

/* Only the placements of a more privileged user namespace outlast the flush. */
static bool is_overridden(const struct hc_pipeline *pipeline, const char *name)
{
	for (const struct hc_placement *p = pipeline->placements; name && p; p = p->next)
		if (p->selector.kind == HOOKCHAIN_KIND_BPF &&
		    !fnmatch(p->selector.glob ?: "*", name, 0))
			return true;
	return false;
}

static void add_bound(struct reading *r, const struct hc_pipeline *pipeline)
{
	/* Attachments are in order among themselves, and so are placements. */
	uint32_t follows[2] = {};
	struct line line;

	for (const struct hc_change *c = pipeline->changes; c; c = c->next) {
		uint32_t *last = &follows[!!c->placement], standing = 0;
		bool derived, overridden;

		if (!reads(r, &line, pipeline, c))
			continue;
		derived = line.change.op.flags & HOOKCHAIN_FLAG_STANDING;
		overridden = is_overridden(pipeline, line.change.op.name);
		if (derived || overridden)
			standing = find_standing(r, line.change,
						 c->placement ? c->placement->dev : NULL);
		*last = standing > *last ? standing : *last;
		if (derived || standing)
			continue;
		if (overridden)
			line.obstacle = "a more privileged user namespace has overridden its terms";
		line.follows = *last;
		policy_add(&r->policy, &line);
	}
}

static int compare_numbers(uint32_t a, uint32_t b)
{
	return (a > b) - (a < b);
}

/* By name where the order does not matter, so that one policy always makes the same file. */
static int compare(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	const struct hc_op *x = &a->change.op, *y = &b->change.op;

	return compare_numbers(a->follows, b->follows) ?:
	       compare_numbers(!!x->ifindex, !!y->ifindex) ?:
	       strverscmp(x->dev, y->dev) ?:
	       compare_numbers(x->point, y->point) ?:
	       compare_numbers(is_placement(&a->change), is_placement(&b->change)) ?:
	       compare_numbers(a->index, b->index);
}

struct policy snapshot(struct owners *owners)
{
	struct reading r = { .owners = owners, .policy.report = try_flush(owners) };
	const struct hc_pipeline *first = hc_list_first(r.policy.report);

	for (const struct hc_pipeline *p = first; p; p = p->next)
		if (!p->ifindex)
			add_standing(&r, p);
	for (const struct hc_pipeline *p = first; p; p = p->next)
		if (p->ifindex)
			add_bound(&r, p);
	if (r.policy.count)
		qsort(r.policy.lines, r.policy.count, sizeof(*r.policy.lines), compare);
	map_free(&r.standing_keys);
	return r.policy;
}

static void visit_list(struct hc_list *list, void (*visit)(const struct line *line, void *data),
		       void *data)
{
	struct line line;

	for (const struct hc_pipeline *p = hc_list_first(list); p; p = p->next) {
		for (const struct hc_entry *entry = p->entries; entry; entry = entry->next)
			if (line_of(&line, p, entry, NULL))
				visit(&line, data);
		for (const struct hc_placement *place = p->placements; place; place = place->next)
			if (line_of(&line, p, NULL, place))
				visit(&line, data);
	}
	hc_list_free(list);
}

/* Everybody's lines, as a dump has them: enough to learn who owns what. */
void visit_lines(void (*visit)(const struct line *line, void *data), void *data)
{
	visit_list(get_standing(), visit, data);
	visit_list(get_pipelines((struct scope) { NULL, HC_ANY_POINT }, 0), visit, data);
}
