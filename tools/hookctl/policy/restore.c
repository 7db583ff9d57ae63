// SPDX-License-Identifier: GPL-2.0
/* hookctl restore: leave the admin, and any owner that some files name, with just their lines. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "policy.h"
#include "survey/survey.h"

struct restore {
	bool all_standing;
	/* What the files say, and what is to be done about it. */
	struct transaction files;
	struct transaction txn;
	struct owners owners;
	/* The last change in the files with each key. */
	void *by_key;
};

/* The files are read at boot and from anywhere, so their paths start from where they are. */
static size_t read_file(struct transaction *files, const char *path)
{
	size_t first = files->count, lines = transaction_read(files, path);
	char *directory = realpath(dirname(phrase("%s", path)), NULL);

	for (size_t i = first; directory && i < files->count; i++)
		program_anchor(&files->changes[i].program, directory);
	free(directory);
	return lines;
}

static int is_conf(const struct dirent *entry)
{
	return !fnmatch("*.conf", entry->d_name, FNM_PERIOD);
}

static void read_path(struct transaction *files, const char *path)
{
	struct dirent **entries;
	int count = strcmp(path, "-") ? scandir(path, &entries, is_conf, alphasort) : -1;

	/* A save that fails leaves an empty file, which must not pass for an empty policy. */
	if (count < 0 && !read_file(files, path))
		fail(BAD_INPUT, "'%s' has no lines: for an empty policy, write 'format %d'", path,
		     FILE_FORMAT);
	for (int i = 0; i < count; i++) {
		read_file(files, phrase("%s/%s", path, entries[i]->d_name));
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

static void check_change(const struct hc_op *op)
{
	if (op->action == HOOKCHAIN_ACTION_DETACH || op->action == HOOKCHAIN_ACTION_UNPLACE)
		fail(BAD_INPUT, "restore removes what its files do not have: leave the line out");
	if (op->given & HC_OP_IF_GENERATION)
		fail(BAD_INPUT, "if-generation is for apply, not for restore");
}

static const struct link *link_named(const char *name)
{
	void **slot = memo_slot(format("link %s", name));

	*slot = *slot ?: (void *)find_link(name, 0);
	return *slot;
}

/* A line for a device that is not there yet has to be waiting for its first packet. */
static bool bind_line(const struct restore *r, struct hc_op *op)
{
	const struct link *link;

	if (is_pattern(op->dev) || op->flags & HOOKCHAIN_FLAG_STANDING)
		return true;
	link = r->all_standing && !r->txn.how.skip_missing ? NULL : link_named(op->dev);
	if (!link && r->txn.how.skip_missing)
		return false;

	if (link && !r->all_standing) {
		op->dev = link->name;
		op->ifindex = link->ifindex;
		return true;
	}
	if (!r->all_standing)
		notice("there is no such device yet, so the line is standing");
	op->flags |= HOOKCHAIN_FLAG_STANDING;
	/* Only a pattern can stand for a name with a backslash. */
	op->dev = replaced(op->dev, '\\', "[\\]");
	return true;
}

/*
 * As in apply, a later place or replace wins, and a second attach is a mistake, unless it
 * says the same: a file from save repeats what the files beside it have.
 */
static void claim_key(struct restore *r, struct change *change)
{
	void **slot = map_slot(&r->by_key, line_key(change));
	const struct change *other = *slot;

	if (other && change->op.name && change->op.action == HOOKCHAIN_ACTION_ATTACH &&
	    !read_the_same(change, other))
		fail(BAD_INPUT, "%s:%u has attached that name already, differently",
		     other->at.file, other->at.line);
	*slot = change;
}

static bool is_superseded(const struct restore *r, const struct change *change)
{
	return (change->op.name || is_placement(change)) &&
	       map_get(&r->by_key, line_key(change)) != change;
}

static struct policy wanted_policy(struct restore *r)
{
	struct change *changes = r->files.changes;
	bool *counts = scratch(r->files.count);
	struct policy policy = {};

	for (size_t i = 0; i < r->files.count; i++) {
		blame(&changes[i], NULL);
		check_change(&changes[i].op);
		owners_add(&r->owners, changes[i].op.owner);
		counts[i] = changes[i].op.dev && bind_line(r, &changes[i].op);
		if (counts[i])
			claim_key(r, &changes[i]);
	}
	blame(NULL, "restore");

	for (size_t i = 0; i < r->files.count; i++) {
		/* Unlike replace, attach is refused if the name is an agent's. */
		if (changes[i].op.action == HOOKCHAIN_ACTION_REPLACE)
			changes[i].op.action = HOOKCHAIN_ACTION_ATTACH;
		if (counts[i] && !is_superseded(r, &changes[i]))
			policy_add(&policy, &(struct line) { .change = changes[i] });
	}
	return policy;
}

/* A line that is bound to a socket is an agent's, whatever owner it gave. */
static struct policy present_policy(struct owners *owners)
{
	struct policy all = snapshot(owners), policy = { .report = all.report };
	const struct line *line;

	for_each_line(line, &all)
		if (!(line->terms->flags & HOOKCHAIN_FLAG_BOUND))
			policy_add(&policy, line);
	free(all.lines);
	return policy;
}

static bool places_something(const struct transaction *txn)
{
	for (size_t i = 0; i < txn->count; i++)
		if (txn->changes[i].op.action == HOOKCHAIN_ACTION_PLACE)
			return true;
	return false;
}

/* Our own placements are removed before they are made again, so one that is updated is not ours. */
static void spare_agents_placements(struct restore *r)
{
	struct hc_list *preview = places_something(&r->txn) ? transaction_preview(&r->txn) : NULL;
	struct line line;

	for (const struct hc_pipeline *p = hc_list_first(preview); p; p = p->next) {
		for (const struct hc_change *c = p->changes; c; c = c->next) {
			if (c->event != HOOKCHAIN_EVENT_UPDATE || !c->placement)
				continue;
			line_of(&line, p, NULL, c->placement);
			if (c->placement->dev) {
				line.change.op.dev = c->placement->dev;
				line.change.op.ifindex = 0;
			}
			blame(map_get(&r->by_key, line_key(&line.change)), "restore");
			fail(REFUSED, "another owner has a placement with that selector on %s",
			     p->dev);
		}
	}
	hc_list_free(preview);
}

static void restore(struct restore *r)
{
	struct policy want, have;

	owners_add(&r->owners, DEFAULT_OWNER);
	transaction_prepare(&r->files);
	connection();
	want = wanted_policy(r);
	have = present_policy(&r->owners);
	/* A line that stayed could be the container's own, which it is free to remove. */
	reconcile(&have, &want, !netns_is_a_containers(), &r->txn);
	spare_agents_placements(r);
	carry_out(&r->txn);

	policy_free(&have);
	policy_free(&want);
	owners_free(&r->owners);
	map_free(&r->by_key);
}

static bool take_option(char ***words, struct restore *r)
{
	if (!take(words, "standing"))
		return take_txn_option(words, &r->txn.how);
	r->all_standing = true;
	return true;
}

void do_restore(char **words)
{
	char **paths = ++words, **end;
	struct restore r = {};

	if (!*words || !strcmp(*words, "help"))
		unexpected(words, "a file, a directory, or - for standard input");
	do
		end = ++words;
	while (*words && strcmp(*words, "help") && !take_option(&words, &r));
	while (*words)
		if (!take_option(&words, &r))
			unexpected(words, NULL);

	while (paths < end)
		read_path(&r.files, *paths++);
	/* Any kernel can do without a policy, so the boot unit fails only where one is missed. */
	if (r.files.count || has_hookchain())
		restore(&r);
	transaction_free(&r.files);
}
