// SPDX-License-Identifier: GPL-2.0
/* Switching tracing on and off, for sessions and for the tracepoints. */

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

static void hookchain_trace_switch(bool on)
{
	if (on)
		static_branch_inc(&hookchain_trace_key);
	else
		static_branch_dec(&hookchain_trace_key);

	hookchain_upkeep_review();
}

int hookchain_tracepoint_reg(void)
{
	guard(mutex)(&hookchain_mutex);
	hookchain_tracepoints_on++;
	hookchain_trace_switch(true);

	return 0;
}

void hookchain_tracepoint_unreg(void)
{
	guard(mutex)(&hookchain_mutex);
	hookchain_tracepoints_on--;
	hookchain_trace_switch(false);
}

static struct hookchain_session *hookchain_session_find(struct net *net, const struct sock *sk)
{
	struct hookchain_session *session;

	list_for_each_entry(session, &hookchain_net(net)->sessions, node)
		if (session->sk == sk)
			return session;

	return NULL;
}

/* On success, every packet that comes later is seen, and @session is no longer the caller's. */
int hookchain_session_start(struct net *net, struct hookchain_session *session,
			    struct netlink_ext_ack *extack)
{
	struct list_head *sessions = &hookchain_net(net)->sessions;

	guard(mutex)(&hookchain_mutex);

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
	hookchain_trace_switch(true);

	return 0;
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
		hookchain_trace_switch(false);
	}

	synchronize_rcu();
	hookchain_session_free(session);

	return true;
}
