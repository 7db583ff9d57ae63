// SPDX-License-Identifier: GPL-2.0
/* Output for people. */
#include <string.h>
#include <sys/param.h>

#include "print.h"

enum { SEEN, CONT, OK, DROP, TAKEN, SKIPPED, COUNTERS };

static const char *const counter_titles[COUNTERS] = {
	"SEEN", "CONT", "OK", "DROP", "TAKEN", "SKIPPED",
};

/* The widths of one pipeline's table. */
struct columns {
	int id, kind, name, counters[COUNTERS];
	bool with_counters;
};

static uint64_t counter(const struct hc_stats *stats, int i)
{
	const uint64_t values[COUNTERS] = {
		stats->seen, stats->cont, stats->ok, stats->drop, stats->taken, stats->skipped,
	};

	return values[i];
}

static struct columns measure(const struct hc_entry *entry)
{
	struct columns c = { .id = 2, .kind = 4, .name = 4, .counters = { 4, 5, 5, 5, 5, 7 } };

	for (; entry; entry = entry->next) {
		c.id = MAX(c.id, digits(entry->id));
		c.kind = MAX(c.kind, (int)strlen(known(hc_kind_name(entry->kind))));
		c.name = MAX(c.name, print_escaped(NULL, entry->name));
		if (!options.stats || !entry->stats)
			continue;
		c.with_counters = true;
		for (int i = 0; i < COUNTERS; i++)
			c.counters[i] = MAX(c.counters[i], digits(counter(entry->stats, i)));
	}
	return c;
}

static const char *decimal(uint64_t number)
{
	return phrase("%ju", (uintmax_t)number);
}

/* Either is left out if there is no value. */
static void print_field(const char *keyword, const char *value)
{
	if (!value)
		return;
	print_word(keyword);
	print_word(value);
}

static void print_nonzero(const char *keyword, uint64_t number)
{
	print_field(keyword, number ? decimal(number) : NULL);
}

static void print_terms(const struct hc_terms *terms)
{
	if (terms->where)
		print_word(describe_position(terms, describe_selector));
	print_word(describe_options(terms));
	if (options.details)
		print_field("owner", terms->owner);
}

static void print_notes(const struct hc_entry *entry)
{
	print_terms(entry->terms);
	if (!options.details)
		return;
	print_field("engine", entry->engine ? known(hc_engine_name(entry->engine)) : NULL);
	print_nonzero("prog-id", entry->prog_id);
	print_word(entry->origin ?: "");
}

static void print_titles(const struct columns *c)
{
	indent(2);
	print_right(PLAIN, "ID", c->id);
	print_left("KIND", c->kind);
	print_left("NAME", c->name);
	for (int i = 0; c->with_counters && i < COUNTERS; i++)
		print_right(PLAIN, counter_titles[i], c->counters[i]);
	end_line();
}

static void print_row(const struct row *row, const struct columns *c)
{
	const struct hc_entry *entry = row->entry;

	indent(2);
	print_right(PLAIN, entry->id ? decimal(entry->id) : "-", c->id);
	print_left(known(hc_kind_name(entry->kind)), c->kind);
	print_left(entry->name, c->name);
	for (int i = 0; c->with_counters && i < COUNTERS; i++)
		print_right(i == DROP && entry->stats->drop ? RED : PLAIN,
			    decimal(counter(entry->stats, i)), c->counters[i]);
	indent(1);
	print_notes(entry);
	if (row->ended_by)
		print_coloured(YELLOW, phrase("never reached: %s ends it",
					      describe_entry(row->ended_by->entry)));
	else if (row->unreached)
		print_coloured(YELLOW, "never reached: every packet skips it");
	end_line();
}

static void print_handles(const struct tc_filter *filter)
{
	print_word("handle");
	for (unsigned int i = 0; i < MIN(filter->rules, MAX_HANDLES); i++)
		print_word(filter->handles[i]);
	if (filter->rules > MAX_HANDLES)
		print_word(phrase("and %u more", filter->rules - MAX_HANDLES));
	print_nonzero("block", filter->block);
}

