// SPDX-License-Identifier: GPL-2.0
/* What a point's placements mean for its entries. */

#include "core.h"

#define HOOKCHAIN_FLAGS_PLACED (HOOKCHAIN_FLAG_MANDATORY | HOOKCHAIN_FLAG_OBSERVER | \
				HOOKCHAIN_FLAG_PROTECTED | HOOKCHAIN_FLAG_REQUIRED | \
				HOOKCHAIN_FLAG_DISABLED)

static bool hookchain_line_matches(const struct hookchain_line *line,
				   const struct hookchain_entry *entry)
{
	return hookchain_selector_matches(&line->selector, entry->kind, entry->name);
}

/* Only the most privileged of those with a say about an entry are heard. */
static void hookchain_terms_merge(struct hookchain_terms *terms,
				  const struct hookchain_terms *newer)
{
	if (newer->level > terms->level)
		return;
	if (newer->level < terms->level)
		*terms = (struct hookchain_terms){ .level = newer->level, .owner = terms->owner };

	terms->flags |= newer->flags & HOOKCHAIN_FLAGS_PLACED;
	if (newer->flags & HOOKCHAIN_FLAG_MANDATORY)
		terms->flags &= ~HOOKCHAIN_FLAG_OPTIONAL;
	if (newer->bypass.flags)
		terms->bypass = newer->bypass;
	if (newer->position.where)
		terms->position = newer->position;
	if (newer->has_on_ok) {
		terms->has_on_ok = true;
		terms->on_ok = newer->on_ok;
	}
}

/* The terms in force: the entry's own, then each placement's, oldest first. */
void hookchain_terms_resolve(const struct hookchain_point *point,
			     const struct hookchain_entry *entry, struct hookchain_terms *terms)
{
	const struct hookchain_placement *placement;

	*terms = entry->line ? entry->line->terms : (struct hookchain_terms){};
	terms->level = entry->level;

	hookchain_for_each(placement, &point->placements)
		if (hookchain_line_matches(placement->line, entry))
			hookchain_terms_merge(terms, &placement->line->terms);

	if (IS_ENABLED(CONFIG_NETFILTER) && entry->kind == HOOKCHAIN_KIND_NFT)
		hookchain_promote_terms(entry, terms);

	/* Whoever names an entry could match any placement, so none may promote it. */
	if (terms->position.where != HOOKCHAIN_WHERE_LAST)
		terms->level = entry->level;
}

/* Mark the placements that have a say about @entry. Returns how many bits that takes. */
unsigned int hookchain_terms_heard(const struct hookchain_point *point,
				   const struct hookchain_entry *entry, unsigned long *heard)
{
	const struct hookchain_placement *placement;
	unsigned int index = 0, count = 0;
	int level = entry->level;

	bitmap_zero(heard, HOOKCHAIN_MAX_PLACEMENTS);
	hookchain_for_each(placement, &point->placements) {
		const struct hookchain_line *line = placement->line;

		if (line->terms.level <= level && hookchain_line_matches(line, entry)) {
			if (line->terms.level < level)
				bitmap_zero(heard, HOOKCHAIN_MAX_PLACEMENTS);
			level = line->terms.level;
			__set_bit(index, heard);
			count = index + 1;
		}
		index++;
	}

	return count;
}

/* The owner on whose behalf an entry is protected, or NULL if it is not. */
const char *hookchain_terms_protector(const struct hookchain_point *point,
				      const struct hookchain_entry *entry)
{
	const struct hookchain_placement *placement;
	struct hookchain_terms terms;
	const char *owner = NULL;

	hookchain_terms_resolve(point, entry, &terms);
	if (!(terms.flags & HOOKCHAIN_FLAG_PROTECTED))
		return NULL;

	hookchain_for_each(placement, &point->placements)
		if (placement->line->terms.flags & HOOKCHAIN_FLAG_PROTECTED &&
		    placement->line->terms.level <= entry->level &&
		    hookchain_line_matches(placement->line, entry))
			owner = placement->line->terms.owner;

	return terms.owner ?: owner;
}

static bool hookchain_selector_tells_apart(const struct hookchain_selector *selector,
					   enum hookchain_kind kind, const char *a, const char *b)
{
	return hookchain_selector_matches(selector, kind, a) !=
	       hookchain_selector_matches(selector, kind, b);
}

