// SPDX-License-Identifier: GPL-2.0
/* Follow whether a filter has any rule. Without one it satisfies no requirement. */

#include "tc.h"

struct hookchain_tc_walker {
	struct tcf_walker walker;
	unsigned int wanted;
	bool is_u32;
};

/* u32 walks its tables along with its rules. Both begin like this. */
struct hookchain_u32_node {
	void *next;
	u32 handle;
};

static int hookchain_tc_count_rule(struct tcf_proto *tp, void *node, struct tcf_walker *walker)
{
	struct hookchain_tc_walker *counter = container_of(walker, typeof(*counter), walker);
	const struct hookchain_u32_node *u32_node = node;

	if (counter->is_u32 && !TC_U32_KEY(u32_node->handle))
		return 0;

	return --counter->wanted ? 0 : -1;
}

static bool hookchain_tc_has_rules(struct tcf_proto *tp, unsigned int at_least, bool rtnl_held)
{
	struct hookchain_tc_walker counter = {
		.walker.fn = hookchain_tc_count_rule,
		.wanted = at_least,
		.is_u32 = !strcmp(tp->ops->kind, "u32"),
	};

	if (!tp->ops->walk)
		return true;

	tp->ops->walk(tp, &counter.walker, rtnl_held);

	return !counter.wanted;
}

static bool hookchain_tc_is_ready(const struct tcf_proto *tp)
{
	const struct hookchain_tc_filter *filter;

	guard(rcu)();
	filter = READ_ONCE(tp->hookchain);

	return filter && READ_ONCE(filter->ready);
}

static void hookchain_tc_set_ready(struct tcf_proto *tp, bool ready)
{
	struct hookchain_tc_binding *binding;
	struct hookchain_entry *entry;
	DEFINE_HOOKCHAIN_CHANGE(change);

	guard(mutex)(&hookchain_mutex);
	if (!tp->hookchain)
		return;

	WRITE_ONCE(tp->hookchain->ready, ready);
	hookchain_tc_for_each_binding(binding, tp->chain->block->hookchain) {
		entry = hookchain_tc_entry_at(binding, tp->prio);
		if (entry && !entry->tc.is_span && entry->pending == ready) {
			entry->pending = !ready;
			hookchain_tc_update(&change, entry);
		}
	}
	hookchain_change_commit(&change, 0);
}

/* A rule of @tp has been added or deleted, or its deletion has failed. */
void hookchain_tc_recount(struct tcf_proto *tp, bool rtnl_held)
{
	bool ready;

	if (!READ_ONCE(tp->hookchain))
		return;

	ready = hookchain_tc_has_rules(tp, 1, rtnl_held);
	if (ready != hookchain_tc_is_ready(tp))
		hookchain_tc_set_ready(tp, ready);
}

/* A rule of @tp is about to be deleted. */
int hookchain_tc_lose_rule(struct tcf_proto *tp, bool rtnl_held, struct netlink_ext_ack *extack)
{
	int err;

	if (!READ_ONCE(tp->hookchain))
		return 0;

	err = hookchain_tc_vet(tp, false, HOOKCHAIN_NEED_REVIEW, extack);
	if (err)
		return err;

	if (!hookchain_tc_has_rules(tp, 2, rtnl_held))
		hookchain_tc_set_ready(tp, false);
	hookchain_drain();

	return 0;
}
