// SPDX-License-Identifier: GPL-2.0
/*
 * op_size DELTA FILL
 *
 * Place tc first on lo's ingress, as a program would whose struct hc_op is DELTA bytes
 * longer than the library's. The extra bytes hold FILL.
 */
#include <err.h>
#include <libhookchain.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	struct {
		struct hc_op op;
		char extra[64];
	} newer = { .op = {
		.action = HOOKCHAIN_ACTION_PLACE,
		.dev = "lo",
		.selector.kind = HOOKCHAIN_KIND_TC,
		.where = HOOKCHAIN_WHERE_FIRST,
		.owner = "test",
	} };
	struct hc_txn *txn = hc_txn_new();
	struct hc_sock *sock;
	int error;

	if (argc != 3 || !txn || hc_open(&sock))
		errx(2, "cannot start");
	memset(newer.extra, atoi(argv[2]), sizeof(newer.extra));
	error = hc_txn_add(txn, &newer.op, sizeof(newer.op) + atoi(argv[1])) ?:
		hc_commit(sock, txn, 0);
	if (error)
		errx(1, "%s", strerror(-error));
	hc_txn_free(txn);
	hc_close(sock);
	return 0;
}
