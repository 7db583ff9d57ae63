// SPDX-License-Identifier: GPL-2.0
/* Ask rtnetlink or nfnetlink. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "survey.h"

#define TRIES	20

/* There is one request at a time, with room for a few short attributes. */
struct nlmsghdr *query_new(uint16_t type, uint16_t flags, const void *header, size_t size)
{
	static uint32_t buf[128];
	struct nlmsghdr *req = mnl_nlmsg_put_header(memset(buf, 0, sizeof(buf)));

	req->nlmsg_type = type;
	req->nlmsg_flags = NLM_F_REQUEST | flags;
	memcpy(mnl_nlmsg_put_extra_header(req, size), header, size);
	return req;
}

static struct hc_sock *socket_for(int protocol)
{
	static struct hc_sock *socks[MAX_LINKS];
	int err = socks[protocol] ? 0 : hc_connect(&socks[protocol], protocol);

	if (err)
		fail(REFUSED, "cannot open a netlink socket: %s", strerror(-err));
	return socks[protocol];
}

static int keep_reply(const struct nlmsghdr *nlh, void *out)
{
	return fwrite(nlh, NLMSG_ALIGN(nlh->nlmsg_len), 1, out) ? 0 : -ENOMEM;
}

/* @use gets the replies once they are known to be consistent, and may itself make queries. */
int query(int protocol, struct nlmsghdr *req, query_fn *use, void *data)
{
	char *replies = NULL;
	int err = -EINTR, left;
	size_t size = 0;

	for (int try = 0; try < TRIES && err == -EINTR; try++) {
		FILE *out;

		free(replies);
		out = allocated(open_memstream(&replies, &size));
		err = hc_request(socket_for(protocol), req, keep_reply, out);
		if (fclose(out))
			allocated(NULL);
	}

	left = err ? 0 : size;
	for (const struct nlmsghdr *nlh = (void *)replies; left && mnl_nlmsg_ok(nlh, left);
	     nlh = mnl_nlmsg_next(nlh, &left))
		use(nlh, data);
	free(replies);
	return err;
}
