// SPDX-License-Identifier: GPL-2.0
/* Output for programs. The manual page lists the keys. */
#include <json-c/json.h>
#include <stdlib.h>

#include "hookctl.h"

static struct json_object *pipelines;

static struct json_object *new_object(void)
{
	return allocated(json_object_new_object());
}

static struct json_object *put(struct json_object *object, const char *key,
			       struct json_object *value)
{
	if (json_object_object_add_ex(object, key, allocated(value),
				      JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT))
		allocated(NULL);
	return value;
}

static struct json_object *append(struct json_object *array, struct json_object *value)
{
	if (json_object_array_add(array, allocated(value)))
		allocated(NULL);
	return value;
}

static struct json_object *put_array(struct json_object *object, const char *key)
{
	return put(object, key, json_object_new_array_ext(1));
}

static void put_number(struct json_object *object, const char *key, uint64_t number)
{
	put(object, key, json_object_new_uint64(number));
}

static void put_text(struct json_object *object, const char *key, const char *text)
{
	char *valid = valid_utf8(text);

	put(object, key, json_object_new_string(valid));
	free(valid);
}

static void put_and_free(struct json_object *object, const char *key, char *text)
{
	put_text(object, key, text);
	free(text);
}

static void put_kinds(struct json_object *object, const char *key, uint32_t kinds)
{
	struct json_object *names = put_array(object, key);

	for (unsigned int kind = 0; kind < 32; kind++)
		if (kinds & 1U << kind)
			append(names, json_object_new_string(known(hc_kind_name(kind))));
}

static void put_flags(struct json_object *object, const char *key, uint32_t flags,
		      const char *(*name_of)(unsigned int flag))
{
	struct json_object *names = put_array(object, key);

	for (uint32_t flag = 1; flag; flag <<= 1)
		if (flags & flag)
			append(names, json_object_new_string(known(name_of(flag))));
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
	if (terms->owner)
		put_text(object, "owner", terms->owner);
	if (terms->where)
		put_and_free(object, "position", describe_position(terms));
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
	if (entry->id)
		put_number(object, "id", entry->id);
	put_text(object, "kind", known(hc_kind_name(entry->kind)));
	put_text(object, "name", entry->name);
	put_terms(object, entry->terms);
	if (options.details && entry->engine)
		put_text(object, "engine", known(hc_engine_name(entry->engine)));
	if (options.details && entry->prog_id)
		put_number(object, "prog_id", entry->prog_id);
	if (options.details && entry->origin)
		put_text(object, "program", entry->origin);
	if (options.stats && entry->stats)
		fill_stats(put(object, "stats", new_object()), entry->stats);
}

static void fill_placement(struct json_object *object, const struct hc_placement *placement)
{
	put_and_free(object, "selector", describe_selector(&placement->selector));
	put_terms(object, placement->terms);
}

static void put_subject(struct json_object *object, const struct hc_change *change)
{
	if (change->entry)
		fill_entry(put(object, "entry", new_object()), change->entry);
	if (change->placement)
		fill_placement(put(object, "placement", new_object()), change->placement);
}

static void put_heading(struct json_object *object, const struct hc_pipeline *pipeline)
{
	put_text(object, "dev", pipeline->dev);
	if (pipeline->ifindex)
		put_number(object, "ifindex", pipeline->ifindex);
	put_text(object, "point", known(hc_point_name(pipeline->point)));
	if (pipeline->ifindex)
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

static void json_pipeline(const struct hc_pipeline *pipeline, bool with_changes)
{
	struct json_object *object = append(pipelines, new_object()), *array;

	put_heading(object, pipeline);
	if (!pipeline->ifindex) {
		put(object, "standing", json_object_new_boolean(true));
		put_array(object, "entries");
	}
	array = put_array(object, pipeline->ifindex ? "entries" : "attachments");
	for (const struct hc_entry *entry = pipeline->entries; entry; entry = entry->next)
		fill_entry(append(array, new_object()), entry);
	array = put_array(object, "placements");
	for (const struct hc_placement *p = pipeline->placements; p; p = p->next)
		fill_placement(append(array, new_object()), p);
	if (with_changes)
		put_changes(object, pipeline->changes);
}

static void print_and_free(struct json_object *value)
{
	int flags = JSON_C_TO_STRING_NOSLASHESCAPE;

	if (options.pretty)
		flags |= JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;
	puts(allocated((char *)json_object_to_json_string_ext(value, flags)));
	json_object_put(value);
}

static void json_begin(void)
{
	pipelines = allocated(json_object_new_array());
}

static void json_end(void)
{
	print_and_free(pipelines);
}

static void json_event(const struct hc_event *event)
{
	const struct hc_change *change = event->pipeline->changes;
	struct json_object *object = new_object();

	put_text(object, "event", change ? known(hc_event_name(change->event)) : "update");
	put_heading(object, event->pipeline);
	put_number(object, "pid", event->pid);
	put_text(object, "comm", event->comm);
	if (change)
		put_subject(object, change);
	print_and_free(object);
}

static void json_lost(void)
{
	struct json_object *object = new_object();

	put_text(object, "event", "lost");
	print_and_free(object);
}

const struct printer json_printer = {
	.begin = json_begin,
	.pipeline = json_pipeline,
	.end = json_end,
	.event = json_event,
	.lost = json_lost,
};
