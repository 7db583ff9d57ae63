// SPDX-License-Identifier: GPL-2.0
/* Derive a point's tc entries from its block's filters.
 *
 * A filter is an entry, except in a long series that no selector tells apart.
 * That is one entry, a span, which walks the block's own list. Filters join and
 * leave a span without a new pipeline. It goes by its first filter's name.
 */

#include "tc.h"

static void hookchain_tc_load(const struct hookchain_entry *entry, struct hookchain_slot *slot)
{
	slot->tc.qdisc = &entry->tc.binding->hot;
	if (entry->tc.is_span) {
		slot->op = HOOKCHAIN_OP_TC_SPAN;
		slot->tc.span = &entry->tc.span;
	} else {
		slot->op = HOOKCHAIN_OP_TC;
		slot->tc.tp = entry->tc.first->tp;
	}
}

static const struct bpf_prog *hookchain_tc_prog(const struct hookchain_entry *entry)
{
	return entry->tc.is_span ? NULL : entry->tc.first->program.prog;
}

/* A trace asks from the packet path, so this reads what packets do. */
static bool hookchain_tc_label(const struct hookchain_entry *entry, char *buffer, size_t size)
{
	const struct hookchain_tc_span *span = &entry->tc.span;
	const struct tcf_proto *first;

	if (!entry->tc.is_span)
		return false;

	first = rcu_dereference_check(span->first, lockdep_is_held(&hookchain_mutex));
	snprintf(buffer, size, "%u-%u", first->prio >> 16, READ_ONCE(span->last_prio) >> 16);

	return true;
}

static bool hookchain_tc_runs_as_code(const struct hookchain_entry *entry)
{
	const struct hookchain_point *point = entry->tc.binding->point;
	const struct hookchain_pipeline *pipeline = point->pipeline;
	unsigned int i;

	/* A pipeline that is about to be published has no code yet. */
	if (point->change.need != HOOKCHAIN_NEED_NOTHING || !pipeline || !pipeline->code ||
	    hookchain_dev_mode(point->dev, point->id, pipeline) != HOOKCHAIN_MODE_JIT)
		return false;

	/* From an entry that watches the mark on, the C loop takes over. */
	for (i = 0; pipeline->layout->sets_flags && i < pipeline->len; i++) {
		if (pipeline->slots[i].bypass.mask && !pipeline->slots[i].off)
			return false;
		if (pipeline->layout->rows[i].entry == entry)
			break;
	}

	return true;
}

/* A span counts as a lookup if any of its filters has a screen. */
static enum hookchain_engine hookchain_tc_engine(const struct hookchain_entry *entry)
{
	const struct hookchain_tc_filter *filter = entry->tc.first;
	unsigned int left;
	u32 classid;

	if (!hookchain_tc_runs_as_code(entry))
		return HOOKCHAIN_ENGINE_STOCK;
	if (hookchain_tc_direct_prog(entry, &classid) ||
	    (!entry->tc.is_span && filter->only.action))
		return HOOKCHAIN_ENGINE_NATIVE;

	/* News does not say: each change would walk the span once for each device. */
	if (entry->tc.is_span && entry->link.event != HOOKCHAIN_NO_EVENT)
		return 0;

	for (left = entry->tc.count; left; left--, filter = list_next_entry(filter, node))
		if (hookchain_tc_screen_works(&filter->screen))
			return HOOKCHAIN_ENGINE_LOOKUP;

	return HOOKCHAIN_ENGINE_STOCK;
}

const struct hookchain_kind_ops hookchain_tc_ops = {
	.ok_skips	= BIT(HOOKCHAIN_KIND_TC),
	.skipped_on	= BIT(HOOKCHAIN_PATH_QDISC_BYPASS) | BIT(HOOKCHAIN_PATH_XSK) |
			  BIT(HOOKCHAIN_PATH_IFB),
	.load		= hookchain_tc_load,
	.prog		= hookchain_tc_prog,
	.label		= hookchain_tc_label,
	.engine		= hookchain_tc_engine,
};

/* The program that generated code can call in place of the entry's classifier. */
const struct bpf_prog *hookchain_tc_direct_prog(const struct hookchain_entry *entry, u32 *classid)
{
	const struct hookchain_tc_program *program = &entry->tc.first->program;

	*classid = program->classid;

	return program->direct ? hookchain_tc_prog(entry) : NULL;
}

struct hookchain_entry *hookchain_tc_entry_at(const struct hookchain_tc_binding *binding, u32 prio)
{
	struct hookchain_entry *entry;

