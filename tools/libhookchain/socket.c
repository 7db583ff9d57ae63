// SPDX-License-Identifier: GPL-2.0
/* The generic netlink socket: one request, its replies, and why it failed. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* Requests up to this size fit the smallest send buffer that a socket can have. */
#define SMALL_REQUEST	4096
#define MAX_ERRNO	4095

int hc_fail(struct hc_sock *sock, int err, const char *why)
{
	if (!why && err == -EPERM)
		why = "permission denied: CAP_NET_ADMIN over the network namespace is needed";
	snprintf(sock->error, sizeof(sock->error), "%s", why ?: strerror(-err));
	sock->error_offset = 0;
	sock->error_op = -1;
	return err;
}

const char *hc_error(const struct hc_sock *sock)
{
	return sock->error;
}

int hc_error_op(const struct hc_sock *sock)
{
	return sock->error_op;
}

int hc_fd(const struct hc_sock *sock)
{
	return mnl_socket_get_fd(sock->nl);
}

/* Only the host's root may pass the system's limit. Others get as much as it allows. */
void hc_grow_buffer(struct hc_sock *sock, int forced_option, int option, int size)
{
	if (setsockopt(hc_fd(sock), SOL_SOCKET, forced_option, &size, sizeof(size)))
		setsockopt(hc_fd(sock), SOL_SOCKET, option, &size, sizeof(size));
}

struct nlmsghdr *hc_put_header(void *buf, uint16_t family, uint8_t cmd, uint16_t flags)
{
	struct nlmsghdr *nlh = mnl_nlmsg_put_header(buf);
	struct genlmsghdr *genl = mnl_nlmsg_put_extra_header(nlh, sizeof(*genl));

	nlh->nlmsg_type = family;
	nlh->nlmsg_flags = NLM_F_REQUEST | flags;
	genl->cmd = cmd;
	genl->version = HOOKCHAIN_FAMILY_VERSION;
	return nlh;
}

/* mnl_nlmsg_ok() takes a length of 2 GiB or more for a negative one. */
static bool has_unread(const struct hc_sock *sock)
{
	return sock->unread && mnl_nlmsg_ok(sock->unread, sock->unread_len) &&
	       sock->unread->nlmsg_len <= sizeof(sock->buf);
}

/*
 * The next message, which is valid until the call after. Any admin of the namespace
 * can send to a multicast group, so only what the kernel sent counts.
 */
int hc_receive(struct hc_sock *sock, int flags, const struct nlmsghdr **nlh)
{
	while (!has_unread(sock)) {
		struct sockaddr_nl sender = {};
		socklen_t size = sizeof(sender);
		ssize_t len = recvfrom(hc_fd(sock), sock->buf, sizeof(sock->buf), flags | MSG_TRUNC,
				       (struct sockaddr *)&sender, &size);

		if (len < 0)
			return -errno;
		if (sender.nl_pid)
			continue;
		if ((size_t)len > sizeof(sock->buf))
			return -EMSGSIZE;
		sock->unread = (const struct nlmsghdr *)sock->buf;
		sock->unread_len = len;
	}
	*nlh = sock->unread;
	sock->unread = mnl_nlmsg_next(sock->unread, &sock->unread_len);
	return 0;
}

static int send_request(struct hc_sock *sock, struct nlmsghdr *req)
{
	if (sock->listening)
		return hc_fail(sock, -EBUSY, "a socket that listens takes no requests");
	if (sock->trace.started)
		return hc_fail(sock, -EBUSY, "a socket that traces takes no requests");
	if (req->nlmsg_len > SMALL_REQUEST)
		hc_grow_buffer(sock, SO_SNDBUFFORCE, SO_SNDBUF, req->nlmsg_len);

	req->nlmsg_seq = ++sock->seq;
	if (mnl_socket_sendto(sock->nl, req, req->nlmsg_len) >= 0)
		return 0;
	if (errno == EMSGSIZE)
		return hc_fail(sock, -EMSGSIZE,
			       "the transaction is too large to send: raise net.core.wmem_max");
	return hc_fail(sock, -errno, NULL);
}

