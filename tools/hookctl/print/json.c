// SPDX-License-Identifier: GPL-2.0
/* Output for programs. The manual page lists the keys. */
#include <json-c/json.h>

#include "print.h"

/* Pipelines or findings. */
static struct json_object *items;

static void put_flags(struct json_object *object, const char *key, uint32_t flags,
		      const char *(*name_of)(unsigned int flag))
{
	struct json_object *names = put_array(object, key);

	for (uint32_t flag = 1; flag; flag <<= 1)
		if (flags & flag)
			append(names, new_text(known(name_of(flag))));
}

static void fill_bypass(struct json_object *object, const struct hc_bypass *bypass)
{
	put_kinds(object, "kinds", bypass->kinds);
	put_flags(object, "scope", bypass->scope, hc_scope_name);
	if (bypass->mask) {
		put_number(object, "mark", bypass->mark);
		put_number(object, "mask", bypass->mask);
	}
}

static void put_terms(struct json_object *object, const struct hc_terms *terms)
{
	put_flags(object, "flags", terms->flags, hc_flag_name);
	put_text(object, "owner", terms->owner);
	if (terms->where)
		put_text(object, "position", describe_position(terms, describe_selector));
	if (terms->has_on_ok_skip)
		put_kinds(object, "on_ok_skip", terms->on_ok_skip);
	if (terms->bypass.kinds)
		fill_bypass(put(object, "bypass", new_object()), &terms->bypass);
}

static void fill_stats(struct json_object *object, const struct hc_stats *stats)
{
	put_number(object, "seen", stats->seen);
	put_number(object, "cont", stats->cont);
	put_number(object, "ok", stats->ok);
	put_number(object, "drop", stats->drop);
	put_number(object, "taken", stats->taken);
	put_number(object, "skipped", stats->skipped);
}

static void fill_entry(struct json_object *object, const struct hc_entry *entry)
{
	put_identity(object, entry->id, entry->kind, entry->name);
	put_terms(object, entry->terms);
	if (options.details) {
		put_text(object, "engine",
			 entry->engine ? known(hc_engine_name(entry->engine)) : NULL);
		put_nonzero(object, "prog_id", entry->prog_id);
		put_text(object, "program", entry->origin);
	}
	if (options.stats && entry->stats)
		fill_stats(put(object, "stats", new_object()), entry->stats);
}

static void put_reference(struct json_object *object, const char *key, const struct hc_entry *entry)
{
	if (entry)
		put_identity(put(object, key, new_object()), entry->id, entry->kind, entry->name);
}

static void put_filter(struct json_object *object, const struct tc_filter *filter)
{
	struct json_object *handles = put_array(object, "handles");

	for (unsigned int i = 0; i < filter->rules && i < MAX_HANDLES; i++)
		append(handles, new_text(filter->handles[i]));
	put_number(object, "rules", filter->rules);
	put_nonzero(object, "block", filter->block);
}

static void put_ties(struct json_object *object, const struct view *view, const struct row *row)
{
	const struct hc_placement *p = view->pipeline->placements;
	struct json_object *placed_by = NULL;

	put_nonzero(object, "link_id", row->link_id);
	if (row->filter)
		put_filter(object, row->filter);
	if (row->object)
		put_number(object, "handle", row->object->handle);
	for (unsigned int i = 0; p; p = p->next, i++) {
		if (!is_placed_by(row->entry, i))
			continue;
		placed_by = placed_by ?: put_array(object, "placed_by");
		append(placed_by, new_text(describe_selector(&p->selector)));
	}
}

static void fill_row(struct json_object *object, const struct view *view, const struct row *row)
{
	fill_entry(object, row->entry);
	put_if_true(object, "never_reached", row->unreached);
	put_reference(object, "ended_by", row->ended_by ? row->ended_by->entry : NULL);
	if (options.details)
		put_ties(object, view, row);
}

static void fill_placement(struct json_object *object, const struct hc_placement *placement)
{
	put_text(object, "selector", describe_selector(&placement->selector));
	put_terms(object, placement->terms);
}

