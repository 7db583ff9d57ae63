/* SPDX-License-Identifier: GPL-2.0 */
/* The plumbing that hookctl shares for other netlink protocols. It is not exported. */
#ifndef LIBHOOKCHAIN_NETLINK_H
#define LIBHOOKCHAIN_NETLINK_H

#include <libmnl/libmnl.h>

#include "libhookchain.h"

typedef int hc_reply_fn(const struct nlmsghdr *nlh, void *data);

/* socket.c */
int hc_connect(struct hc_sock **sock, int protocol);
int hc_request(struct hc_sock *sock, struct nlmsghdr *req, hc_reply_fn *reply, void *data);

/* attr.c */
const struct nlattr *hc_attr(const struct nlmsghdr *nlh, size_t offset, uint16_t type);
const struct nlattr *hc_nested(const struct nlattr *nest, uint16_t type);
uint64_t hc_uint(const struct nlattr *attr);
uint64_t hc_number(const struct nlattr *nest, uint16_t type);
const char *hc_string(const struct nlattr *attr);

#endif
