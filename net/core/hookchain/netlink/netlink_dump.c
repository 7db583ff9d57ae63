// SPDX-License-Identifier: GPL-2.0
/* The dumps: pipelines, standing lines, and the result of a dry run. None takes RTNL. */

#include <net/sock.h>

#include "netlink.h"

struct hookchain_dump {
	unsigned long ifindex;
	int only_ifindex;
	unsigned int point;
	unsigned int done;
	struct sk_buff_head *answers;
};

static struct hookchain_dump *hookchain_dump(struct netlink_callback *cb)
{
	NL_ASSERT_DUMP_CTX_FITS(struct hookchain_dump);

	return (struct hookchain_dump *)cb->ctx;
}

static struct hookchain_envelope hookchain_dump_envelope(struct netlink_callback *cb)
{
	return (struct hookchain_envelope){
		.portid = NETLINK_CB(cb->skb).portid,
		.seq = cb->nlh->nlmsg_seq,
		.flags = NLM_F_MULTI,
		.cmd = genl_info_dump(cb)->genlhdr->cmd,
		.cb = cb,
	};
}

/* A sequence number of 0 would switch the check off. */
static void hookchain_dump_set_seq(struct netlink_callback *cb, u64 generation)
{
	cb->seq = generation << 1 | 1;
}

/* The device that a request is limited to, under RCU, or NULL if it is for all. */
struct net_device *hookchain_nl_select(struct net *net, struct nlattr **attrs,
				       struct netlink_ext_ack *extack)
{
	const struct nlattr *name = attrs[HOOKCHAIN_A_DEV], *index = attrs[HOOKCHAIN_A_IFINDEX];
	struct net_device *dev;

	if (name && index) {
		NL_SET_ERR_MSG_ATTR(extack, index, "dev and ifindex exclude each other");
		return ERR_PTR(-EINVAL);
	}
	if (!name && !index)
		return NULL;

	dev = name ? dev_get_by_name_rcu(net, nla_data(name)) :
		     dev_get_by_index_rcu(net, nla_get_u32(index));
	if (!dev)
		NL_SET_ERR_MSG_ATTR(extack, name ?: index, "There is no such device");

	return dev ?: ERR_PTR(-ENODEV);
}

static int hookchain_dump_select(struct netlink_callback *cb, struct nlattr **attrs)
{
	const struct net_device *dev;

	guard(rcu)();

	dev = hookchain_nl_select(sock_net(cb->skb->sk), attrs, cb->extack);
	if (!IS_ERR_OR_NULL(dev))
		hookchain_dump(cb)->only_ifindex = dev->ifindex;

	return PTR_ERR_OR_ZERO(dev);
}

int hookchain_nl_get_start(struct netlink_callback *cb)
{
	struct nlattr **attrs = genl_info_dump(cb)->attrs;

	cb->min_dump_alloc = HOOKCHAIN_NL_DUMP_SIZE;

	return hookchain_nl_permit(cb->skb, cb->extack) ?:
	       attrs ? hookchain_dump_select(cb, attrs) : 0;
}

static bool hookchain_point_is_empty(const struct net_device *dev, enum hookchain_point_id id,
				     u32 extras)
{
	const u32 programs = HOOKCHAIN_OUTSIDE_XDP | HOOKCHAIN_OUTSIDE_NETKIT;
	const struct hookchain_point *point = hookchain_point(dev, id);

	/* Ingress lists those that come before early. */
	if (extras & HOOKCHAIN_NL_DETAILS && id != HOOKCHAIN_POINT_EARLY &&
	    hookchain_dev_outside(dev, id) & programs)
		return false;

	return hookchain_dev_mode(dev, id, NULL) != HOOKCHAIN_MODE_CLOSED &&
	       (!point || (list_empty(&point->entries) && list_empty(&point->placements)));
}

static int hookchain_dump_dev(struct sk_buff *skb, struct netlink_callback *cb,
			      struct net_device *dev)
{
	const struct hookchain_envelope envelope = hookchain_dump_envelope(cb);
	struct nlattr **attrs = genl_info_dump(cb)->attrs;
	const struct nlattr *only = attrs[HOOKCHAIN_A_POINT];
	u32 extras = (attrs[HOOKCHAIN_A_WITH_STATS] ? HOOKCHAIN_NL_STATS : 0) |
		     (attrs[HOOKCHAIN_A_WITH_DETAILS] ? HOOKCHAIN_NL_DETAILS : 0);
	struct hookchain_dump *dump = hookchain_dump(cb);
	enum hookchain_point_id id;
	int err;

	for (; dump->point < HOOKCHAIN_POINTS; dump->point++, dump->done = 0) {
		/* In the order that packets meet them. */
		id = (HOOKCHAIN_POINT_EARLY + dump->point) % HOOKCHAIN_POINTS;
		if (only && nla_get_u32(only) != id)
			continue;
		if (!(only && dump->only_ifindex) && hookchain_point_is_empty(dev, id, extras))
			continue;

		err = hookchain_nl_put_pipeline(skb, &envelope, dev, id, extras, &dump->done);
		if (err)
			return err;
	}
	dump->point = 0;

	return 0;
}

static int hookchain_dump_only_dev(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct net_device *dev = hookchain_dev_by_index(sock_net(skb->sk),
							hookchain_dump(cb)->only_ifindex);
	u64 generation = 0;
	int id;

	if (!dev) {
		NL_SET_ERR_MSG(cb->extack, "There is no such device");
		return -ENODEV;
	}

	for (id = 0; id < HOOKCHAIN_POINTS; id++)
		generation += hookchain_generation(dev, id);
	hookchain_dump_set_seq(cb, generation);

	return hookchain_dump_dev(skb, cb, dev);
}

