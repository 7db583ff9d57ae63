/* SPDX-License-Identifier: GPL-2.0 */
/* hookchain's copy of chain 0 of the blocks that an ingress or clsact qdisc can
 * be bound to. Unlike the chain, it can be read under hookchain_mutex.
 */
#ifndef _HOOKCHAIN_TC_H
#define _HOOKCHAIN_TC_H

#include <net/pkt_cls.h>

#include "core.h"
#include "tc_screen.h"

/* More alike filters in a row than this are one entry. */
#define HOOKCHAIN_TC_MAX_SINGLES	64

#define HOOKCHAIN_TC_NAME_SIZE		(sizeof("65535//") + IFNAMSIZ + HOOKCHAIN_MAX_NAME_LEN)

/* The first program of a cls_bpf filter. It is direct if calling it is all there is to do. */
struct hookchain_tc_program {
	const struct bpf_prog *prog;
	bool direct;
	u32 classid;
	unsigned int version;
	char name[HOOKCHAIN_TC_NAME_SIZE];
};

/* All that a matchall filter with one action does. Its rule cannot be replaced, and goes
 * only with the filter. @action is set last, and once.
 */
struct hookchain_tc_action {
	struct tc_action *action;
	struct tc_matchall_pcnt __percpu *counts;
	u32 classid;
};

struct hookchain_tc_filter {
	struct hookchain_tc_screen screen;
	struct hookchain_tc_action only;
	struct list_head node;
	struct tcf_proto *tp;
	int level;
	bool ready;
	struct hookchain_tc_program program;
	struct rcu_head rcu;
};

struct hookchain_tc_block {
	struct list_head filters;
	unsigned int nr_filters;
	struct list_head bindings;
};

struct hookchain_tc_binding {
	struct hookchain_tc_qdisc hot;
	struct hookchain_tc_block *block;
	struct hookchain_point *point;
	const struct Qdisc *qdisc;
	struct list_head block_node;
	struct list_head point_node;
	struct hookchain_entry *absorber;
	struct rcu_head rcu;
};

/* Walk the bindings of a block that run. */
#define hookchain_tc_for_each_binding(binding, block) \
	list_for_each_entry(binding, &(block)->bindings, block_node) \
		if (list_is_first(&(binding)->point_node, &(binding)->point->tc_bindings))

/* A shared block may be bound later, and any other is bound before it has filters. */
static inline bool hookchain_tc_is_followed(const struct tcf_chain *chain)
{
	return !chain->index &&
	       (tcf_block_shared(chain->block) || READ_ONCE(chain->block->hookchain));
}

static inline bool hookchain_tc_entry_is_of(const struct hookchain_entry *entry,
					    const struct hookchain_tc_binding *binding)
{
	return entry->kind == HOOKCHAIN_KIND_TC && entry->tc.binding == binding;
}

static inline u32 hookchain_tc_first_prio(const struct hookchain_entry *entry)
{
	return entry->tc.first->tp->prio;
}

/* tc.c */
int hookchain_tc_commit(struct hookchain_tc_block *block, struct hookchain_tc_filter *filter,
			bool is_new, enum hookchain_need need);

/* tc_guard.c */
int hookchain_tc_vet(struct tcf_proto *tp, bool adds, enum hookchain_need need,
		     struct netlink_ext_ack *extack);

/* tc_run.c */
int hookchain_tc_action_end(struct sk_buff *skb, struct hookchain_tc_action *only,
			    struct tcf_result *res, int result);

/* tc_entry.c */
struct hookchain_entry *hookchain_tc_entry_at(const struct hookchain_tc_binding *binding, u32 prio);
struct hookchain_entry *hookchain_tc_absorber(const struct hookchain_tc_binding *binding,
					      const struct hookchain_tc_filter *filter);
void hookchain_tc_update(struct hookchain_change *change, struct hookchain_entry *entry);
void hookchain_tc_absorb(struct hookchain_change *change, struct hookchain_entry *entry,
			 struct hookchain_tc_filter *filter, bool is_new);
void hookchain_tc_expel(struct hookchain_change *change, struct hookchain_entry *entry,
			struct hookchain_tc_filter *filter);

#endif /* _HOOKCHAIN_TC_H */
