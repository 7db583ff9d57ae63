// SPDX-License-Identifier: GPL-2.0
/* The family itself: who may use it, transactions, and events. */

#include <net/sock.h>

#include "netlink.h"
#include "trace.h"

/* A socket that lines have been bound to, or that has started a trace. */
struct hookchain_sock {
	struct sock *sk;
};

int hookchain_nl_permit(const struct sk_buff *request, struct netlink_ext_ack *extack)
{
	if (netlink_net_capable(request, CAP_NET_ADMIN))
		return 0;

	NL_SET_ERR_MSG(extack, "This needs CAP_NET_ADMIN over the network namespace");

	return -EPERM;
}

/* Every other refusal brings its own message. */
int hookchain_nl_explain(int err, struct netlink_ext_ack *extack)
{
	if (err == -ENOMEM)
		NL_SET_ERR_MSG_WEAK(extack, "The kernel is out of memory");

	return err;
}

/* Whatever the result, the caller ends with hookchain_transaction_unload(). */
int hookchain_transaction_begin(struct hookchain_transaction *txn, struct sk_buff *request,
				struct genl_info *info)
{
	int err;

	*txn = (struct hookchain_transaction){
		.net = genl_info_net(info),
		.info = info,
		.skip_missing = info->attrs[HOOKCHAIN_A_SKIP_MISSING],
		.lines = LIST_HEAD_INIT(txn->lines),
		.change.points = LIST_HEAD_INIT(txn->change.points),
		.change.extack = info->extack,
	};

	err = hookchain_nl_permit(request, info->extack);
	if (err)
		return err;

	txn->level = hookchain_level(txn->net, request);

	return hookchain_transaction_load(txn);
}

/* From now on, closing @sk ends what goes with it. */
struct hookchain_sock *hookchain_sock_get(struct sock *sk)
{
	struct hookchain_sock *sock = genl_sk_priv_get(&hookchain_nl_family, sk);

	if (!IS_ERR(sock))
		sock->sk = sk;

	return sock;
}

static int hookchain_transaction_bind(struct hookchain_transaction *txn, struct sock *sk)
{
	struct hookchain_sock *sock;

	if (!txn->binds)
		return 0;

	sock = hookchain_sock_get(sk);
	if (IS_ERR(sock))
		return PTR_ERR(sock);

	txn->binder = sock;

	return 0;
}

static int hookchain_transaction_commit(struct hookchain_transaction *txn)
{
	guard(hookchain_turn)(txn->net);

	return hookchain_change_finish(&txn->change, hookchain_transaction_prepare(txn));
}

int hookchain_nl_apply_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct hookchain_transaction txn;
	int err;

	err = hookchain_transaction_begin(&txn, skb, info) ?:
	      hookchain_transaction_bind(&txn, NETLINK_CB(skb).sk) ?:
	      hookchain_transaction_commit(&txn);
	hookchain_transaction_unload(&txn);

	if (!err && txn.detaches)
		synchronize_rcu();

	return hookchain_nl_explain(err, info->extack);
}

static void hookchain_sock_destroy(void *priv)
{
	const struct hookchain_sock *sock = priv;

	/* Of two that were made at once for one socket, this one was never used. */
	if (!sock->sk)
		return;

	hookchain_session_stop(sock_net(sock->sk), sock->sk);
	hookchain_lines_unbind(sock_net(sock->sk), sock);
}

bool hookchain_nl_has_listeners(struct net *net)
{
	return check_net(net) &&
	       genl_has_listeners(&hookchain_nl_family, net, HOOKCHAIN_NLGRP_MONITOR);
}

/* Listeners that miss an event get ENOBUFS. */
int hookchain_nl_notify(const struct hookchain_news *news, void *net)
{
	const struct hookchain_line *line = news->entry ? news->entry->line : news->line;
	const struct hookchain_envelope envelope = { .cmd = HOOKCHAIN_CMD_CHANGE_NTF };
	size_t size = HOOKCHAIN_NL_ITEM_SIZE + (line && line->origin ? strlen(line->origin) : 0);
	struct sk_buff *skb = genlmsg_new(size, GFP_KERNEL);

	if (skb && !hookchain_nl_put_news(skb, &envelope, news)) {
		genlmsg_multicast_netns(&hookchain_nl_family, net, skb, 0, HOOKCHAIN_NLGRP_MONITOR,
					GFP_KERNEL);
	} else {
		nlmsg_free(skb);
		genl_set_err(&hookchain_nl_family, net, 0, HOOKCHAIN_NLGRP_MONITOR, -ENOBUFS);
	}

	return 0;
}

/* A spec cannot say who may join a group. */
static const struct genl_multicast_group hookchain_nl_groups[] = {
	[HOOKCHAIN_NLGRP_MONITOR] = { HOOKCHAIN_MCGRP_MONITOR, GENL_MCAST_CAP_NET_ADMIN },
};

struct genl_family hookchain_nl_family __ro_after_init = {
	.name			= HOOKCHAIN_FAMILY_NAME,
	.version		= HOOKCHAIN_FAMILY_VERSION,
	.netnsok		= true,
	.parallel_ops		= true,
	.split_ops		= hookchain_nl_ops,
	.n_split_ops		= ARRAY_SIZE(hookchain_nl_ops),
	.mcgrps			= hookchain_nl_groups,
	.n_mcgrps		= ARRAY_SIZE(hookchain_nl_groups),
	.sock_priv_size		= sizeof(struct hookchain_sock),
	.sock_priv_destroy	= hookchain_sock_destroy,
};

int __init hookchain_nl_init(void)
{
	return genl_register_family(&hookchain_nl_family);
}
