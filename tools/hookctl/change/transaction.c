// SPDX-License-Identifier: GPL-2.0
/* A transaction: its changes, the request that is built from them, and whom a refusal names. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "hookctl.h"

struct reading {
	struct transaction *txn;
	const char *command;
	size_t lines;
};

/* Whom a failure names from now on: a change, or with NULL the command as a whole. */
void blame(const struct change *change, const char *command)
{
	context.apply = change ? change->at : (struct location) {};
	context.command = change ? hc_action_name(change->op.action) : command;
	context.op = change ? &change->op : NULL;
}

/* It is zeroed, and moves when the next is added. */
struct change *transaction_add(struct transaction *txn)
{
	if (txn->count == HOOKCHAIN_MAX_OPS)
		fail(BAD_INPUT, "the transaction has more than %d operations", HOOKCHAIN_MAX_OPS);
	txn->changes = with_room(txn->changes, txn->count, sizeof(*txn->changes));
	return memset(&txn->changes[txn->count++], 0, sizeof(*txn->changes));
}

/* Any line may say this, since files get concatenated. */
static void check_format(char **words)
{
	uint64_t version = take_number(&words, "the format", UINT32_MAX);

	if (version != FILE_FORMAT)
		fail(BAD_INPUT, "the file has format %ju, and hookctl " VERSION " reads format %d",
		     (uintmax_t)version, FILE_FORMAT);
	if (*words)
		unexpected(words, "the end of the line");
}

static void add_line(char **words, void *data)
{
	struct reading *reading = data;
	struct change *change;

	reading->lines++;
	if (take(&words, "format")) {
		check_format(words);
		return;
	}
	change = transaction_add(reading->txn);
	change->at = context.apply;
	parse_change(copy_words(words), change, NULL);
	context.command = reading->command;
}

/* Add a file's changes. Returns how many of its lines have words. */
size_t transaction_read(struct transaction *txn, const char *path)
{
	struct reading reading = { .txn = txn, .command = context.command };

	read_lines(path, &context.apply, add_line, &reading);
	return reading.lines;
}

void add_op(struct hc_txn *request, const struct hc_op *op)
{
	struct hc_op sent = *op;
	int err;

	if (sent.ifindex)
		sent.dev = NULL;
	err = hc_txn_add(request, &sent, sizeof(sent));
	if (err == -EMSGSIZE)
		fail(BAD_INPUT, "the filter is too large: an operation must fit in 64 KiB");
	if (err == -E2BIG)
		fail(BAD_INPUT, "the transaction is larger than 256 MiB");
	if (err)
		fail(BAD_INPUT, "%s", strerror(-err));
}

/* Check all that can be checked without the kernel. */
void transaction_prepare(struct transaction *txn)
{
	const char *command = context.command;

	for (size_t i = 0; i < txn->count; i++) {
		blame(&txn->changes[i], NULL);
		program_prepare(&txn->changes[i].program, &txn->changes[i].op);
	}
	blame(NULL, command);
}

/* Load the programs and make the request, unless that has been done. */
void transaction_build(struct transaction *txn)
{
	const char *command = context.command;

	if (txn->request)
		return;
	transaction_prepare(txn);
	connection();
	txn->request = allocated(hc_txn_new());
	for (size_t i = 0; i < txn->count; i++) {
		blame(&txn->changes[i], NULL);
		program_load(&txn->changes[i].program, &txn->changes[i].op);
		add_op(txn->request, &txn->changes[i].op);
	}
	blame(NULL, command);
}

/* With @list, a dry run. */
static void submit(struct transaction *txn, struct hc_list **list)
{
	unsigned int flags = txn->how.skip_missing ? HC_SKIP_MISSING : 0;
	struct hc_sock *sock;

	transaction_build(txn);
	sock = connection();
	if (list ? !hc_dry_run(sock, txn->request, flags, list) :
		   !hc_commit(sock, txn->request, flags))
		return;
	if (hc_error_op(sock) >= 0) {
		txn->refused = &txn->changes[hc_error_op(sock)];
		blame(txn->refused, NULL);
	}
	fail(REFUSED, "%s", hc_error(sock));
}

struct hc_list *transaction_preview(struct transaction *txn)
{
	struct hc_list *list;

	submit(txn, &list);
	return list;
}

void transaction_commit(struct transaction *txn)
{
	submit(txn, NULL);
}

void transaction_free(struct transaction *txn)
{
	hc_txn_free(txn->request);
	free(txn->changes);
}
