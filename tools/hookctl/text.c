// SPDX-License-Identifier: GPL-2.0
/* Output for people. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "hookctl.h"

#define COUNTERS	6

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

static int digits(uint64_t number)
{
	return snprintf(NULL, 0, "%ju", (uintmax_t)number);
}

static struct columns measure(const struct hc_entry *entry)
{
	struct columns c = { .id = 2, .kind = 4, .name = 4, .counters = { 4, 5, 5, 5, 5, 7 } };

	for (; entry; entry = entry->next) {
		c.id = MAX(c.id, digits(entry->id));
		c.kind = MAX(c.kind, (int)strlen(known(hc_kind_name(entry->kind))));
		c.name = MAX(c.name, print_escaped(NULL, entry->name));
		if (!entry->stats)
			continue;
		c.with_counters = true;
		for (int i = 0; i < COUNTERS; i++)
			c.counters[i] = MAX(c.counters[i], digits(counter(entry->stats, i)));
	}
	return c;
}

/* Spaces that are owed to the next word, so that no line ends in any. */
static int gap;

static void print_word(const char *text)
{
	printf("%*s", gap, "");
	print_escaped(stdout, text);
	gap = 1;
}

static void print_and_free(char *text)
{
	print_word(text);
	free(text);
}

static void print_left(const char *text, int width)
{
	print_word(text);
	gap += width - print_escaped(NULL, text);
}

static void print_right(const char *text, int width)
{
	gap += width - strlen(text);
	print_word(text);
}

static void print_number(uint64_t number, int width)
{
	gap += width ? width - digits(number) : 0;
	print_and_free(format("%ju", (uintmax_t)number));
}

static void end_line(void)
{
	putchar('\n');
	gap = 0;
}

static void print_kinds(uint32_t kinds)
{
	if (!kinds)
		print_word("none");
	for (unsigned int kind = 0; kinds; kind++, kinds >>= 1) {
		if (!(kinds & 1))
			continue;
		print_word(known(hc_kind_name(kind)));
		if (kinds > 1) {
			putchar(',');
			gap = 0;
		}
	}
}

static void print_bypass(const struct hc_bypass *bypass)
{
	print_word("bypass");
	print_kinds(bypass->kinds);
	if (hc_scope_name(bypass->scope))
		print_word(hc_scope_name(bypass->scope));
	if (bypass->mask)
		print_and_free(format("mark 0x%x/0x%x", bypass->mark, bypass->mask));
}

static void print_terms(const struct hc_terms *terms)
{
	if (terms->where)
		print_and_free(describe_position(terms));
	for (uint32_t flag = 1; flag; flag <<= 1)
		if (terms->flags & flag)
			print_word(known(hc_flag_name(flag)));
	if (terms->has_on_ok_skip) {
		print_word("on-ok skip");
		print_kinds(terms->on_ok_skip);
	}
	if (terms->bypass.kinds)
		print_bypass(&terms->bypass);
	if (options.details && terms->owner) {
		print_word("owner");
		print_word(terms->owner);
	}
}

static void print_notes(const struct hc_entry *entry)
{
	print_terms(entry->terms);
	if (options.details && entry->engine) {
		print_word("engine");
		print_word(known(hc_engine_name(entry->engine)));
	}
	if (options.details && entry->prog_id) {
		print_word("prog-id");
		print_number(entry->prog_id, 0);
	}
	if (options.details && entry->origin)
		print_word(entry->origin);
}

static void print_titles(const struct columns *c)
{
	gap = 2;
	print_right("ID", c->id);
	print_left("KIND", c->kind);
	print_left("NAME", c->name);
	for (int i = 0; c->with_counters && i < COUNTERS; i++)
		print_right(counter_titles[i], c->counters[i]);
	end_line();
}

static void print_row(const struct hc_entry *entry, const struct columns *c)
{
	gap = 2;
	if (entry->id)
		print_number(entry->id, c->id);
	else
		print_right("-", c->id);
	print_left(known(hc_kind_name(entry->kind)), c->kind);
	print_left(entry->name, c->name);
	for (int i = 0; entry->stats && i < COUNTERS; i++)
		print_number(counter(entry->stats, i), c->counters[i]);
	gap++;
	print_notes(entry);
	end_line();
}

static void print_placement(const struct hc_placement *placement)
{
	print_word("place");
	print_and_free(describe_selector(&placement->selector));
	print_terms(placement->terms);
}

static void print_change(const struct hc_change *change)
{
	const struct hc_entry *entry = change->entry;

	print_word(known(hc_event_name(change->event)));
	if (entry) {
		print_and_free(format("%s:%s", known(hc_kind_name(entry->kind)), entry->name));
		print_notes(entry);
	}
	if (change->placement)
		print_placement(change->placement);
}

static void print_heading(const struct hc_pipeline *pipeline)
{
	print_word(pipeline->dev);
	print_word(known(hc_point_name(pipeline->point)));
	if (!pipeline->ifindex) {
		print_word("standing");
		return;
	}
	print_word("generation");
	print_number(pipeline->generation, 0);
	if (options.details && pipeline->mode >= 0) {
		print_word("mode");
		print_word(known(hc_mode_name(pipeline->mode)));
	} else if (pipeline->mode == HOOKCHAIN_MODE_CLOSED) {
		print_word("closed");
	}
}

static void text_pipeline(const struct hc_pipeline *pipeline, bool with_changes)
{
	struct columns columns = measure(pipeline->entries);

	print_heading(pipeline);
	if (pipeline->mode == HOOKCHAIN_MODE_CLOSED)
		print_word("(drops every packet)");
	end_line();
	if (pipeline->entries)
		print_titles(&columns);
	for (const struct hc_entry *entry = pipeline->entries; entry; entry = entry->next)
		print_row(entry, &columns);
	for (const struct hc_placement *p = pipeline->placements; p; p = p->next) {
		gap = 2;
		print_placement(p);
		end_line();
	}
	for (const struct hc_change *c = pipeline->changes; with_changes && c; c = c->next) {
		gap = 2;
		print_word("would");
		print_change(c);
		end_line();
	}
}

static void text_event(const struct hc_event *event)
{
	print_heading(event->pipeline);
	if (event->pipeline->changes)
		print_change(event->pipeline->changes);
	else
		print_word("update");
	print_and_free(format("by %s[%u]", event->comm, event->pid));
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
	.end = nothing,
	.event = text_event,
	.lost = text_lost,
};