/* How other tools know the entry, and what placed it: a line under its name. */
static void print_ties(const struct view *view, const struct row *row, const struct columns *c)
{
	const struct hc_placement *p = view->pipeline->placements;
	bool has_handles = row->filter && row->filter->rules;
	const struct hc_details *details = row->entry->details;

	if (!row->link_id && !has_handles && !row->object && !(details && details->placed_by_len))
		return;

	indent(2 + c->id + 1 + c->kind + 1);
	print_nonzero("link-id", row->link_id);
	if (has_handles)
		print_handles(row->filter);
	if (row->object)
		print_nonzero("handle", row->object->handle);
	for (unsigned int i = 0; p; p = p->next, i++)
		if (is_placed_by(row->entry, i))
			print_field("placed-by", describe_selector(&p->selector));
	end_line();
}

static void print_outsider(const struct outsider *outsider)
{
	indent(2);
	print_word("outside");
	print_word(describe_outsider(outsider));
	if (options.details || !outsider->name)
		print_nonzero("prog-id", outsider->prog_id);
	if (options.details)
		print_nonzero("link-id", outsider->link_id);
	end_line();
}

static void print_placement(const struct hc_placement *placement)
{
	print_field("place", describe_selector(&placement->selector));
	print_terms(placement->terms);
}

static void print_change(const struct hc_change *change)
{
	print_word(known(hc_event_name(change->event)));
	if (change->entry) {
		print_word(describe_entry(change->entry));
		print_notes(change->entry);
	}
	if (change->placement)
		print_placement(change->placement);
}

static void print_heading(const struct hc_pipeline *pipeline, bool is_stock)
{
	print_coloured(BOLD, phrase("%s %s", pipeline->dev, known(hc_point_name(pipeline->point))));
	if (is_stock || !pipeline->ifindex) {
		print_word(is_stock ? "without hookchain" : "standing");
		return;
	}
	print_field("generation", decimal(pipeline->generation));
	if (options.details && pipeline->mode >= 0)
		print_field("mode", known(hc_mode_name(pipeline->mode)));
	else if (pipeline->mode == HOOKCHAIN_MODE_CLOSED)
		print_word("closed");
}

static void print_table(const struct view *view)
{
	struct columns columns = measure(view->pipeline->entries);

	if (view->count)
		print_titles(&columns);
	for (const struct row *row = view->rows; row < view->rows + view->count; row++) {
		print_row(row, &columns);
		if (options.details)
			print_ties(view, row, &columns);
	}
}

static void text_pipeline(const struct view *view, bool with_changes)
{
	const struct hc_pipeline *pipeline = view->pipeline;

	print_heading(pipeline, view->is_stock);
	if (pipeline->mode == HOOKCHAIN_MODE_CLOSED)
		print_coloured(RED, "(drops every packet)");
	end_line();
	print_table(view);
	for (const struct hc_placement *p = pipeline->placements; p; p = p->next) {
		indent(2);
		print_placement(p);
		end_line();
	}
	for (const struct outsider *o = view->outsiders; o; o = o->next)
		print_outsider(o);
	for (const struct hc_change *c = pipeline->changes; with_changes && c; c = c->next) {
		indent(2);
		print_word("would");
		print_change(c);
		end_line();
	}
}

static void text_finding(const struct finding *finding)
{
	print_coloured(BOLD, phrase("%s %s:", finding->dev, known(hc_point_name(finding->point))));
	print_word(finding->message);
	end_line();
	if (!finding->fix)
		return;
	indent(2);
	print_field("fix:", finding->fix);
	end_line();
}

static void text_event(const struct hc_event *event)
{
	print_heading(event->pipeline, false);
	if (event->pipeline->changes)
		print_change(event->pipeline->changes);
	else
		print_word("update");
	print_word(phrase("by %s[%u]", event->comm, event->pid));
	end_line();
}

static void text_lost(void)
{
	puts("lost events: 'hookctl show' has the current state");
}

static void nothing(void)
{
}

const struct printer text_printer = {
	.begin = nothing,
	.pipeline = text_pipeline,
	.finding = text_finding,
	.end = nothing,
	.event = text_event,
	.lost = text_lost,
	.record = text_record,
	.lost_records = text_lost_records,
};