int hookchain_nl_pipeline_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct hookchain_dump *dump = hookchain_dump(cb);
	struct net *net = sock_net(skb->sk);
	struct net_device *dev;
	int err;

	guard(hookchain_turn)(net);

	if (dump->only_ifindex)
		return hookchain_dump_only_dev(skb, cb);

	hookchain_dump_set_seq(cb, hookchain_net(net)->generation);
	for_each_netdev_dump(net, dev, dump->ifindex) {
		err = hookchain_dump_dev(skb, cb, dev);
		if (err)
			return err;
	}

	return 0;
}

int hookchain_nl_standing_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct hookchain_envelope envelope = hookchain_dump_envelope(cb);
	struct hookchain_net *hn = hookchain_net(sock_net(skb->sk));
	struct hookchain_dump *dump = hookchain_dump(cb);
	const struct hookchain_line *line;
	unsigned int index = 0;
	int err;

	guard(hookchain_turn)(hn->net);

	hookchain_dump_set_seq(cb, hn->generation);
	hookchain_for_each(line, &hn->standing) {
		if (index++ < dump->done)
			continue;

		err = hookchain_nl_put_standing(skb, &envelope, line);
		if (err)
			return err;
		dump->done++;
	}

	return 0;
}

/* A dry run is written out at once, under the lock, and then handed over bit by bit. */
static struct sk_buff *hookchain_answers_grow(struct netlink_callback *cb)
{
	struct sk_buff *skb = alloc_skb(HOOKCHAIN_NL_DUMP_SIZE, GFP_KERNEL_ACCOUNT);

	if (skb) {
		skb_reserve(skb, skb_tailroom(skb) - HOOKCHAIN_NL_DUMP_SIZE);
		__skb_queue_tail(hookchain_dump(cb)->answers, skb);
	}

	return skb;
}

static int hookchain_answer_news(const struct hookchain_news *news, void *context)
{
	struct netlink_callback *cb = context;
	const struct hookchain_envelope envelope = hookchain_dump_envelope(cb);
	struct sk_buff *skb = skb_peek_tail(hookchain_dump(cb)->answers);

	if (skb && !hookchain_nl_put_news(skb, &envelope, news))
		return 0;

	skb = hookchain_answers_grow(cb);

	return skb ? hookchain_nl_put_news(skb, &envelope, news) : -ENOMEM;
}

static int hookchain_answer_point(struct netlink_callback *cb, struct hookchain_transaction *txn,
				  const struct hookchain_point *point)
{
	const struct hookchain_envelope envelope = hookchain_dump_envelope(cb);
	struct sk_buff *skb = skb_peek_tail(hookchain_dump(cb)->answers);
	unsigned int done = 0;

	while (!skb ||
	       hookchain_nl_put_pipeline(skb, &envelope, point->dev, point->id, 0, &done)) {
		if (skb && WARN_ON_ONCE(!skb->len))
			return -EMSGSIZE;

		/* Each answer works out the point's mode again. */
		txn->change.work += skb ? point->dev->hookchain->weight : 0;
		if (hookchain_quota_check(&txn->change, txn->level))
			return -E2BIG;

		skb = hookchain_answers_grow(cb);
		if (!skb)
			return -ENOMEM;
	}

	return hookchain_point_report(point, hookchain_answer_news, cb);
}

static int hookchain_dry_run(struct netlink_callback *cb, struct hookchain_transaction *txn)
{
	const struct hookchain_point *point;
	int err;

	guard(hookchain_turn)(txn->net);

	err = hookchain_transaction_prepare(txn);
	list_for_each_entry(point, &txn->change.points, change.node) {
		err = err ?: hookchain_answer_point(cb, txn, point);
		cond_resched();
	}
	if (!err && txn->change.standing)
		err = hookchain_standing_report(txn->change.standing, hookchain_answer_news, cb);
	hookchain_change_finish(&txn->change, -ECANCELED);

	return err;
}

int hookchain_nl_dry_run_done(struct netlink_callback *cb)
{
	struct sk_buff_head *answers = hookchain_dump(cb)->answers;

	__skb_queue_purge_reason(answers, SKB_CONSUMED);
	kfree(answers);

	return 0;
}

int hookchain_nl_dry_run_start(struct netlink_callback *cb)
{
	struct hookchain_dump *dump = hookchain_dump(cb);
	struct genl_info info = *genl_info_dump(cb);
	struct hookchain_transaction txn;
	int err;

	dump->answers = kmalloc(sizeof(*dump->answers), GFP_KERNEL_ACCOUNT);
	if (!dump->answers)
		return hookchain_nl_explain(-ENOMEM, cb->extack);
	__skb_queue_head_init(dump->answers);

	cb->min_dump_alloc = HOOKCHAIN_NL_DUMP_SIZE;
	info.extack = cb->extack;
	err = hookchain_transaction_begin(&txn, cb->skb, &info) ?: hookchain_dry_run(cb, &txn);
	hookchain_transaction_unload(&txn);
	if (err)
		hookchain_nl_dry_run_done(cb);

	return hookchain_nl_explain(err, cb->extack);
}

int hookchain_nl_dry_run_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct sk_buff_head *answers = hookchain_dump(cb)->answers;
	struct sk_buff *answer;

	while ((answer = skb_peek(answers))) {
		if (answer->len > skb_tailroom(skb))
			return -EMSGSIZE;

		skb_put_data(skb, answer->data, answer->len);
		consume_skb(__skb_dequeue(answers));
	}

	return 0;
}
