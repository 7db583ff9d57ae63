// SPDX-License-Identifier: GPL-2.0
/* hookctl names: the words that a command could take, one on each line, for completion. */
#include <string.h>

#include "survey/survey.h"

enum subject { DEVICES, OWNERS, ENTRIES, ATTACHMENTS, PLACEMENTS };

static const char *subject_name(unsigned int subject)
{
	static const char *const names[] = {
		"devices", "owners", "entries", "attachments", "placements",
	};

	return subject < ARRAY_SIZE(names) ? names[subject] : NULL;
}

/* Once each. Nobody types a name that has invisible bytes, and it could act on the terminal. */
static void print_name(const char *name)
{
	void **printed;

	if (!name || strcmp(escaped(name), name))
		return;
	printed = memo_slot(format("name %s", name));
	if (!*printed)
		puts(name);
	*printed = printed;
}

static void print_names(const struct hc_pipeline *pipeline, enum subject subject)
{
	if (subject == DEVICES)
		print_name(pipeline->dev);
	for (const struct hc_entry *entry = pipeline->entries; entry; entry = entry->next) {
		if (subject == OWNERS)
			print_name(entry->terms->owner);
		else if (subject == ENTRIES && *entry->name && !is_span(entry))
			print_name(describe_name(entry->kind, literal_glob(entry->name)));
		else if (subject == ATTACHMENTS && entry->kind == HOOKCHAIN_KIND_BPF)
			print_name(entry->name);
	}
	for (const struct hc_placement *p = pipeline->placements; p; p = p->next) {
		if (subject == OWNERS)
			print_name(p->terms->owner);
		else if (subject == PLACEMENTS)
			print_name(describe_selector(&p->selector));
	}
}

static void print_list(struct hc_list *list, struct scope scope, enum subject subject)
{
	for (const struct hc_pipeline *p = hc_list_first(list); p; p = p->next)
		if (p->ifindex || is_in_scope(p, scope))
			print_names(p, subject);
	hc_list_free(list);
}

void do_names(char **words)
{
	struct scope scope;
	int subject;

	words++;
	subject = take_name(&words, subject_name);
	if (subject < 0)
		unexpected(words, "devices, owners, entries, attachments or placements");
	scope = take_scope(&words);
	if (*words)
		unexpected(words, NULL);

	if (subject == DEVICES)
		for (const struct link *link = all_links(); link; link = link->next)
			print_name(link->name);
	else if (!scope.dev || find_link(scope.dev, 0))
		print_list(get_pipelines(scope, 0), scope, subject);
	print_list(get_standing(), scope, subject);
}
