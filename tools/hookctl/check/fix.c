// SPDX-License-Identifier: GPL-2.0
/* Commands that fix findings, written so that a shell reads any name back as it is. */
#include <string.h>

#include "check.h"

#define STATE_FLAGS	(HOOKCHAIN_FLAG_BOUND | HOOKCHAIN_FLAG_PENDING | \
			 HOOKCHAIN_FLAG_SUSPENDED | HOOKCHAIN_FLAG_UNMATCHED | \
			 HOOKCHAIN_FLAG_PROMOTED)

/* For hookctl, ip and tc, which all take -n. */
const char *tool(const char *name)
{
	return options.netns ? phrase("%s -n %s", name, shell_word(options.netns)) : name;
}

static const char *literal_glob(const char *name)
{
	return backslashed(name, "*?[\\");
}

/* hookctl takes a name with a wildcard in it for a pattern. */
static const char *dev_of(const struct hc_pipeline *pipeline)
{
	return is_pattern(pipeline->dev) ? literal_glob(pipeline->dev) : pipeline->dev;
}

/* For hookctl. */
const char *site(const struct hc_pipeline *pipeline)
{
	return phrase("dev %s %s", shell_word(dev_of(pipeline)),
		      known(hc_point_name(pipeline->point)));
}

/* No glob matches just a span, or just a program that has no name. */
struct hc_selector selector_of(const struct hc_entry *entry)
{
	return (struct hc_selector) {
		.kind = entry->kind,
		.glob = *entry->name && !is_span(entry) ? literal_glob(entry->name) : NULL,
	};
}

static const char *selector_word(const struct hc_selector *selector)
{
	return shell_word(describe_selector(selector));
}

static bool says_nothing(const struct hc_terms *terms)
{
	return !terms->where && !(terms->flags & ~HOOKCHAIN_FLAG_STANDING) &&
	       !terms->has_on_ok_skip && !terms->bypass.kinds;
}

static const char *place(const char *where, const struct hc_selector *selector,
			 struct hc_terms terms)
{
	const char *words = terms.where ? describe_position(&terms, selector_word) : "";

	terms.flags &= ~STATE_FLAGS;
	words = join(words, " ", describe_options(&terms));
	if (!says_nothing(&terms) && terms.owner && strcmp(terms.owner, DEFAULT_OWNER))
		words = join(words, " ", phrase("owner %s", shell_word(terms.owner)));

	return join(phrase("%s %s %s %s", tool("hookctl"),
			   says_nothing(&terms) ? "unplace" : "place", where,
			   selector_word(selector)), " ", words);
}

/* What the placement that place_entry() would replace says, so that none of it is lost. */
struct hc_terms placed_terms(const struct hc_pipeline *pipeline, const struct hc_entry *entry)
{
	const struct hc_selector selector = selector_of(entry);

	for (const struct hc_placement *p = pipeline->placements; p; p = p->next)
		if (p->selector.kind == selector.kind &&
		    !strcmp(p->selector.glob ?: "*", selector.glob ?: "*") &&
		    (!p->dev || !strcmp(p->dev, dev_of(pipeline))))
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
	const char *where = site(pipeline);

	if (placement->dev)
		where = phrase("dev %s %s", shell_word(placement->dev),
			       known(hc_point_name(pipeline->point)));
	return place(where, &placement->selector, terms ? *terms : none);
}

const char *delete_filter(const struct hc_pipeline *pipeline, const struct tc_filter *filter)
{
	if (filter->block)
		return phrase("%s filter del block %u pref %u", tool("tc"), filter->block,
			      filter->pref);
	return phrase("%s filter del dev %s %s pref %u", tool("tc"), shell_word(pipeline->dev),
		      known(hc_point_name(pipeline->point)), filter->pref);
}