	hookchain_for_each(entry, &binding->point->entries)
		if (hookchain_tc_entry_is_of(entry, binding) &&
		    hookchain_tc_first_prio(entry) <= prio && prio <= entry->tc.span.last_prio)
			return entry;

	return NULL;
}

static bool hookchain_tc_alike(const struct hookchain_line *lines, int level, const char *name,
			       const struct hookchain_tc_filter *filter)
{
	return filter->level == level &&
	       !hookchain_terms_tell_apart(lines, HOOKCHAIN_KIND_TC, name, filter->program.name);
}

/* The span that a new or renamed filter is in or next to, if it fits in. */
struct hookchain_entry *hookchain_tc_absorber(const struct hookchain_tc_binding *binding,
					      const struct hookchain_tc_filter *filter)
{
	const struct list_head *filters = &binding->block->filters;
	u32 low = filter->tp->prio, high = low;
	struct hookchain_entry *entry;

	/* A filter that already has an entry can only stay in it. */
	if (!hookchain_tc_entry_at(binding, low)) {
		if (!list_is_first(&filter->node, filters))
			low = list_prev_entry(filter, node)->tp->prio;
		if (!list_is_last(&filter->node, filters))
			high = list_next_entry(filter, node)->tp->prio;
	}

	hookchain_for_each(entry, &binding->point->entries)
		if (hookchain_tc_entry_is_of(entry, binding) && entry->tc.is_span &&
		    hookchain_tc_first_prio(entry) <= high && low <= entry->tc.span.last_prio &&
		    hookchain_tc_alike(hookchain_terms_mentions(binding->point, HOOKCHAIN_KIND_TC),
				       entry->level, entry->name, filter))
			return entry;

	return NULL;
}

static void hookchain_tc_set_first(struct hookchain_entry *entry, struct hookchain_tc_filter *first)
{
	entry->tc.first = first;
	entry->tc.version = first->program.version;
	rcu_assign_pointer(entry->tc.span.first, first->tp);
	strscpy(entry->name, first->program.name, HOOKCHAIN_TC_NAME_SIZE);
}

/* @entry has changed in place. A shared block does that to each of its devices, and only a
 * placement can make it matter to packets, so the others stay out of the change.
 */
void hookchain_tc_update(struct hookchain_change *change, struct hookchain_entry *entry)
{
	struct hookchain_point *point = entry->tc.binding->point;

	if (list_empty(&point->placements))
		hookchain_entry_announce(point, entry);
	else
		hookchain_entry_update(change, point, entry, HOOKCHAIN_NEED_NOTHING);
}

/* This cannot be undone, so it comes after the change is prepared. */
void hookchain_tc_absorb(struct hookchain_change *change, struct hookchain_entry *entry,
			 struct hookchain_tc_filter *filter, bool is_new)
{
	u32 prio = filter->tp->prio;

	if (prio <= hookchain_tc_first_prio(entry))
		hookchain_tc_set_first(entry, filter);
	if (prio > entry->tc.span.last_prio)
		WRITE_ONCE(entry->tc.span.last_prio, prio);
	entry->tc.count += is_new;

	hookchain_tc_update(change, entry);
}

/* Take a filter that is still in the block's list out of its entry. */
void hookchain_tc_expel(struct hookchain_change *change, struct hookchain_entry *entry,
			struct hookchain_tc_filter *filter)
{
	struct hookchain_point *point = entry->tc.binding->point;

	if (entry->tc.count == 1) {
		hookchain_entry_remove(change, point, entry);
		return;
	}

	if (filter == entry->tc.first)
		hookchain_tc_set_first(entry, list_next_entry(filter, node));
	else if (filter->tp->prio == entry->tc.span.last_prio)
		WRITE_ONCE(entry->tc.span.last_prio, list_prev_entry(filter, node)->tp->prio);

	if (--entry->tc.count > HOOKCHAIN_TC_MAX_SINGLES)
		hookchain_tc_update(change, entry);
	else
		hookchain_entry_update(change, point, entry, HOOKCHAIN_NEED_TIDYING);
}

/* Goes through a point's tc entries and the entries that it should have, side by side. */
struct hookchain_tc_merge {
	struct hookchain_change *change;
	struct hookchain_point *point;
	struct hookchain_tc_binding *binding;
	const struct hookchain_line *lines;
	struct hookchain_entry *old;
};

