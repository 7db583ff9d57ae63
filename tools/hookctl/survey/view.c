// SPDX-License-Identifier: GPL-2.0
/* Put a pipeline's entries beside what tcx, tc and nft say of them. */
#include <stdlib.h>
#include <string.h>

#include "survey.h"

struct view *view_new(const struct hc_pipeline *pipeline)
{
	unsigned int count = 0;
	struct view *view;

	for (const struct hc_entry *entry = pipeline->entries; entry; entry = entry->next)
		count++;
	view = scratch(sizeof(*view) + count * sizeof(*view->rows));
	view->pipeline = pipeline;
	for (const struct hc_entry *entry = pipeline->entries; entry; entry = entry->next)
		view->rows[view->count++].entry = entry;
	return view;
}

/* @placement counts from 0 in the pipeline's list. */
bool is_placed_by(const struct hc_entry *entry, unsigned int placement)
{
	const struct hc_details *details = entry->details;

	return details && placement / 32 < details->placed_by_len &&
	       details->placed_by[placement / 32] & 1U << placement % 32;
}

bool has_trait(const struct hc_entry *entry, enum hookchain_trait trait)
{
	return entry->details && entry->details->traits & trait;
}

/* Whether it stands for a long run of tc filters. */
bool is_span(const struct hc_entry *entry)
{
	return entry->kind == HOOKCHAIN_KIND_TC && !strchr(entry->name, '/');
}

static bool has_kind(const struct view *view, enum hookchain_kind kind)
{
	for (unsigned int i = 0; i < view->count; i++)
		if (view->rows[i].entry->kind == kind)
			return true;
	return false;
}

static void add_links(struct view *view)
{
	const struct attached tcx = tcx_programs(view->pipeline->ifindex, view->pipeline->point);

	for (struct row *row = view->rows; row < view->rows + view->count; row++)
		if (row->entry->kind == HOOKCHAIN_KIND_TCX)
			row->link_id = link_of(&tcx, row->entry->prog_id);
}

static void **filter_memo(const struct hc_pipeline *pipeline, unsigned long pref)
{
	return memo_slot(format("filter %u %u %lu", pipeline->ifindex, pipeline->point, pref));
}

static void add_filters(struct view *view)
{
	const struct hc_pipeline *pipeline = view->pipeline;

	for (const struct tc_filter *filter = tc_filters(pipeline->ifindex, pipeline->point);
	     filter; filter = filter->next)
		*filter_memo(pipeline, filter->pref) = (void *)filter;

	for (struct row *row = view->rows; row < view->rows + view->count; row++)
		if (row->entry->kind == HOOKCHAIN_KIND_TC && !is_span(row->entry))
			row->filter = *filter_memo(pipeline, strtoul(row->entry->name, NULL, 10));
}

/* This takes RTNL, so it is done only on demand. What has just gone is left out. */
void view_add_details(struct view *view)
{
	if (view->has_details || !view->pipeline->ifindex)
		return;
	view->has_details = true;

	if (has_kind(view, HOOKCHAIN_KIND_TCX))
		add_links(view);
	if (has_kind(view, HOOKCHAIN_KIND_TC))
		add_filters(view);
	for (struct row *row = view->rows; row < view->rows + view->count; row++)
		if (row->entry->kind == HOOKCHAIN_KIND_NFT)
			row->object = nft_object(row->entry->name,
						 has_trait(row->entry, HOOKCHAIN_TRAIT_FLOWTABLE));
}
