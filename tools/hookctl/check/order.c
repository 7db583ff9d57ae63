// SPDX-License-Identifier: GPL-2.0
/* Entries that packets miss because of what comes before them. */
#include <fnmatch.h>
#include <linux/if_ether.h>
#include <string.h>

#include "check.h"

/* The first entries, of those so far, that do each of these. */
struct ahead {
	const struct hc_entry *takes;		/* has taken packets, and is not nft */
	const struct hc_entry *takes_early;	/* the same, at early, if this is ingress */
	const struct hc_entry *may_take;	/* has or can, and is not mandatory */
	const struct hc_entry *may_take_mandatory;
	/* The groups that an ok may skip, and whether a bypass option may skip nft. */
	uint64_t ok_skips;
	bool bypasses_nft;
};

static bool is_mandatory(const struct hc_entry *entry)
{
	return entry->terms->flags & HOOKCHAIN_FLAG_MANDATORY;
}

static bool is_firewall(const struct hc_entry *entry)
{
	return entry->kind == HOOKCHAIN_KIND_NFT && !has_trait(entry, HOOKCHAIN_TRAIT_FLOWTABLE);
}

static bool bypasses(const struct hc_entry *entry, enum hookchain_kind kind)
{
	return entry->terms->bypass.kinds >> kind & 1;
}

static bool may_take(const struct hc_entry *entry)
{
	return is_active(entry) &&
	       (entry->stats->taken || has_trait(entry, HOOKCHAIN_TRAIT_REDIRECTS));
}

static bool is_placed_before(const struct hc_entry *entry, const struct hc_entry *other)
{
	const struct hc_terms *terms = entry->terms;

	return terms->where == HOOKCHAIN_WHERE_BEFORE && terms->anchor.kind == other->kind &&
	       !fnmatch(terms->anchor.glob ?: "*", other->name, 0);
}

/* Have @entry, with @terms, run before @other. Two opposite positions would be a cycle. */
static const char *swap(const struct hc_pipeline *pipeline, const struct hc_entry *entry,
			struct hc_terms terms, const struct hc_entry *other)
{
	if (is_placed_before(other, entry)) {
		terms = placed_terms(pipeline, other);
		terms.where = HOOKCHAIN_WHERE_AFTER;
		terms.anchor = selector_of(entry);
		return place_entry(pipeline, other, &terms);
	}

	terms.where = HOOKCHAIN_WHERE_BEFORE;
	terms.anchor = selector_of(other);
	if (ok_skips(entry, other) && !is_mandatory(entry)) {
		terms.has_on_ok_skip = true;
		terms.on_ok_skip = 0;
	}
	return place_entry(pipeline, entry, &terms);
}

/* Of two mandatory entries that can both redirect, one has to be first. */
static bool check_mandatory(const struct hc_pipeline *pipeline, const struct hc_entry *entry,
			    const struct ahead *ahead)
{
	const struct hc_entry *by = ahead->may_take;

	if (ahead->may_take_mandatory && !may_take(entry))
		by = by ?: ahead->may_take_mandatory;
	if (!by || !is_mandatory(entry) || pipeline->point == HOOKCHAIN_POINT_XMIT)
		return false;

	report(pipeline, (struct finding) {
		.problem = "evaded",
		.entry = entry,
		.by = by,
		.message = phrase("%s runs before the mandatory %s, and can redirect packets",
				  describe_entry(by), describe_entry(entry)),
		.fix = swap(pipeline, entry, placed_terms(pipeline, entry), by),
	});
	return true;
}

/* Being mandatory puts it first, unless a position or another such entry has a say. */
static const char *make_mandatory(const struct hc_pipeline *pipeline, const struct hc_entry *entry,
				  const struct hc_entry *by)
{
	struct hc_terms terms = placed_terms(pipeline, entry);

	terms.flags |= HOOKCHAIN_FLAG_MANDATORY;
	if (by && (entry->terms->where || is_mandatory(by) ||
		   by->terms->where == HOOKCHAIN_WHERE_BEFORE))
		return swap(pipeline, entry, terms, by);
	return place_entry(pipeline, entry, &terms);
}

static bool check_firewall(const struct hc_pipeline *pipeline, const struct hc_entry *entry,
			   const struct ahead *ahead, bool redirects_skip_nft)
{
	struct finding finding = { .problem = "redirected", .entry = entry, .by = ahead->takes };

	if (!is_firewall(entry) || is_mandatory(entry))
		return false;

	if (ahead->takes)
		finding.message = phrase("%s redirects packets before %s sees them: %ju so far",
					 describe_entry(ahead->takes), describe_entry(entry),
					 (uintmax_t)ahead->takes->stats->taken);
	else if (ahead->takes_early)
		finding.message = phrase("%s redirects packets at early, past %s: %ju so far",
					 describe_entry(ahead->takes_early), describe_entry(entry),
					 (uintmax_t)ahead->takes_early->stats->taken);
	else if (pipeline->point == HOOKCHAIN_POINT_EGRESS && redirects_skip_nft &&
		 entry->stats->skipped && !ahead->bypasses_nft &&
		 !(ahead->ok_skips & group_bit(entry)))
		finding.message = phrase("packets redirected here by tcx or tc skip %s: %ju so far",
					 describe_entry(entry), (uintmax_t)entry->stats->skipped);
	else
		return false;

	finding.fix = make_mandatory(pipeline, entry, ahead->takes);
	report(pipeline, finding);
	return true;
}

