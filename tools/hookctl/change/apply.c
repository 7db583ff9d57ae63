// SPDX-License-Identifier: GPL-2.0
/* Carry out one change, or a file of them, as a transaction. */
#include <string.h>

#include "survey/survey.h"

static void print_dry_run(struct transaction *txn)
{
	struct hc_list *list = transaction_preview(txn);

	printer()->begin();
	for (const struct hc_pipeline *p = hc_list_first(list); p; p = p->next)
		if (p->ifindex)
			printer()->pipeline(view_new(p), true);
	for (const struct hc_pipeline *p = hc_list_first(list); p; p = p->next)
		if (!p->ifindex)
			printer()->pipeline(view_new(p), true);
	printer()->end();
	hc_list_free(list);
}

/* And free it. */
void carry_out(struct transaction *txn)
{
	if (txn->how.dry_run)
		print_dry_run(txn);
	else if (txn->how.confirm)
		commit_on_trial(txn);
	else
		transaction_commit(txn);
	transaction_free(txn);
}

void do_change(char **words)
{
	struct transaction txn = {};

	parse_change(words, transaction_add(&txn), &txn.how);
	carry_out(&txn);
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
	struct transaction txn = {};
	struct hc_op guard = {};
	const char *path;

	words++;
	if (!*words || !strcmp(*words, "help"))
		unexpected(words, "a file, or - for standard input");
	path = *words++;
	while (*words)
		if (!take_txn_option(&words, &txn.how) && !take_generation(&words, &guard))
			unexpected(words, NULL);

	transaction_read(&txn, path);
	for (size_t i = 0; i < txn.count; i++)
		inherit_generation(&txn.changes[i].op, &guard);
	carry_out(&txn);
}