/* An acknowledgment and the end of a dump both hold an errno, and then the extack. */
static int read_outcome(struct hc_sock *sock, const struct nlmsghdr *nlh)
{
	size_t offset = nlh->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	int err;

	if (mnl_nlmsg_get_payload_len(nlh) < offset)
		return hc_fail(sock, -EPROTO, NULL);
	err = *(const int *)mnl_nlmsg_get_payload(nlh);
	if (err >= 0)
		return 0;
	if (err < -MAX_ERRNO)
		return hc_fail(sock, -EPROTO, NULL);
	hc_fail(sock, err, hc_string(hc_attr(nlh, offset, NLMSGERR_ATTR_MSG)));
	sock->error_offset = hc_uint(hc_attr(nlh, offset, NLMSGERR_ATTR_OFFS) ?:
				     hc_attr(nlh, offset, NLMSGERR_ATTR_MISS_NEST));
	return err;
}

/*
 * Send @req and pass each reply to @reply. Returns -EINTR for an inconsistent
 * dump. Even a useless dump is read to its end, since a socket runs one at a time.
 */
int hc_request(struct hc_sock *sock, struct nlmsghdr *req, hc_reply_fn *reply, void *data)
{
	int err = send_request(sock, req);

	if (err)
		return err;
	for (;;) {
		const struct nlmsghdr *nlh = NULL;
		int received = hc_receive(sock, 0, &nlh);

		if (received == -EINTR)
			continue;
		if (!nlh)
			return hc_fail(sock, received, NULL);
		if (nlh->nlmsg_seq != req->nlmsg_seq)
			continue;
		if (!err && (nlh->nlmsg_flags & NLM_F_DUMP_INTR))
			err = -EINTR;
		if (nlh->nlmsg_type == NLMSG_ERROR || nlh->nlmsg_type == NLMSG_DONE)
			return read_outcome(sock, nlh) ?: err ? hc_fail(sock, err, NULL) : 0;
		if (!err && reply)
			err = reply(nlh, data);
	}
}

static int read_family(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *groups = hc_attr(nlh, GENL_HDRLEN, CTRL_ATTR_MCAST_GROUPS);
	struct hc_sock *sock = data;
	const struct nlattr *group;

	if (!groups)
		return -EPROTO;
	sock->family = hc_uint(hc_attr(nlh, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID));
	mnl_attr_for_each_nested(group, groups) {
		const char *name = hc_string(hc_nested(group, CTRL_ATTR_MCAST_GRP_NAME));

		if (name && !strcmp(name, HOOKCHAIN_MCGRP_MONITOR))
			sock->group = hc_uint(hc_nested(group, CTRL_ATTR_MCAST_GRP_ID));
	}
	return 0;
}

static int connect_family(struct hc_sock *sock)
{
	uint32_t buf[16] = {};
	struct nlmsghdr *req;
	int err;

	req = hc_put_header(buf, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_ACK);
	mnl_attr_put_strz(req, CTRL_ATTR_FAMILY_NAME, HOOKCHAIN_FAMILY_NAME);
	err = hc_request(sock, req, read_family, sock);
	return err == -ENOENT ? -EPROTONOSUPPORT : err;
}

/* Connecting keeps other senders out. After a failure, @sock is still to be closed. */
int hc_connect(struct hc_sock **sock, int protocol)
{
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	struct mnl_socket *nl;
	int on = 1;

	*sock = calloc(1, sizeof(**sock));
	if (!*sock)
		return -ENOMEM;

	nl = mnl_socket_open2(protocol, SOCK_CLOEXEC);
	(*sock)->nl = nl;
	(*sock)->error_op = -1;
	if (!nl || connect(hc_fd(*sock), (const struct sockaddr *)&kernel, sizeof(kernel)) ||
	    mnl_socket_setsockopt(nl, NETLINK_CAP_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(nl, NETLINK_EXT_ACK, &on, sizeof(on)))
		return -errno;
	return 0;
}

int hc_open(struct hc_sock **sock)
{
	int err = hc_connect(sock, NETLINK_GENERIC) ?: connect_family(*sock);

	if (err) {
		hc_close(*sock);
		*sock = NULL;
	}
	return err;
}

void hc_close(struct hc_sock *sock)
{
	if (!sock)
		return;
	if (sock->nl)
		mnl_socket_close(sock->nl);
	hc_list_free(sock->event_list);
	hc_pool_free(&sock->trace.pool);
	free(sock);
}
