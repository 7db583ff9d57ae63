// SPDX-License-Identifier: GPL-2.0
/* Placements and positions that have no effect, and points that are closed. */
#include <fnmatch.h>
#include <string.h>

#include "check.h"

#define INACTIVE	(HOOKCHAIN_FLAG_DISABLED | HOOKCHAIN_FLAG_OBSERVER)

static char *standing_key(const char *what, const struct hc_pipeline *pipeline,
			  const struct hc_placement *placement)
{
	return format("%s %u %zu %s %s", what, pipeline->point, strlen(placement->dev),
		      placement->dev, describe_selector(&placement->selector));
}

/* A standing placement has a use if it matches on any of its devices. */
void note_matches(const struct hc_pipeline *pipeline)
{
	for (const struct hc_placement *p = pipeline->placements; p; p = p->next)
		if (p->dev && !(p->terms->flags & HOOKCHAIN_FLAG_UNMATCHED))
			is_first_time(standing_key("judged", pipeline, p));
}

static void check_unmatched(const struct hc_pipeline *pipeline, const struct hc_placement *p)
{
	if (p->dev && !is_first_time(standing_key("judged", pipeline, p)))
		return;

	report(pipeline, (struct finding) {
		.problem = "unmatched",
		.dev = p->dev,
		.placement = p,
		.message = phrase("the placement of %s matches no entry",
				  describe_selector(&p->selector)),
		.fix = place_again(pipeline, p, NULL),
	});
}

static const char *cycle_message(const char *subject, const struct hc_terms *terms)
{
	return phrase("the position '%s' of %s makes a cycle, and is suspended",
		      describe_position(terms, describe_selector), subject);
}

static void check_suspended(const struct hc_pipeline *pipeline, const struct hc_placement *p)
{
	struct hc_terms terms = *p->terms;

	if (p->dev && !is_first_time(standing_key("suspended", pipeline, p)))
		return;

	terms.where = 0;
	report(pipeline, (struct finding) {
		.problem = "suspended",
		.placement = p,
		.message = cycle_message(describe_selector(&p->selector), p->terms),
		.fix = place_again(pipeline, p, &terms),
	});
}

/* The placement with one of @flags, or with a position if there are none, that applies. */
static const struct hc_placement *placed_with(const struct hc_pipeline *pipeline,
					      const struct hc_entry *entry, uint32_t flags)
{
	const struct hc_placement *p = pipeline->placements;

	for (unsigned int i = 0; p; p = p->next, i++)
		if (is_placed_by(entry, i) && (flags ? p->terms->flags & flags : p->terms->where))
			return p;
	return NULL;
}

/* An attachment's own position gives way to a placement's. */
static void check_own_position(const struct hc_pipeline *pipeline, const struct hc_entry *entry)
{
	struct hc_terms terms;

	if (!(entry->terms->flags & HOOKCHAIN_FLAG_SUSPENDED) || placed_with(pipeline, entry, 0))
		return;

	terms = placed_terms(pipeline, entry);
	terms.where = entry->terms->where == HOOKCHAIN_WHERE_BEFORE ? HOOKCHAIN_WHERE_FIRST :
								      HOOKCHAIN_WHERE_LAST;
	report(pipeline, (struct finding) {
		.problem = "suspended",
		.entry = entry,
		.message = cycle_message(describe_entry(entry), entry->terms),
		.fix = place_entry(pipeline, entry, &terms),
	});
}

/* A command that puts an entry which @required matches back to work, or NULL. */
static const char *reactivate(const struct hc_pipeline *pipeline, unsigned int required)
{
	for (const struct hc_entry *entry = pipeline->entries; entry; entry = entry->next) {
		const struct hc_placement *p;
		struct hc_terms terms;

		p = is_placed_by(entry, required) ? placed_with(pipeline, entry, INACTIVE) : NULL;
		if (!p)
			continue;
		terms = *p->terms;
		terms.flags &= ~INACTIVE;
		return place_again(pipeline, p, &terms);
	}
	return NULL;
}

static void check_required(const struct hc_pipeline *pipeline, const struct hc_placement *p,
			   unsigned int index)
{
	const char *fix = reactivate(pipeline, index);

	report(pipeline, (struct finding) {
		.problem = "missing",
		.placement = p,
		.message = phrase("every packet is dropped: the required %s %s",
				  describe_selector(&p->selector),
				  fix ? "is disabled or an observer" :
					"is missing; install it, or stop requiring it"),
		.fix = fix ?: place_again(pipeline, p, NULL),
	});
}

static bool has_attachment(const struct hc_pipeline *pipeline, const struct hc_entry *line)
{
	for (const struct hc_entry *entry = pipeline->entries; entry; entry = entry->next)
		if (entry->kind == line->kind && !strcmp(entry->name, line->name))
			return true;
	return false;
}

/* The point is closed, though nothing that is required is missing. */
static void check_unbound(const struct hc_pipeline *pipeline, const struct hc_pipeline *standing)
{
	struct finding finding = {
		.problem = "closed",
		.message = "every packet is dropped until the kernel has the memory to update it",
	};

	for (; standing && !finding.fix; standing = standing->next) {
		if (standing->point != pipeline->point || fnmatch(standing->dev, pipeline->dev, 0))
			continue;
		for (const struct hc_entry *e = standing->entries; e && !finding.fix; e = e->next) {
			if (has_attachment(pipeline, e))
				continue;
			finding.entry = e;
			finding.message = phrase("every packet is dropped: %s, standing for %s, %s",
						 describe_entry(e), standing->dev,
						 "cannot be applied here");
			finding.fix = phrase("%s detach dev %s %s name %s standing owner %s",
					     tool("hookctl"), shell_word(standing->dev),
					     known(hc_point_name(pipeline->point)),
					     shell_word(e->name),
					     shell_word(known(e->terms->owner)));
		}
	}
	report(pipeline, finding);
}

void check_placements(const struct hc_pipeline *pipeline, const struct hc_pipeline *standing)
{
	const struct hc_placement *p = pipeline->placements;
	bool explained = false;

	for (unsigned int i = 0; p; p = p->next, i++) {
		explained |= p->unmet;
		if (p->unmet)
			check_required(pipeline, p, i);
		else if (p->terms->flags & HOOKCHAIN_FLAG_UNMATCHED)
			check_unmatched(pipeline, p);
		else if (p->terms->flags & HOOKCHAIN_FLAG_SUSPENDED)
			check_suspended(pipeline, p);
	}
	for (const struct hc_entry *entry = pipeline->entries; entry; entry = entry->next)
		check_own_position(pipeline, entry);
	if (pipeline->mode == HOOKCHAIN_MODE_CLOSED && !explained)
		check_unbound(pipeline, standing);
}