static void hookchain_tc_merge_advance(struct hookchain_tc_merge *merge)
{
	struct list_head *entries = &merge->point->entries;
	struct hookchain_entry *entry = list_prepare_entry(merge->old, entries, link.node);

	merge->old = NULL;
	list_for_each_entry_continue(entry, entries, link.node) {
		if (entry->kind == HOOKCHAIN_KIND_TC && !entry->link.removed) {
			merge->old = entry;
			break;
		}
	}
}

/* Remove the old entries that end before @prio. */
static void hookchain_tc_merge_drop(struct hookchain_tc_merge *merge, u64 prio)
{
	struct hookchain_entry *old;

	while (merge->old && merge->old->tc.span.last_prio < prio) {
		old = merge->old;
		hookchain_tc_merge_advance(merge);
		hookchain_entry_remove(merge->change, merge->point, old);
	}
}

static int hookchain_tc_merge_want(struct hookchain_tc_merge *merge,
				   struct hookchain_tc_filter *first,
				   struct hookchain_tc_filter *last, unsigned int count)
{
	struct hookchain_entry *entry, *old;
	bool is_span = count > 1, heir;

	hookchain_tc_merge_drop(merge, first->tp->prio);
	old = merge->old;
	heir = old && old->tc.is_span == is_span && hookchain_tc_first_prio(old) <= last->tp->prio;
	if (heir) {
		hookchain_tc_merge_advance(merge);
		if (old->tc.first == first && old->tc.version == first->program.version &&
		    old->tc.count == count && old->tc.span.last_prio == last->tp->prio)
			return 0;
	}

	entry = hookchain_entry_create(HOOKCHAIN_KIND_TC, first->level, "", HOOKCHAIN_TC_NAME_SIZE);
	if (!entry)
		return -ENOMEM;

	entry->pending = !is_span && !first->ready;
	entry->tc.binding = merge->binding;
	entry->tc.span.last_prio = last->tp->prio;
	entry->tc.count = count;
	entry->tc.is_span = is_span;
	hookchain_tc_set_first(entry, first);

	if (heir)
		hookchain_entry_replace(merge->change, merge->point, entry, old);
	else
		hookchain_entry_add(merge->change, merge->point, entry, old);

	return 0;
}

/* The last of the filters from @first on that are alike, and how many they are. */
static struct hookchain_tc_filter *hookchain_tc_series(const struct hookchain_tc_merge *merge,
						       struct hookchain_tc_filter *first,
						       unsigned int *count)
{
	struct hookchain_tc_filter *filter = first, *last = first;

	*count = 1;
	list_for_each_entry_continue(filter, &merge->binding->block->filters, node) {
		if (!hookchain_tc_alike(merge->lines, first->level, first->program.name, filter))
			break;
		last = filter;
		++*count;
	}

	return last;
}

static int hookchain_tc_merge_block(struct hookchain_tc_merge *merge)
{
	struct list_head *filters = &merge->binding->block->filters;
	struct hookchain_tc_filter *filter, *last;
	unsigned int count, singles = 0;
	int err;

	/* Most blocks are too short for a span. */
	if (merge->binding->block->nr_filters <= HOOKCHAIN_TC_MAX_SINGLES)
		singles = HOOKCHAIN_TC_MAX_SINGLES;
	else
		merge->lines = hookchain_terms_mentions(merge->point, HOOKCHAIN_KIND_TC);

	list_for_each_entry(filter, filters, node) {
		if (!singles) {
			last = hookchain_tc_series(merge, filter, &count);
			if (count <= HOOKCHAIN_TC_MAX_SINGLES)
				singles = count;
			cond_resched();
		}
		if (singles) {
			singles--;
			last = filter;
			count = 1;
		}

		err = hookchain_tc_merge_want(merge, filter, last, count);
		if (err)
			return err;
		filter = last;
	}

	return 0;
}

/* Stage what it takes for a point's tc entries to be those of its oldest block. */
int hookchain_tc_derive(struct hookchain_change *change, struct hookchain_point *point)
{
	struct hookchain_tc_merge merge = { .change = change, .point = point };
	int err;

	if (list_empty(&point->tc_bindings))
		return 0;

	merge.binding = list_first_entry(&point->tc_bindings, struct hookchain_tc_binding,
					 point_node);
	hookchain_tc_merge_advance(&merge);
	err = hookchain_tc_merge_block(&merge);
	if (!err)
		hookchain_tc_merge_drop(&merge, U64_MAX);

	return err;
}
