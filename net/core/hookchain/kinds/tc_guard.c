// SPDX-License-Identifier: GPL-2.0
/* Vet tc's requests: protected filters stay, and a filter is trusted no more
 * than the least privileged user who has changed it.
 */

#include "tc.h"

/* A @prio of 0 stands for all of them. */
static bool hookchain_tc_is_protected(const struct hookchain_tc_binding *binding, u32 prio,
				      struct netlink_ext_ack *extack)
{
	const struct hookchain_point *point = binding->point;
	const struct hookchain_entry *entry, *only;
	const char *owner;

	if (list_empty(&point->placements))
		return false;

	only = hookchain_tc_entry_at(binding, prio);
	hookchain_for_each(entry, &point->entries) {
		if (!hookchain_tc_entry_is_of(entry, binding) || (prio && entry != only))
			continue;

		owner = hookchain_terms_protector(point, entry);
		if (owner) {
			NL_SET_ERR_MSG_FMT(extack, "Filter %u is protected by owner %.42s",
					   (prio ?: hookchain_tc_first_prio(entry)) >> 16, owner);
			return true;
		}
	}

	return false;
}

static int hookchain_tc_check_block(const struct hookchain_tc_block *block, u32 prio,
				    struct netlink_ext_ack *extack)
{
	const struct hookchain_tc_binding *binding;

	hookchain_tc_for_each_binding(binding, block)
		if (hookchain_tc_is_protected(binding, prio, extack))
			return -EPERM;

	return 0;
}

/* May a request delete the filter at @prio, or with 0, all of them? */
int hookchain_tc_may_remove(struct tcf_chain *chain, u32 prio, struct netlink_ext_ack *extack)
{
	if (!hookchain_tc_is_followed(chain))
		return 0;

	guard(mutex)(&hookchain_mutex);

	return chain->block->hookchain ?
	       hookchain_tc_check_block(chain->block->hookchain, prio, extack) : 0;
}

static int hookchain_tc_demote(struct hookchain_tc_block *block, struct hookchain_tc_filter *filter,
			       int level, enum hookchain_need need)
{
	int err;

	swap(filter->level, level);
	filter->program.version++;

	err = hookchain_tc_commit(block, filter, false, need);
	if (err) {
		filter->level = level;
		filter->program.version--;
	}

	return err;
}

/* A request is about to replace or delete one of @tp's rules or, if @adds, to add one. */
int hookchain_tc_vet(struct tcf_proto *tp, bool adds, enum hookchain_need need,
		     struct netlink_ext_ack *extack)
{
	struct tcf_block *tcf = tp->chain->block;
	struct hookchain_tc_filter *filter;
	int level, err = 0;

	if (!READ_ONCE(tp->hookchain))
		return 0;

	/* Spare flower, which adds rules on many CPUs at once, the lock. */
	level = hookchain_level(tcf->net, NULL);
	if (adds && !level && tp->ops->flags & TCF_PROTO_OPS_DOIT_UNLOCKED)
		return 0;

	guard(mutex)(&hookchain_mutex);
	filter = tp->hookchain;
	if (!filter)
		return 0;

	/* A program that is added to cls_bpf goes first, and so takes over the entry. */
	if (!adds || filter->program.prog || level > filter->level)
		err = hookchain_tc_check_block(tcf->hookchain, tp->prio, extack);
	if (!err && level > filter->level)
		err = hookchain_tc_demote(tcf->hookchain, filter, level, need);

	return err;
}

int hookchain_tc_change(struct tcf_proto *tp, bool adds, struct netlink_ext_ack *extack)
{
	return hookchain_tc_vet(tp, adds, HOOKCHAIN_NEED_BUILDING, extack);
}

bool hookchain_tc_qdisc_is_protected(struct Qdisc *qdisc, struct netlink_ext_ack *extack)
{
	const struct hookchain_tc_binding *binding;
	const struct hookchain_point *point;
	int id;

	if (!(qdisc->flags & TCQ_F_INGRESS))
		return false;

	guard(mutex)(&hookchain_mutex);
	for (id = 0; id < HOOKCHAIN_POINTS; id++) {
		point = hookchain_point(qdisc_dev(qdisc), id);
		if (!point)
			continue;

		list_for_each_entry(binding, &point->tc_bindings, point_node)
			if (binding->qdisc == qdisc &&
			    hookchain_tc_is_protected(binding, 0, extack))
				return true;
	}

	return false;
}