static void put_outsiders(struct json_object *object, const struct outsider *outsider)
{
	struct json_object *array = outsider ? put_array(object, "outside") : NULL;

	for (; outsider; outsider = outsider->next) {
		struct json_object *item = append(array, new_object());

		put_text(item, "type", known(hc_outside_name(outsider->what)));
		put_text(item, "mode", outsider->mode);
		put_text(item, "name", outsider->name);
		put_nonzero(item, "prog_id", outsider->prog_id);
		put_nonzero(item, "link_id", outsider->link_id);
	}
}

static void put_subject(struct json_object *object, const struct hc_change *change)
{
	if (change->entry)
		fill_entry(put(object, "entry", new_object()), change->entry);
	if (change->placement)
		fill_placement(put(object, "placement", new_object()), change->placement);
}

static void put_heading(struct json_object *object, const struct hc_pipeline *pipeline,
			bool is_stock)
{
	put_text(object, "dev", pipeline->dev);
	put_nonzero(object, "ifindex", pipeline->ifindex);
	put_text(object, "point", known(hc_point_name(pipeline->point)));
	put_if_true(object, "stock", is_stock);
	if (pipeline->ifindex && !is_stock)
		put_number(object, "generation", pipeline->generation);
	if (pipeline->mode >= 0)
		put_text(object, "mode", known(hc_mode_name(pipeline->mode)));
}

static void put_changes(struct json_object *object, const struct hc_change *change)
{
	struct json_object *changes = put_array(object, "changes");

	for (; change; change = change->next) {
		struct json_object *item = append(changes, new_object());

		put_text(item, "event", known(hc_event_name(change->event)));
		put_subject(item, change);
	}
}

static void json_pipeline(const struct view *view, bool with_changes)
{
	struct json_object *object = append(items, new_object()), *array;
	const struct hc_pipeline *pipeline = view->pipeline;

	put_heading(object, pipeline, view->is_stock);
	if (!pipeline->ifindex) {
		put_if_true(object, "standing", true);
		put_array(object, "entries");
	}
	array = put_array(object, pipeline->ifindex ? "entries" : "attachments");
	for (const struct row *row = view->rows; row < view->rows + view->count; row++)
		fill_row(append(array, new_object()), view, row);
	array = put_array(object, "placements");
	for (const struct hc_placement *p = pipeline->placements; p; p = p->next)
		fill_placement(append(array, new_object()), p);
	put_outsiders(object, view->outsiders);
	if (with_changes)
		put_changes(object, pipeline->changes);
}

static void json_finding(const struct finding *finding)
{
	struct json_object *object = append(items, new_object());

	put_text(object, "problem", finding->problem);
	put_text(object, "dev", finding->dev);
	put_text(object, "point", known(hc_point_name(finding->point)));
	put_reference(object, "entry", finding->entry);
	put_reference(object, "by", finding->by);
	if (finding->placement)
		fill_placement(put(object, "placement", new_object()), finding->placement);
	put_text(object, "message", finding->message);
	put_text(object, "fix", finding->fix);
}

static void json_begin(void)
{
	items = allocated(json_object_new_array());
}

static void json_end(void)
{
	print_json(items);
}

static void json_event(const struct hc_event *event)
{
	const struct hc_change *change = event->pipeline->changes;
	struct json_object *object = new_object();

	put_text(object, "event", change ? known(hc_event_name(change->event)) : "update");
	put_heading(object, event->pipeline, false);
	put_number(object, "pid", event->pid);
	put_text(object, "comm", event->comm);
	if (change)
		put_subject(object, change);
	print_json(object);
}

static void json_lost(void)
{
	struct json_object *object = new_object();

	put_text(object, "event", "lost");
	print_json(object);
}

const struct printer json_printer = {
	.begin = json_begin,
	.pipeline = json_pipeline,
	.finding = json_finding,
	.end = json_end,
	.event = json_event,
	.lost = json_lost,
	.record = json_record,
	.lost_records = json_lost_records,
};
