/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIBHOOKCHAIN_INTERNAL_H
#define LIBHOOKCHAIN_INTERNAL_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "libhookchain.h"

#define HC_HEADER_LEN	(NLMSG_HDRLEN + GENL_HDRLEN)

struct hc_sock {
	struct mnl_socket *nl;
	uint16_t family;
	uint32_t group;
	uint32_t seq;

	/* The last failure. The offset is into the request, and 0 if unknown. */
	char error[256];
	uint32_t error_offset;
	int error_op;

	bool listening;
	bool lost;
	struct hc_event event;
	struct hc_list *event_list;

	/* The last datagram, and what is unread of it. */
	const struct nlmsghdr *unread;
	int unread_len;
	uint32_t buf[64 * 1024 / sizeof(uint32_t)];
};

/* Memory that is freed all at once. */
struct hc_pool {
	struct hc_block *blocks;
	bool exhausted;
};

typedef int hc_reply_fn(const struct nlmsghdr *nlh, void *data);

/* socket.c */
int hc_fail(struct hc_sock *sock, int err, const char *why);
void hc_grow_buffer(struct hc_sock *sock, int forced_option, int option, int size);
struct nlmsghdr *hc_put_header(void *buf, uint16_t family, uint8_t cmd, uint16_t flags);
int hc_receive(struct hc_sock *sock, int flags, const struct nlmsghdr **nlh);
int hc_request(struct hc_sock *sock, struct nlmsghdr *req, hc_reply_fn *reply, void *data);

/* attr.c */
const struct nlattr *hc_attr(const struct nlmsghdr *nlh, size_t offset, uint16_t type);
const struct nlattr *hc_nested(const struct nlattr *nest, uint16_t type);
uint64_t hc_uint(const struct nlattr *attr);
const char *hc_string(const struct nlattr *attr);

/* pool.c */
void *hc_pool_copy(struct hc_pool *pool, const void *data, size_t size);
const char *hc_pool_string(struct hc_pool *pool, const char *string);
void hc_pool_free(struct hc_pool *pool);

/* decode.c: each returns NULL if @nest is, or the pool is exhausted. */
struct hc_entry *hc_decode_entry(struct hc_pool *pool, const struct nlattr *nest);
struct hc_placement *hc_decode_placement(struct hc_pool *pool, const struct nlattr *nest);
struct hc_change *hc_decode_change(struct hc_pool *pool, const struct nlattr *nest);

/* encode.c */
size_t hc_op_size(const struct hc_op *op);
void hc_encode_op(struct nlmsghdr *nlh, const struct hc_op *op);

/* list.c */
struct hc_list *hc_list_new(void);
int hc_list_add(const struct nlmsghdr *nlh, void *list);

/* dump.c */
int hc_dump(struct hc_sock *sock, struct nlmsghdr *req, struct hc_list **list);

#endif
