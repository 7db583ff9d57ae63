// SPDX-License-Identifier: GPL-2.0
/* Switching tracing on and off, for sessions and for the tracepoints. */

#include <net/sock.h>
#include <trace/events/hookchain.h>

#include "trace.h"

static unsigned int hookchain_tracepoints_on;

DEFINE_STATIC_KEY_FALSE(hookchain_trace_key);
EXPORT_SYMBOL_GPL(hookchain_trace_key);

/* Whether packets at @point must stay out of generated code. */
bool hookchain_trace_covers(const struct hookchain_point *point)
{
	const struct hookchain_session *session;

	lockdep_assert_held(&hookchain_mutex);

	list_for_each_entry(session, &hookchain_net(dev_net(point->dev))->sessions, node)
		if (hookchain_session_covers(session, point->dev, point->id))
			return true;

	return hookchain_tracepoints_on;
}

/* The key is global, so this spares the packets of other namespaces. */
bool hookchain_trace_watches(const struct net_device *dev)
{
	return READ_ONCE(hookchain_tracepoints_on) ||
	       !list_empty(&hookchain_net(dev_net(dev))->sessions);
}

static void hookchain_tracepoints_count(int change)
{
	guard(mutex)(&hookchain_mutex);
	WRITE_ONCE(hookchain_tracepoints_on, hookchain_tracepoints_on + change);
	hookchain_upkeep_review(NULL);
}

int hookchain_tracepoint_reg(void)
{
	static_branch_inc(&hookchain_trace_key);
	hookchain_tracepoints_count(1);

	return 0;
}

void hookchain_tracepoint_unreg(void)
{
	hookchain_tracepoints_count(-1);
	static_branch_dec(&hookchain_trace_key);
}

static struct hookchain_session *hookchain_session_find(struct net *net, const struct sock *sk)
{
	struct hookchain_session *session;

	list_for_each_entry(session, &hookchain_net(net)->sessions, node)
		if (session->sk == sk)
			return session;

	return NULL;
}

static int hookchain_session_add(struct net *net, struct hookchain_session *session,
				 struct netlink_ext_ack *extack)
{
	struct list_head *sessions = &hookchain_net(net)->sessions;

	guard(mutex)(&hookchain_mutex);

	if (session->ifindex && !hookchain_dev_by_index(net, session->ifindex)) {
		NL_SET_ERR_MSG(extack, "There is no such device");
		return -ENODEV;
	}
	if (hookchain_session_find(net, session->sk)) {
		NL_SET_ERR_MSG(extack, "The socket has a trace already");
		return -EEXIST;
	}
	if (list_count_nodes(sessions) == HOOKCHAIN_MAX_TRACES) {
		NL_SET_ERR_MSG_FMT(extack, "A network namespace has at most %d traces at a time",
				   HOOKCHAIN_MAX_TRACES);
		return -E2BIG;
	}

	spin_lock_init(&session->memory.lock);
	list_add_tail_rcu(&session->node, sessions);
	hookchain_upkeep_review(net);

	return 0;
}

/* On success, every packet that comes later is seen, and @session is no longer the caller's. */
int hookchain_session_start(struct net *net, struct hookchain_session *session,
			    struct netlink_ext_ack *extack)
{
	int err;

	static_branch_inc(&hookchain_trace_key);
	err = hookchain_session_add(net, session, extack);
	if (err)
		static_branch_dec(&hookchain_trace_key);

	return err;
}

/* Silence would read as "no packets", and another device may take the index. */
void hookchain_trace_dev_leave(const struct net_device *dev)
{
	struct hookchain_session *session;

	lockdep_assert_held(&hookchain_mutex);

	list_for_each_entry(session, &hookchain_net(dev_net(dev))->sessions, node) {
		if (session->ifindex != dev->ifindex || !session->points)
			continue;

		WRITE_ONCE(session->points, 0);
		WRITE_ONCE(session->sk->sk_err, ENODEV);
		sk_error_report(session->sk);
	}
}

void hookchain_session_free(struct hookchain_session *session)
{
	hookchain_filter_put(session->filter);
	kvfree(session);
}

/* Returns false if @sk has no session. Otherwise, it gets no more records. */
bool hookchain_session_stop(struct net *net, const struct sock *sk)
{
	struct hookchain_session *session;

	scoped_guard(mutex, &hookchain_mutex) {
		session = hookchain_session_find(net, sk);
		if (!session)
			return false;

		list_del_rcu(&session->node);
		hookchain_upkeep_review(net);
	}

	static_branch_dec(&hookchain_trace_key);
	synchronize_rcu();
	hookchain_session_free(session);

	return true;
}
