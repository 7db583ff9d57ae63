// SPDX-License-Identifier: GPL-2.0
/*
 * One program twice in a pipeline, as when an agent restarts and leaves the old one.
 * Each load has its own id, so programs are the same if their names, instructions and
 * constants are.
 */
#include <linux/if_ether.h>
#include <string.h>

#include "check.h"

static bool runs_a_program(const struct hc_entry *entry)
{
	return entry->prog_id && entry->details->prog_name &&
	       !(entry->terms->flags & HOOKCHAIN_FLAG_DISABLED);
}

bool are_copies(const struct hc_entry *a, const struct hc_entry *b)
{
	return runs_a_program(a) && runs_a_program(b) &&
	       !strcmp(a->details->prog_name, b->details->prog_name) &&
	       !memcmp(a->details->prog_tag, b->details->prog_tag, sizeof(a->details->prog_tag)) &&
	       !strcmp(program_constants(a->prog_id), program_constants(b->prog_id));
}

/* tc filters for different protocols never see the same packet. Only a close look costs queries. */
static void **program_memo(const struct view *view, const struct row *row, bool closely)
{
	const struct hc_details *details = row->entry->details;
	uint64_t tag;

	memcpy(&tag, details->prog_tag, sizeof(tag));
	return memo_slot(format("copy %s %u %u %x %jx %s",
				closely ? program_constants(row->entry->prog_id) : "perhaps",
				view->pipeline->ifindex, view->pipeline->point,
				row->filter ? row->filter->protocol : ETH_P_ALL, (uintmax_t)tag,
				details->prog_name));
}

static const char *disable(const struct hc_pipeline *pipeline, const struct hc_entry *entry)
{
	struct hc_terms terms = placed_terms(pipeline, entry);

	terms.flags |= HOOKCHAIN_FLAG_DISABLED;
	return place_entry(pipeline, entry, &terms);
}

/* What is protected, or is on other devices too, is only disabled. */
static const char *remove_copy(const struct hc_pipeline *pipeline, const struct row *row)
{
	const struct hc_entry *entry = row->entry;

	if (entry->kind == HOOKCHAIN_KIND_TCX)
		return phrase("%s unhook dev %s %s id %u", tool("hookctl"),
			      shell_word(pipeline->dev), known(hc_point_name(pipeline->point)),
			      entry->prog_id);
	if (entry->terms->flags & (HOOKCHAIN_FLAG_PROTECTED | HOOKCHAIN_FLAG_STANDING) ||
	    (row->filter && row->filter->block))
		return disable(pipeline, entry);
	if (entry->kind == HOOKCHAIN_KIND_BPF && !is_pattern(pipeline->dev))
		return phrase("%s detach %s name %s", tool("hookctl"), site(pipeline),
			      shell_word(entry->name));
	return row->filter ? delete_filter(pipeline, row->filter) : disable(pipeline, entry);
}

static void report_copy(const struct view *view, const struct row *old, const struct row *new)
{
	/* A filter that holds other programs too is more than a copy. */
	if (old->filter && old->filter->rules > 1)
		return;

	report(view->pipeline, (struct finding) {
		.problem = "duplicate",
		.entry = old->entry,
		.by = new->entry,
		.message = phrase("%s (id %ju) is an older copy of the program of %s (id %ju)",
				  describe_entry(old->entry), (uintmax_t)old->entry->id,
				  describe_entry(new->entry), (uintmax_t)new->entry->id),
		.fix = remove_copy(view->pipeline, old),
	});
}

/* Returns whether there are any. With @reporting, each but the newest is a finding. */
static bool find_copies(const struct view *view, bool reporting)
{
	bool found = false;

	for (const struct row *row = view->rows; row < view->rows + view->count; row++) {
		const struct row *other;
		void **newest;
		bool is_newer;

		if (!runs_a_program(row->entry))
			continue;
		newest = program_memo(view, row, reporting);
		other = *newest;
		is_newer = !other || row->entry->id > other->entry->id;
		if (is_newer)
			*newest = (void *)row;
		if (other && reporting)
			report_copy(view, is_newer ? other : row, is_newer ? row : other);
		found = found || other;
	}
	return found;
}

void check_copies(struct view *view)
{
	if (view->count < 2 || !find_copies(view, false))
		return;
	view_add_details(view);
	find_copies(view, true);
}
