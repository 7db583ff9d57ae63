// SPDX-License-Identifier: GPL-2.0
/* Talk to nf_tables directly: nft is ten times slower, and makes only some of the valid rules. */
#include <errno.h>
#include <linux/netfilter/nfnetlink.h>

#include "nftdiff.h"

static struct mnl_socket *requests, *traces;
static char reply[32768];

static struct mnl_socket *open_socket(unsigned int groups)
{
	struct mnl_socket *sock = mnl_socket_open(NETLINK_NETFILTER);
	int size = 64 << 20;

	if (!sock || mnl_socket_bind(sock, groups, MNL_SOCKET_AUTOPID) ||
	    setsockopt(mnl_socket_get_fd(sock), SOL_SOCKET, SO_SNDBUFFORCE, &size, sizeof(size)) ||
	    setsockopt(mnl_socket_get_fd(sock), SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)))
		err(1, "netfilter's socket");
	return sock;
}

void netlink_open(void)
{
	requests = open_socket(0);
	traces = open_socket(1 << (NFNLGRP_NFTRACE - 1));
}

static struct nlmsghdr *put_headers(void *buffer, int family, int type, int flags)
{
	struct nlmsghdr *msg = mnl_nlmsg_put_header(buffer);
	struct nfgenmsg *header = mnl_nlmsg_put_extra_header(msg, sizeof(*header));

	msg->nlmsg_type = type;
	msg->nlmsg_flags = NLM_F_REQUEST | flags;
	header->nfgen_family = family;
	header->res_id = htons(NFNL_SUBSYS_NFTABLES);
	return msg;
}

/* Every kind of message has the table's name as its first attribute. */
struct nlmsghdr *message_start(void *buffer, int family, int type, int flags)
{
	struct nlmsghdr *msg = put_headers(buffer, family, NFNL_SUBSYS_NFTABLES << 8 | type, flags);

	mnl_attr_put_strz(msg, NFTA_TABLE_NAME, TABLE);
	return msg;
}

void batch_add(struct batch *batch, const struct nlmsghdr *msg)
{
	if (msg->nlmsg_len > MESSAGE_SIZE || batch->len + msg->nlmsg_len > sizeof(batch->bytes))
		errx(1, "the ruleset is too large");
	memcpy(batch->bytes + batch->len, msg, msg->nlmsg_len);
	batch->len += msg->nlmsg_len;
}

static void add_marker(struct batch *batch, int type)
{
	char buffer[64];

	batch_add(batch, put_headers(buffer, AF_UNSPEC, type, 0));
}

void batch_start(struct batch *batch)
{
	batch->len = 0;
	add_marker(batch, NFNL_MSG_BATCH_BEGIN);
}

void batch_end(struct batch *batch)
{
	add_marker(batch, NFNL_MSG_BATCH_END);
}

/* Returns 0 if nothing is waiting. */
static size_t receive(struct mnl_socket *sock)
{
	ssize_t len = recv(mnl_socket_get_fd(sock), reply, sizeof(reply), MSG_DONTWAIT);

	if (len < 0 && errno != EAGAIN)
		err(1, "reading from nf_tables");
	return len < 0 ? 0 : len;
}

/* The kernel answers only to refuse, and does so before send() returns. */
bool batch_commit(const struct batch *batch)
{
	const struct nlmsgerr *refusal = mnl_nlmsg_get_payload((void *)reply);

	if (mnl_socket_sendto(requests, batch->bytes, batch->len) < 0)
		err(1, "writing to nf_tables");
	if (!receive(requests))
		return true;
	printf("nf_tables refuses this: %s\n", strerror(-refusal->error));
	print_message(&refusal->msg);
	return false;
}

/* What does not exist is empty: an anonymous set goes with its rule. */
void netlink_dump(const struct nlmsghdr *request, mnl_cb_t callback, void *data)
{
	int status;

	if (mnl_socket_sendto(requests, request, request->nlmsg_len) < 0)
		err(1, "writing to nf_tables");
	do {
		size_t len = receive(requests);

		status = len ? mnl_cb_run(reply, len, 0, 0, callback, data) : MNL_CB_ERROR;
	} while (status == MNL_CB_OK);
	if (status == MNL_CB_ERROR && errno != ENOENT)
		err(1, "dumping the ruleset");
}

void netlink_read_traces(mnl_cb_t callback, void *data)
{
	size_t len;

	while ((len = receive(traces)))
		mnl_cb_run(reply, len, 0, 0, callback, data);
}

static const struct nlattr *find_attr(const void *payload, size_t len, int type)
{
	const struct nlattr *attr;

	mnl_attr_for_each_payload((void *)payload, len)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

const struct nlattr *message_attr(const struct nlmsghdr *msg, int type)
{
	return find_attr(mnl_nlmsg_get_payload_offset(msg, sizeof(struct nfgenmsg)),
			 mnl_nlmsg_get_payload_len(msg) - sizeof(struct nfgenmsg), type);
}

/* NULL if there is none, or no @nest. */
const struct nlattr *nested_attr(const struct nlattr *nest, int type)
{
	if (!nest)
		return NULL;
	return find_attr(mnl_attr_get_payload(nest), mnl_attr_get_payload_len(nest), type);
}

/* A big-endian number of any size, or 0 if there is no @attr. */
__u64 attr_number(const struct nlattr *attr)
{
	const __u8 *bytes;
	__u64 number = 0;

	if (!attr)
		return 0;
	bytes = mnl_attr_get_payload(attr);
	for (int i = 0, len = mnl_attr_get_payload_len(attr); i < len; i++)
		number = number << 8 | bytes[i];
	return number;
}
