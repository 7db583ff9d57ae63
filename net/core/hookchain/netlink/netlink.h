/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family: parse a request, carry it out, put the answer. */
#ifndef _HOOKCHAIN_NETLINK_H
#define _HOOKCHAIN_NETLINK_H

#include "core.h"
#include "netlink_gen.h"

/* Any one entry, placement or change fits in a message of this size, plus its origin. */
#define HOOKCHAIN_NL_ITEM_SIZE	2048
#define HOOKCHAIN_NL_DUMP_SIZE	SKB_WITH_OVERHEAD(SZ_16K)

/* One operation of a transaction. Its strings point into the message. */
struct hookchain_request {
	enum hookchain_action action;
	const char *dev;
	int ifindex;
	bool has_generation;
	u64 generation;
	const struct nlattr *prog_fd;
	const struct nlattr *filter;
	struct hookchain_line model;
};

struct hookchain_transaction {
	struct net *net;
	struct genl_info *info;
	int level;
	const void *binder;
	bool skip_missing;
	bool binds;
	bool detaches;
	struct list_head lines;	/* one for each operation that adds something, in order */
	struct hookchain_change change;
};

/* What a dump may ask for on top. */
#define HOOKCHAIN_NL_STATS	BIT(0)
#define HOOKCHAIN_NL_DETAILS	BIT(1)

/* The header of the messages being written. */
struct hookchain_envelope {
	u32 portid;
	u32 seq;
	int flags;
	u8 cmd;
	struct netlink_callback *cb;	/* of a dump that can be interrupted */
};

static inline bool hookchain_action_adds(enum hookchain_action action)
{
	return action == HOOKCHAIN_ACTION_ATTACH || action == HOOKCHAIN_ACTION_REPLACE ||
	       action == HOOKCHAIN_ACTION_PLACE;
}

#define hookchain_for_each_op(attr, txn, rem) \
	nla_for_each_attr_type(attr, HOOKCHAIN_A_OP, genlmsg_data((txn)->info->genlhdr), \
			       genlmsg_len((txn)->info->genlhdr), rem)

/* Whoever gets an error from this cuts the message back. */
static inline int hookchain_nest_end(struct sk_buff *skb, struct nlattr *nest, bool failed)
{
	if (failed)
		return -EMSGSIZE;

	nla_nest_end(skb, nest);

	return 0;
}

/* netlink.c */
extern struct genl_family hookchain_nl_family;
int hookchain_nl_permit(const struct sk_buff *request, struct netlink_ext_ack *extack);
int hookchain_nl_explain(int err, struct netlink_ext_ack *extack);
struct hookchain_sock *hookchain_sock_get(struct sock *sk);
int hookchain_transaction_begin(struct hookchain_transaction *txn, struct sk_buff *request,
				struct genl_info *info);

/* netlink_parse.c */
int hookchain_request_parse(const struct hookchain_transaction *txn, const struct nlattr *op,
			    struct hookchain_request *request);
int hookchain_transaction_load(struct hookchain_transaction *txn);
void hookchain_transaction_unload(struct hookchain_transaction *txn);
struct hookchain_filter *hookchain_filter_parse(const struct nlattr *nest,
						struct netlink_ext_ack *extack);

/* netlink_dump.c */
struct net_device *hookchain_nl_select(struct net *net, struct nlattr **attrs,
				       struct netlink_ext_ack *extack);

/* netlink_details.c */
int hookchain_nl_put_details(struct sk_buff *skb, const struct hookchain_point *point,
			     const struct hookchain_pipeline *pipeline, unsigned int index,
			     const struct bpf_prog *prog);

/* request.c */
int hookchain_transaction_prepare(struct hookchain_transaction *txn);

/* netlink_put.c */
void *hookchain_message_begin(struct sk_buff *skb, const struct hookchain_envelope *envelope);
int hookchain_put_dev_name(struct sk_buff *skb, int type, struct net_device *dev);
int hookchain_put_site(struct sk_buff *skb, struct net_device *dev, enum hookchain_point_id id);
int hookchain_nl_put_pipeline(struct sk_buff *skb, const struct hookchain_envelope *envelope,
			      struct net_device *dev, enum hookchain_point_id id, u32 extras,
			      unsigned int *done);
int hookchain_nl_put_standing(struct sk_buff *skb, const struct hookchain_envelope *envelope,
			      const struct hookchain_line *line);
int hookchain_nl_put_news(struct sk_buff *skb, const struct hookchain_envelope *envelope,
			  const struct hookchain_news *news);

#endif /* _HOOKCHAIN_NETLINK_H */
