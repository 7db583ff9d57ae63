// SPDX-License-Identifier: GPL-2.0
/* Ways round a mandatory entry that lie outside its pipeline. */
#include <ctype.h>
#include <string.h>

#include "check.h"

static const struct hc_entry *first_mandatory(const struct hc_pipeline *pipeline)
{
	const uint32_t flags = HOOKCHAIN_FLAG_MANDATORY | HOOKCHAIN_FLAG_DISABLED;

	for (const struct hc_entry *entry = pipeline->entries; entry; entry = entry->next)
		if ((entry->terms->flags & flags) == HOOKCHAIN_FLAG_MANDATORY)
			return entry;
	return NULL;
}

static void report_way(const struct hc_pipeline *pipeline, const struct hc_entry *entry,
		       const char *way, const char *fix)
{
	report(pipeline, (struct finding) {
		.problem = "evaded",
		.entry = entry,
		.message = phrase("%s can take packets round the mandatory %s", way,
				  describe_entry(entry)),
		.fix = fix,
	});
}

static const char *remove_outsider(const struct hc_pipeline *pipeline,
				   const struct outsider *outsider)
{
	const char *link = phrase("%s link set dev %s", tool("ip"), shell_word(pipeline->dev));

	if (outsider->link_id)
		return phrase("bpftool link detach id %u", outsider->link_id);

	switch (outsider->what) {
	case HOOKCHAIN_OUTSIDE_XDP:
		return phrase("%s xdp%s off", link, outsider->mode);
	case HOOKCHAIN_OUTSIDE_OFFLOAD:
		return delete_filter(pipeline, outsider->filter);
	case HOOKCHAIN_OUTSIDE_NETPOLL:
		return "modprobe -r netconsole";
	default:
		return phrase("%s nomaster", link);
	}
}

static const char *way_of(const struct outsider *outsider)
{
	switch (outsider->what) {
	case HOOKCHAIN_OUTSIDE_XDP:
		return phrase("the XDP program %s",
			      outsider->name ?: phrase("%u", outsider->prog_id));
	case HOOKCHAIN_OUTSIDE_OFFLOAD:
		return phrase("%s, which runs in hardware,", outsider->name);
	case HOOKCHAIN_OUTSIDE_NETPOLL:
		return "netpoll";
	default:
		return "the switch hardware of its bridge";
	}
}

/* nft parses its arguments again, so quoting them for the shell is not enough. */
static bool is_nft_word(const char *word)
{
	for (; *word; word++)
		if (!isalnum((unsigned char)*word) && !strchr("_-./", *word))
			return false;
	return true;
}

static const char *leave_flowtable(const struct hc_pipeline *pipeline,
				   const struct nft_object *flowtable)
{
	if (!flowtable || !is_nft_word(flowtable->table) || !is_nft_word(flowtable->name) ||
	    !is_nft_word(pipeline->dev))
		return NULL;

	return join(options.netns ? phrase("ip netns exec %s", shell_word(options.netns)) : "", " ",
		    phrase("nft 'delete flowtable %s %s %s { devices = { \"%s\" }; }'",
			   flowtable->family, flowtable->table, flowtable->name, pipeline->dev));
}

/* A mandatory filter in hardware is where it should be. */
static bool is_mandatory_filter(struct view *view, const struct tc_filter *filter)
{
	view_add_details(view);
	for (const struct row *row = view->rows; row < view->rows + view->count; row++)
		if (row->filter && row->filter->pref == filter->pref)
			return row->entry->terms->flags & HOOKCHAIN_FLAG_MANDATORY;
	return false;
}

/*
 * Only what a device receives can get to hardware filters first. netkit's programs run on
 * what the peer sends, and what they redirect never was this device's.
 */
static bool is_way_round(struct view *view, const struct outsider *outsider)
{
	if (outsider->what == HOOKCHAIN_OUTSIDE_OFFLOAD)
		return view->pipeline->point == HOOKCHAIN_POINT_INGRESS &&
		       !is_mandatory_filter(view, outsider->filter);
	return outsider->what != HOOKCHAIN_OUTSIDE_NETKIT;
}

void check_outside(struct view *view)
{
	const struct hc_pipeline *pipeline = view->pipeline;
	const struct hc_entry *entry = first_mandatory(pipeline);

	if (!entry)
		return;

	for (const struct outsider *o = find_outsiders(pipeline); o; o = o->next)
		if (is_way_round(view, o))
			report_way(pipeline, entry, way_of(o), remove_outsider(pipeline, o));

	for (const struct row *row = view->rows; row < view->rows + view->count; row++) {
		if (!has_trait(row->entry, HOOKCHAIN_TRAIT_OFFLOADED))
			continue;
		view_add_details(view);
		report_way(pipeline, entry,
			   phrase("%s, which runs in hardware,", describe_entry(row->entry)),
			   leave_flowtable(pipeline, row->object));
	}
}
