// SPDX-License-Identifier: GPL-2.0
/* A placement at the early point promotes the nft entries at ingress that it matches.
 *
 * Such an entry stays where it is, and gets a twin at early. A chain then runs
 * only as its twin. A flowtable runs at both points: the twin is a short cut to
 * its place at ingress, for when there is nothing to meet on the way.
 */

#include "core.h"
#include "early.h"

#define HOOKCHAIN_FLAGS_INHERITED	(HOOKCHAIN_FLAG_MANDATORY | HOOKCHAIN_FLAG_DISABLED)

static const struct hookchain_flowtable_ops *hookchain_flowtable_ops;

/* For the flowtable module, which outlives every flowtable. */
void hookchain_flowtable_register(const struct hookchain_flowtable_ops *ops)
{
	hookchain_flowtable_ops = ops;
}
EXPORT_SYMBOL_GPL(hookchain_flowtable_register);

static bool hookchain_is_flowtable(const struct hookchain_entry *entry)
{
	return entry->nft.ops->hook_ops_type == NF_HOOK_OP_NFT_FT;
}

/* The entry for the same hook at another point of the device, or NULL. */
static struct hookchain_entry *hookchain_twin(const struct hookchain_entry *entry,
					      enum hookchain_point_id id)
{
	return hookchain_nft_find(hookchain_point(entry->nft.point->dev, id), entry->nft.ops);
}

/* Complete the terms of an nft entry. */
void hookchain_promote_terms(const struct hookchain_entry *entry, struct hookchain_terms *terms)
{
	enum hookchain_point_id id = entry->nft.point->id;
	const struct hookchain_entry *origin;
	struct hookchain_terms inherited;

	if (id == HOOKCHAIN_POINT_INGRESS && hookchain_twin(entry, HOOKCHAIN_POINT_EARLY))
		terms->flags |= HOOKCHAIN_FLAG_PROMOTED;

	if (id != HOOKCHAIN_POINT_EARLY)
		return;

	origin = hookchain_twin(entry, HOOKCHAIN_POINT_INGRESS);
	if (!origin)
		return;

	hookchain_terms_resolve(origin->nft.point, origin, &inherited);
	terms->flags |= inherited.flags & HOOKCHAIN_FLAGS_INHERITED;

	/* The other early entries saw its packets before it was promoted. */
	if (hookchain_is_flowtable(origin) && !terms->position.where)
		terms->position.where = HOOKCHAIN_WHERE_LAST;
}

/* Complete the slot of an nft entry. */
void hookchain_promote_slot(struct hookchain_row *row, struct hookchain_slot *slot)
{
	bool twin = row->entry->nft.point->id == HOOKCHAIN_POINT_EARLY;

	if (!twin && !(row->flags & HOOKCHAIN_FLAG_PROMOTED))
		return;

	if (hookchain_is_flowtable(row->entry)) {
		slot->batches = true;
		slot->nft.hook = twin ? hookchain_flowtable_ops->early :
					hookchain_flowtable_ops->ingress;
	} else if (!twin && !slot->off) {
		row->displaced = true;
		slot->off = true;
	}
}

/* The highest privilege of anything on @ingress, or of an entry that was attached to @early. */
static int hookchain_highest_level(const struct hookchain_point *early,
				   const struct hookchain_point *ingress)
{
	const struct hookchain_placement *placement;
	const struct hookchain_entry *entry;
	int level = INT_MAX;

	hookchain_for_each(entry, &early->entries)
		if (entry->line)
			level = min(level, entry->level);
	hookchain_for_each(entry, &ingress->entries)
		level = min(level, entry->level);
	hookchain_for_each(placement, &ingress->placements)
		level = min(level, placement->line->terms.level);

	return level;
}

/* An entry may not get ahead of what has more privilege, at @level. One that is disabled
 * at early stays at work at ingress, where it may be required.
 */
static bool hookchain_is_wanted(const struct hookchain_point *early,
				const struct hookchain_entry *entry, int level)
{
	const struct hookchain_placement *placement;
	const struct hookchain_line *line;
	bool wanted = false;

	if (entry->link.removed || entry->level > level)
		return false;

	hookchain_for_each(placement, &early->placements) {
		line = placement->line;
		if (line->terms.level > entry->level ||
		    !hookchain_selector_matches(&line->selector, entry->kind, entry->name))
			continue;
		if (line->terms.flags & HOOKCHAIN_FLAG_DISABLED)
			return false;
		wanted = true;
	}

	return wanted;
}

/* Make @point as much a part of the change as @other is. */
static void hookchain_point_follow(struct hookchain_change *change, struct hookchain_point *point,
				   const struct hookchain_point *other)
{
	if (point->change.need >= other->change.need)
		return;

	hookchain_change_touch(change, point, other->change.need);
	point->change.cause = other->change.cause;
}

