// SPDX-License-Identifier: GPL-2.0
/* A transaction is its request, which grows by one attribute for each operation. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define MAX_REQUEST	(256 << 20)

/* The first version of struct hc_op ends here. */
#define MIN_OP_SIZE	(offsetof(struct hc_op, sees_vlan) + sizeof(uint32_t))

struct hc_txn {
	struct nlmsghdr *req;
	size_t capacity;
	/* The header and the operations. A commit may append an attribute. */
	size_t len;
	unsigned int count;
};

struct hc_txn *hc_txn_new(void)
{
	struct hc_txn *txn = calloc(1, sizeof(*txn));

	if (txn)
		txn->len = HC_HEADER_LEN;
	return txn;
}

void hc_txn_free(struct hc_txn *txn)
{
	if (txn)
		free(txn->req);
	free(txn);
}

static int import_op(struct hc_op *op, const void *theirs, size_t size)
{
	int err = hc_import(op, sizeof(*op), theirs, size, MIN_OP_SIZE);

	if (err)
		return err;
	return op->given & ~(HC_OP_ON_OK_SKIP | HC_OP_IF_GENERATION) ? -EOPNOTSUPP : 0;
}

static int reserve(struct hc_txn *txn, size_t size)
{
	size_t needed = txn->len + size + MNL_ATTR_HDRLEN;

	if (txn->count == HOOKCHAIN_MAX_OPS || needed > MAX_REQUEST)
		return -E2BIG;
	if (needed > txn->capacity) {
		void *req = realloc(txn->req, 2 * needed);

		if (!req)
			return -ENOMEM;
		txn->req = req;
		txn->capacity = 2 * needed;
	}
	/* libmnl does not clear an attribute's padding. */
	memset((char *)txn->req + txn->len, 0, size);
	return 0;
}

int hc_txn_add(struct hc_txn *txn, const struct hc_op *theirs, size_t size)
{
	struct hc_op op = {};
	size_t op_size;
	int err;

	err = import_op(&op, theirs, size);
	if (err)
		return err;
	op_size = hc_op_size(&op);
	if (op_size > UINT16_MAX)
		return -EMSGSIZE;
	err = reserve(txn, op_size);
	if (err)
		return err;

	txn->req->nlmsg_len = txn->len;
	hc_encode_op(txn->req, &op);
	txn->len = txn->req->nlmsg_len;
	txn->count++;
	return 0;
}

/* The index of the operation that holds byte @offset of the request, or -1. */
static int op_at(const struct hc_txn *txn, size_t offset)
{
	const struct nlattr *attr = mnl_nlmsg_get_payload_offset(txn->req, GENL_HDRLEN);
	int index = -1;

	if (offset >= txn->len)
		return -1;
	for (; (const char *)attr <= (const char *)txn->req + offset; attr = mnl_attr_next(attr))
		index++;
	return index;
}

/* With @list, a dry run. */
static int submit(struct hc_sock *sock, struct hc_txn *txn, unsigned int flags,
		  struct hc_list **list)
{
	int err;

	if (flags & ~HC_SKIP_MISSING)
		return hc_fail(sock, -EINVAL, "unknown flags");
	if (!txn->count)
		return 0;

	hc_put_header(txn->req, sock->family, list ? HOOKCHAIN_CMD_DRY_RUN : HOOKCHAIN_CMD_APPLY,
		      list ? NLM_F_DUMP : NLM_F_ACK);
	txn->req->nlmsg_len = txn->len;
	if (flags & HC_SKIP_MISSING)
		mnl_attr_put(txn->req, HOOKCHAIN_A_SKIP_MISSING, 0, "");

	err = list ? hc_dump(sock, txn->req, list) : hc_request(sock, txn->req, NULL, NULL);
	if (err)
		sock->error_op = op_at(txn, sock->error_offset);
	return err;
}

int hc_commit(struct hc_sock *sock, struct hc_txn *txn, unsigned int flags)
{
	return submit(sock, txn, flags, NULL);
}

int hc_dry_run(struct hc_sock *sock, struct hc_txn *txn, unsigned int flags,
	       struct hc_list **list)
{
	*list = NULL;
	return submit(sock, txn, flags, list);
}
