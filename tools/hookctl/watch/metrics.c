// SPDX-License-Identifier: GPL-2.0
/* hookctl metrics: the counters, in Prometheus's text format. */
#include "hookctl.h"

enum { CONT, OK, DROP, TAKEN, SKIPPED, MAX_VALUES };
enum { ENTRIES, CLOSED, CHANGES };

/* All that has the same labels is added up, since a series may appear only once. */
struct series {
	struct series *next;
	const char *labels;
	uint64_t values[MAX_VALUES];
};

struct table {
	struct series *first, **end;
};

static const struct family {
	const char *name, *type, *help;
} packets = {
	"hookchain_entry_packets_total", "counter", "Packets that an entry ran on, by verdict.",
}, skipped = {
	"hookchain_entry_skipped_packets_total", "counter", "Packets that went past an entry.",
}, of_pipelines[] = {
	[ENTRIES] = { "hookchain_pipeline_entries", "gauge", "Entries in a pipeline." },
	[CLOSED] = { "hookchain_pipeline_closed", "gauge", "Pipelines that drop every packet." },
	[CHANGES] = { "hookchain_pipeline_changes_total", "counter", "Changes to a pipeline." },
};

/* The name as text output has it, and then as a label's value. */
static const char *label(const char *name)
{
	return backslashed(escaped(name), "\\\"");
}

static uint64_t *values_of(struct table *table, const char *labels)
{
	void **slot = memo_slot(format("series %s", labels));
	struct series *series = *slot;

	if (!series) {
		series = scratch(sizeof(*series));
		series->labels = labels;
		*table->end = series;
		table->end = &series->next;
		*slot = series;
	}
	return series->values;
}

static void add_entry(struct table *entries, const char *where, const struct hc_entry *entry)
{
	uint64_t *values = values_of(entries, phrase("%s,kind=\"%s\",name=\"%s\"", where,
						     known(hc_kind_name(entry->kind)),
						     label(entry->name)));

	values[CONT] += entry->stats->cont;
	values[OK] += entry->stats->ok;
	values[DROP] += entry->stats->drop;
	values[TAKEN] += entry->stats->taken;
	values[SKIPPED] += entry->stats->skipped;
}

static void add_pipeline(struct table *pipelines, struct table *entries,
			 const struct hc_pipeline *pipeline, bool sum)
{
	const char *where = phrase("%spoint=\"%s\"",
				   sum ? "" : phrase("dev=\"%s\",", label(pipeline->dev)),
				   known(hc_point_name(pipeline->point)));
	uint64_t *values = values_of(pipelines, where);

	values[CLOSED] += pipeline->mode == HOOKCHAIN_MODE_CLOSED;
	values[CHANGES] += pipeline->generation;
	for (const struct hc_entry *entry = pipeline->entries; entry; entry = entry->next) {
		values[ENTRIES]++;
		add_entry(entries, where, entry);
	}
}

static void print_heading(const struct family *family)
{
	printf("# HELP %s %s\n# TYPE %s %s\n", family->name, family->help, family->name,
	       family->type);
}

static void print_family(const struct family *family, const struct series *series, int value)
{
	print_heading(family);
	for (; series; series = series->next)
		printf("%s{%s} %ju\n", family->name, series->labels,
		       (uintmax_t)series->values[value]);
}

static void print_verdicts(const struct series *series)
{
	print_heading(&packets);
	for (; series; series = series->next)
		for (int verdict = CONT; verdict <= TAKEN; verdict++)
			printf("%s{%s,verdict=\"%s\"} %ju\n", packets.name, series->labels,
			       hc_verdict_name(verdict), (uintmax_t)series->values[verdict]);
}

void do_metrics(char **words)
{
	struct table pipelines = { .end = &pipelines.first }, entries = { .end = &entries.first };
	struct hc_list *list;
	struct scope scope;
	bool sum;

	words++;
	scope = take_scope(&words);
	sum = take(&words, "sum");
	if (*words)
		unexpected(words, NULL);
	if (options.json)
		fail(BAD_INPUT, "this is Prometheus's format: 'hookctl -j -s show' prints JSON");

	list = get_pipelines(scope, HC_WITH_STATS);
	for (const struct hc_pipeline *p = hc_list_first(list); p; p = p->next)
		add_pipeline(&pipelines, &entries, p, sum);
	hc_list_free(list);

	print_verdicts(entries.first);
	print_family(&skipped, entries.first, SKIPPED);
	for (size_t i = 0; i < ARRAY_SIZE(of_pipelines); i++)
		print_family(&of_pipelines[i], pipelines.first, i);
}