static bool hookchain_line_selects(const struct hookchain_line *line, enum hookchain_kind kind)
{
	return line->placement && line->selector.kind == kind;
}

static bool hookchain_line_anchors(const struct hookchain_line *line, enum hookchain_kind kind)
{
	return hookchain_position_is_relative(&line->terms.position) &&
	       line->terms.position.anchor.kind == kind;
}

static void hookchain_line_mention(struct hookchain_line *line, enum hookchain_kind kind,
				   const struct hookchain_line **lines)
{
	if (line && (hookchain_line_selects(line, kind) || hookchain_line_anchors(line, kind))) {
		line->next_mention = *lines;
		*lines = line;
	}
}

/* The lines in force that have a selector of @kind. The list lasts until the next call. */
const struct hookchain_line *hookchain_terms_mentions(const struct hookchain_point *point,
						      enum hookchain_kind kind)
{
	const struct hookchain_placement *placement;
	const struct hookchain_line *lines = NULL;
	const struct hookchain_entry *entry;

	hookchain_for_each(placement, &point->placements)
		hookchain_line_mention(placement->line, kind, &lines);
	hookchain_for_each(entry, &point->entries)
		hookchain_line_mention(entry->line, kind, &lines);

	return lines;
}

/* Whether any selector of those lines matches one of two names but not the other. */
bool hookchain_terms_tell_apart(const struct hookchain_line *line, enum hookchain_kind kind,
				const char *a, const char *b)
{
	for (; line; line = line->next_mention) {
		if (hookchain_line_selects(line, kind) &&
		    hookchain_selector_tells_apart(&line->selector, kind, a, b))
			return true;
		if (hookchain_line_anchors(line, kind) &&
		    hookchain_selector_tells_apart(&line->terms.position.anchor, kind, a, b))
			return true;
	}

	return false;
}

/* A less privileged namespace cannot satisfy a requirement with an entry of its own. */
static bool hookchain_row_can_satisfy(const struct hookchain_row *row,
				      const struct hookchain_line *line)
{
	return !row->entry->link.removed && row->entry->level <= line->terms.level &&
	       !(row->flags & (HOOKCHAIN_FLAG_OBSERVER | HOOKCHAIN_FLAG_DISABLED)) &&
	       hookchain_line_matches(line, row->entry);
}

/* A packet could pass a pending entry before the commit and a leaving one after
 * it, and find both empty. In that order they meet no requirement.
 */
bool hookchain_requirement_is_met(const struct hookchain_line *line,
				  const struct hookchain_pipeline *pipeline)
{
	bool until_commit = false, from_commit = false, pending = false;
	const struct hookchain_entry *entry;
	unsigned int i;

	for (i = 0; pipeline && i < pipeline->len; i++) {
		if (!hookchain_row_can_satisfy(&pipeline->layout->rows[i], line))
			continue;

		entry = pipeline->layout->rows[i].entry;
		if (pending && entry->leaving && !entry->pending)
			return false;

		pending |= entry->pending;
		until_commit |= !entry->pending;
		from_commit |= !entry->leaving;
	}

	return until_commit && from_commit;
}

bool hookchain_terms_require(const struct hookchain_point *point)
{
	const struct hookchain_placement *placement;

	hookchain_for_each(placement, &point->placements)
		if (placement->line->terms.flags & HOOKCHAIN_FLAG_REQUIRED)
			return true;

	return false;
}

/* Whether @pipeline has a working entry for each required placement. */
bool hookchain_terms_are_met(const struct hookchain_point *point,
			     const struct hookchain_pipeline *pipeline)
{
	const struct hookchain_placement *placement;

	hookchain_for_each(placement, &point->placements)
		if (placement->line->terms.flags & HOOKCHAIN_FLAG_REQUIRED &&
		    !hookchain_requirement_is_met(placement->line, pipeline))
			return false;

	return true;
}

/* An entry that @selector matches and that was installed at a level below @below_level. */
const struct hookchain_entry *hookchain_point_match(const struct hookchain_point *point,
						    const struct hookchain_selector *selector,
						    int below_level)
{
	const struct hookchain_entry *entry;

	hookchain_for_each(entry, &point->entries)
		if (entry->level < below_level &&
		    hookchain_selector_matches(selector, entry->kind, entry->name))
			return entry;

	return NULL;
}