static void hookchain_origin_update(struct hookchain_change *change, struct hookchain_point *early,
				    struct hookchain_entry *origin)
{
	hookchain_point_follow(change, early, origin->nft.point);
	hookchain_point_follow(change, origin->nft.point, early);
	if (origin->link.event == HOOKCHAIN_NO_EVENT)
		origin->link.event = HOOKCHAIN_EVENT_UPDATE;
}

/* Whether hookchain_pipeline_set_early_tags() has none left for another chain. */
static bool hookchain_early_is_full(const struct hookchain_point *early)
{
	unsigned int tag = HOOKCHAIN_FIRST_EARLY_TAG;
	const struct hookchain_entry *entry;

	hookchain_for_each(entry, &early->entries)
		tag += entry->kind == HOOKCHAIN_KIND_NFT ? !hookchain_is_flowtable(entry) :
							   !entry->line->filter;

	return tag > U8_MAX;
}

static struct hookchain_entry *hookchain_promote(struct hookchain_change *change,
						 struct hookchain_point *early,
						 struct hookchain_entry *origin,
						 struct hookchain_entry *before)
{
	struct hookchain_entry *twin;

	/* A change that cannot be refused must not break the limit. */
	hookchain_point_follow(change, early, origin->nft.point);
	if (early->change.need != HOOKCHAIN_NEED_BUILDING && !hookchain_is_flowtable(origin) &&
	    hookchain_early_is_full(early))
		return NULL;

	twin = hookchain_nft_clone(origin, early);
	if (!twin)
		return NULL;

	hookchain_origin_update(change, early, origin);
	change->deriving = true;
	hookchain_entry_add(change, early, twin, before);
	change->deriving = false;

	/* Packets that are between the two points have met it at neither. */
	if (!origin->link.added && !hookchain_is_flowtable(origin))
		early->change.restamp = true;

	return twin;
}

/* Twins keep the order of their origins. One that cannot be made leaves its origin at work. */
static int hookchain_derive_twins(struct hookchain_change *change, struct hookchain_point *early,
				  struct hookchain_point *ingress)
{
	struct hookchain_entry *origin, *twin, *next = NULL;
	int level = hookchain_highest_level(early, ingress);

	list_for_each_entry_reverse(origin, &ingress->entries, link.node) {
		if (origin->kind != HOOKCHAIN_KIND_NFT)
			continue;

		twin = hookchain_twin(origin, HOOKCHAIN_POINT_EARLY);
		if (hookchain_is_wanted(early, origin, level)) {
			twin = twin ?: hookchain_promote(change, early, origin, next);
			if (!twin && early->change.need == HOOKCHAIN_NEED_BUILDING)
				return -ENOMEM;
			early->change.lacks_twin |= !twin;
			hookchain_point_follow(change, early, ingress);
			next = twin ?: next;
		} else if (twin) {
			hookchain_origin_update(change, early, origin);
			hookchain_entry_remove(change, early, twin);
		}
		cond_resched();
	}

	return 0;
}

/* Stage the twins that a change calls for. Early points then come first in it: ingress
 * is built from what early has become, and a chain joins early before it leaves ingress.
 */
int hookchain_promote_derive(struct hookchain_change *change)
{
	struct hookchain_point *point, *next, *early, *ingress;
	int err;

	list_for_each_entry(point, &change->points, change.node) {
		early = hookchain_point(point->dev, HOOKCHAIN_POINT_EARLY);
		ingress = hookchain_point(point->dev, HOOKCHAIN_POINT_INGRESS);
		if (!early || !ingress || (point != early && point != ingress) ||
		    point->change.need == HOOKCHAIN_NEED_NOTHING)
			continue;

		err = hookchain_derive_twins(change, early, ingress);
		if (err) {
			change->cause = early->change.cause;
			return err;
		}
	}

	list_for_each_entry_safe(point, next, &change->points, change.node)
		if (point->id == HOOKCHAIN_POINT_EARLY)
			list_move(&point->change.node, &change->points);

	return 0;
}

/* Before a chain leaves early, let it run in the pipeline that ingress still has. This
 * needs no memory, so it also serves if ingress cannot have a new one.
 */
void hookchain_promote_hand_back(const struct net_device *dev)
{
	const struct hookchain_point *ingress = hookchain_point(dev, HOOKCHAIN_POINT_INGRESS);
	struct hookchain_pipeline *pipeline = ingress ? ingress->pipeline : NULL;
	const struct hookchain_row *row;
	unsigned int i;

	for (i = 0; pipeline && i < pipeline->len; i++) {
		row = &pipeline->layout->rows[i];
		if (!row->displaced || row->entry->link.removed ||
		    hookchain_twin(row->entry, HOOKCHAIN_POINT_EARLY))
			continue;

		hookchain_jit_discard(pipeline);
		WRITE_ONCE(pipeline->slots[i].off, false);
		if (row->flags & HOOKCHAIN_FLAG_MANDATORY)
			WRITE_ONCE(pipeline->guards, true);
	}

	/* Pairs with hookchain_early_due() and hookchain_early_clear_way(). */
	smp_wmb();
}
