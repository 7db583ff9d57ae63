// SPDX-License-Identifier: GPL-2.0
/* Carry out one change, or a file of them, as a transaction. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "survey/survey.h"

struct changes {
	struct change *items;
	size_t count;
	size_t capacity;
};

/* Whom a failure names from now on: a change, or with NULL the command as a whole. */
static void blame(const struct change *change, const char *command)
{
	context.apply = change ? change->at : (struct location) {};
	context.command = change ? hc_action_name(change->op.action) : command;
	context.op = change ? &change->op : NULL;
}

static void add_op(struct hc_txn *txn, const struct hc_op *op)
{
	int err = hc_txn_add(txn, op, sizeof(*op));

	if (err == -EMSGSIZE)
		fail(BAD_INPUT, "the filter is too large: an operation must fit in 64 KiB");
	if (err == -E2BIG)
		fail(BAD_INPUT, "the transaction is larger than 256 MiB");
	if (err)
		fail(BAD_INPUT, "%s", strerror(-err));
}

/* Nothing is loaded until all that can be checked here has been. */
static struct hc_txn *build(struct change *changes, size_t count)
{
	struct hc_txn *txn = allocated(hc_txn_new());
	const char *command = context.command;

	for (struct change *change = changes; change < changes + count; change++) {
		blame(change, command);
		program_prepare(&change->program, &change->op);
	}
	blame(NULL, command);
	connection();
	for (struct change *change = changes; change < changes + count; change++) {
		blame(change, command);
		program_load(&change->program, &change->op);
		add_op(txn, &change->op);
	}
	blame(NULL, command);
	return txn;
}

static void print_dry_run(const struct hc_list *list)
{
	printer()->begin();
	for (const struct hc_pipeline *p = hc_list_first(list); p; p = p->next)
		if (p->ifindex)
			printer()->pipeline(view_new(p), true);
	for (const struct hc_pipeline *p = hc_list_first(list); p; p = p->next)
		if (!p->ifindex)
			printer()->pipeline(view_new(p), true);
	printer()->end();
}

static void commit(struct change *changes, size_t count, const struct txn_options *how)
{
	unsigned int flags = how->skip_missing ? HC_SKIP_MISSING : 0;
	struct hc_txn *txn = build(changes, count);
	struct hc_sock *sock = connection();
	struct hc_list *list = NULL;

	if (how->dry_run ? hc_dry_run(sock, txn, flags, &list) : hc_commit(sock, txn, flags)) {
		if (hc_error_op(sock) >= 0)
			blame(&changes[hc_error_op(sock)], NULL);
		fail(REFUSED, "%s", hc_error(sock));
	}
	if (how->dry_run)
		print_dry_run(list);
	hc_list_free(list);
	hc_txn_free(txn);
}

static void free_change(struct change *change)
{
	free(change->program.origin);
	free(change->words);
}

void do_change(char **words)
{
	struct txn_options how = {};
	struct change change = {};

	parse_change(words, &change, &how);
	commit(&change, 1, &how);
	free_change(&change);
}

/* The array and its strings, in one allocation. */
static char **copy_words(char **words)
{
	size_t count, size = 0;
	char **copy, *text;

	for (count = 0; words[count]; count++)
		size += strlen(words[count]) + 1;
	copy = allocated(calloc(1, (count + 1) * sizeof(*copy) + size));
	text = (char *)(copy + count + 1);
	for (size_t i = 0; i < count; i++) {
		copy[i] = text;
		text = stpcpy(text, words[i]) + 1;
	}
	return copy;
}

static void add_line(char **words, void *data)
{
	struct changes *changes = data;
	struct change *change;

	if (changes->count == HOOKCHAIN_MAX_OPS)
		fail(BAD_INPUT, "the file has more than %d operations", HOOKCHAIN_MAX_OPS);
	if (changes->count == changes->capacity) {
		changes->capacity = 2 * changes->capacity + 16;
		changes->items = allocated(reallocarray(changes->items, changes->capacity,
							sizeof(*change)));
	}
	change = &changes->items[changes->count++];
	*change = (struct change) { .at = context.apply, .words = copy_words(words) };
	parse_change(change->words, change, NULL);
	context.command = "apply";
}

/* apply's own if-generation stands for that of each line that could have one and has none. */
static void inherit_generation(struct hc_op *op, const struct hc_op *from)
{
	if (!op->dev || (op->given & HC_OP_IF_GENERATION))
		return;
	op->given |= from->given;
	op->if_generation = from->if_generation;
}

void do_apply(char **words)
{
	struct txn_options how = {};
	struct changes changes = {};
	struct hc_op guard = {};
	const char *path;

	words++;
	if (!*words || !strcmp(*words, "help"))
		unexpected(words, "a file, or - for standard input");
	path = *words++;
	while (*words)
		if (!take_txn_option(&words, &how) && !take_generation(&words, &guard))
			unexpected(words, NULL);

	read_lines(path, &context.apply, add_line, &changes);
	for (size_t i = 0; i < changes.count; i++)
		inherit_generation(&changes.items[i].op, &guard);
	commit(changes.items, changes.count, &how);

	for (size_t i = 0; i < changes.count; i++)
		free_change(&changes.items[i]);
	free(changes.items);
}
