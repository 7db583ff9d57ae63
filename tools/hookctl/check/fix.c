// SPDX-License-Identifier: GPL-2.0
/* Commands that fix findings, written so that a shell reads any name back as it is. */
#include <string.h>

#include "check.h"

/* For hookctl. */
const char *site(const struct hc_pipeline *pipeline)
{
	return type_site(literal_dev(pipeline->dev), pipeline->point);
}

/* No glob matches just a span, or just a program that has no name. */
struct hc_selector selector_of(const struct hc_entry *entry)
{
	return (struct hc_selector) {
		.kind = entry->kind,
		.glob = *entry->name && !is_span(entry) ? literal_glob(entry->name) : NULL,
	};
}

static bool says_nothing(const struct hc_terms *terms)
{
	return !terms->where && !(terms->flags & ~(HOOKCHAIN_FLAG_STANDING | STATE_FLAGS)) &&
	       !terms->has_on_ok_skip && !terms->bypass.kinds;
}

static const char *place(const char *where, const struct hc_selector *selector,
			 struct hc_terms terms)
{
	const char *verb = "place";

	if (says_nothing(&terms)) {
		verb = "unplace";
		terms.owner = NULL;
	}
	return join(phrase("%s %s %s %s", tool("hookctl"), verb, where, type_selector(selector)),
		    " ", type_terms(terms));
}

/* What the placement that place_entry() would replace says, so that none of it is lost. */
struct hc_terms placed_terms(const struct hc_pipeline *pipeline, const struct hc_entry *entry)
{
	const struct hc_selector selector = selector_of(entry);

	for (const struct hc_placement *p = pipeline->placements; p; p = p->next)
		if (p->selector.kind == selector.kind &&
		    !strcmp(p->selector.glob ?: "*", selector.glob ?: "*") &&
		    (!p->dev || !strcmp(p->dev, literal_dev(pipeline->dev))))
			return *p->terms;
	return (struct hc_terms) {};
}

const char *place_entry(const struct hc_pipeline *pipeline, const struct hc_entry *entry,
			const struct hc_terms *terms)
{
	const struct hc_selector selector = selector_of(entry);

	return place(site(pipeline), &selector, *terms);
}

/* With NULL, or terms that say nothing, this removes it. */
const char *place_again(const struct hc_pipeline *pipeline, const struct hc_placement *placement,
			const struct hc_terms *terms)
{
	const struct hc_terms none = { .flags = placement->terms->flags & HOOKCHAIN_FLAG_STANDING };
	const char *dev = placement->dev ?: literal_dev(pipeline->dev);

	return place(type_site(dev, pipeline->point), &placement->selector, terms ? *terms : none);
}

const char *delete_filter(const struct hc_pipeline *pipeline, const struct tc_filter *filter)
{
	if (filter->block)
		return phrase("%s filter del block %u pref %u", tool("tc"), filter->block,
			      filter->pref);
	return phrase("%s filter del dev %s %s pref %u", tool("tc"), shell_word(pipeline->dev),
		      known(hc_point_name(pipeline->point)), filter->pref);
}