/* A tc filter that tests packets has only seen matching ones so far. */
static bool judges_every_packet(struct view *view, const struct row *by, const struct row *row)
{
	if (by->entry->kind != HOOKCHAIN_KIND_TC)
		return by->entry->kind != HOOKCHAIN_KIND_NFT;
	if (!by->entry->prog_id && !strstr(by->entry->name, "/matchall"))
		return false;

	view_add_details(view);
	return by->filter && (by->filter->protocol == ETH_P_ALL ||
			      (row->filter && row->filter->protocol == by->filter->protocol));
}

/* Dropping all, one owner's own order, and a skip that was asked for are no mistakes. */
static bool is_intended(const struct hc_entry *by, const struct hc_entry *entry)
{
	const struct hc_terms *terms = by->terms;

	if (by->stats->drop == by->stats->seen)
		return true;
	if (terms->owner && entry->terms->owner && !strcmp(terms->owner, entry->terms->owner))
		return true;
	if (bypasses(by, entry->kind) && (by->stats->ok || by->stats->cont))
		return true;
	return by->stats->ok && terms->has_on_ok_skip;
}

static const char *uncover(const struct hc_pipeline *pipeline, const struct hc_entry *entry,
			   const struct hc_entry *by)
{
	struct hc_terms terms = placed_terms(pipeline, by);

	if (!by->stats->ok)
		return swap(pipeline, entry, placed_terms(pipeline, entry), by);

	terms.has_on_ok_skip = true;
	terms.on_ok_skip = 0;
	return place_entry(pipeline, by, &terms);
}

static void check_shadow(struct view *view, const struct row *row)
{
	const struct hc_entry *entry = row->entry, *by;

	if (!row->ended_by)
		return;
	by = row->ended_by->entry;
	if (is_intended(by, entry) || !judges_every_packet(view, row->ended_by, row) ||
	    are_copies(by, entry))
		return;

	report(view->pipeline, (struct finding) {
		.problem = "shadowed",
		.entry = entry,
		.by = by,
		.message = phrase("%s is never reached: %s ends it", describe_entry(entry),
				  describe_entry(by)),
		.fix = uncover(view->pipeline, entry, by),
	});
}

static void go_past(struct ahead *ahead, const struct hc_entry *entry)
{
	const struct hc_entry **first = is_mandatory(entry) ? &ahead->may_take_mandatory :
							      &ahead->may_take;

	if (may_take(entry))
		*first = *first ?: entry;
	if (is_active(entry) && entry->stats->taken && entry->kind != HOOKCHAIN_KIND_NFT)
		ahead->takes = ahead->takes ?: entry;
	ahead->ok_skips |= entry->details->ok_skips;
	ahead->bypasses_nft |= bypasses(entry, HOOKCHAIN_KIND_NFT);
}

static const struct hc_entry *early_taker(const struct hc_pipeline *previous,
					  const struct hc_pipeline *pipeline)
{
	struct ahead ahead = {};

	if (!previous || previous->point != HOOKCHAIN_POINT_EARLY ||
	    pipeline->point != HOOKCHAIN_POINT_INGRESS || strcmp(previous->dev, pipeline->dev))
		return NULL;

	for (const struct hc_entry *entry = previous->entries; entry; entry = entry->next)
		go_past(&ahead, entry);
	return ahead.takes;
}

/* An entry gets one finding at most, since each fix would undo the one before. */
void check_order(struct view *view, const struct hc_pipeline *previous, bool redirects_skip_nft)
{
	struct ahead ahead = { .takes_early = early_taker(previous, view->pipeline) };

	for (const struct row *row = view->rows; row < view->rows + view->count; row++) {
		const struct hc_entry *entry = row->entry;

		if (!expects_no_packets(entry) && !check_mandatory(view->pipeline, entry, &ahead) &&
		    !check_firewall(view->pipeline, entry, &ahead, redirects_skip_nft))
			check_shadow(view, row);
		go_past(&ahead, entry);
	}
}

/* Whether tcx or tc has redirected packets, and no entry that has run bypasses nft on egress. */
bool redirects_may_skip_nft(const struct hc_pipeline *pipelines)
{
	bool redirects = false;

	for (const struct hc_pipeline *p = pipelines; p; p = p->next) {
		for (const struct hc_entry *entry = p->entries; entry; entry = entry->next) {
			if (entry->stats->seen && bypasses(entry, HOOKCHAIN_KIND_NFT) &&
			    entry->terms->bypass.scope & HOOKCHAIN_SCOPE_EGRESS)
				return false;
			if (entry->kind == HOOKCHAIN_KIND_TCX || entry->kind == HOOKCHAIN_KIND_TC)
				redirects |= entry->stats->taken;
		}
	}
	return redirects;
}
