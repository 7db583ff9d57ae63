/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIBHOOKCHAIN_INTERNAL_H
#define LIBHOOKCHAIN_INTERNAL_H

#include <linux/genetlink.h>

#include "netlink.h"

#define HC_HEADER_LEN	(NLMSG_HDRLEN + GENL_HDRLEN)

/* Memory that is freed all at once. */
struct hc_pool {
	struct hc_block *blocks;
	bool exhausted;
};

struct hc_trace_state {
	bool started;
	bool stopped;
	bool device_gone;
	/* The socket's count of drops, as far as it has been reported. */
	uint32_t drops;
	/* A message that waits while the loss before it is reported. */
	const struct nlmsghdr *held;
	struct hc_record record;
	struct hc_pool pool;
};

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
	struct hc_trace_state trace;

	/* The last datagram, and what is unread of it. */
	const struct nlmsghdr *unread;
	int unread_len;
	uint32_t buf[128 * 1024 / sizeof(uint32_t)];
};

/* socket.c */
int hc_fail(struct hc_sock *sock, int err, const char *why);
void hc_grow_buffer(struct hc_sock *sock, int forced_option, int option, int size);
struct nlmsghdr *hc_put_header(void *buf, uint16_t family, uint8_t cmd, uint16_t flags);
int hc_receive(struct hc_sock *sock, int flags, const struct nlmsghdr **nlh);

/* pool.c */
void *hc_pool_copy(struct hc_pool *pool, const void *data, size_t size);
const char *hc_pool_string(struct hc_pool *pool, const char *string);
void hc_pool_free(struct hc_pool *pool);

/* decode.c: each returns NULL if @nest is, or the pool is exhausted. */
struct hc_entry *hc_decode_entry(struct hc_pool *pool, const struct nlattr *nest);
struct hc_placement *hc_decode_placement(struct hc_pool *pool, const struct nlattr *nest);
struct hc_change *hc_decode_change(struct hc_pool *pool, const struct nlattr *nest);

/* record.c */
struct hc_record hc_decode_record(struct hc_pool *pool, const struct nlmsghdr *nlh);

/* encode.c */
int hc_import(void *ours, size_t our_size, const void *theirs, size_t size, size_t min_size);
void hc_encode_filter(struct nlmsghdr *nlh, uint16_t type, const struct hc_op *op);
size_t hc_op_size(const struct hc_op *op);
void hc_encode_op(struct nlmsghdr *nlh, const struct hc_op *op);

/* list.c */
struct hc_list *hc_list_new(void);
int hc_list_add(const struct nlmsghdr *nlh, void *list);

/* dump.c */
int hc_put_scope(struct hc_sock *sock, struct nlmsghdr *req, const char *dev, int point);
int hc_dump(struct hc_sock *sock, struct nlmsghdr *req, struct hc_list **list);

#endif
