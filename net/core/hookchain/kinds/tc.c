// SPDX-License-Identifier: GPL-2.0
/* Follow tc: which blocks are bound to which points, and what filters they hold.
 *
 * While a qdisc is replaced, its point has two blocks. Only the older one runs.
 */

#include <linux/export.h>
#include <net/pkt_cls.h>

#include "tc.h"

static struct hookchain_tc_block *hookchain_tc_block_get(struct tcf_block *tcf)
{
	struct hookchain_tc_block *block = tcf->hookchain;

	if (block)
		return block;

	block = kzalloc(sizeof(*block), GFP_KERNEL_ACCOUNT);
	if (block) {
		INIT_LIST_HEAD(&block->filters);
		INIT_LIST_HEAD(&block->bindings);
		WRITE_ONCE(tcf->hookchain, block);
	}

	return block;
}

/* Free a block's copy if nothing is left in it. */
static void hookchain_tc_block_put(struct tcf_block *tcf)
{
	struct hookchain_tc_block *block = tcf->hookchain;

	if (block && list_empty(&block->filters) && list_empty(&block->bindings)) {
		WRITE_ONCE(tcf->hookchain, NULL);
		kfree(block);
	}
}

/* How many filters there are in the blocks that are bound to @point. */
unsigned int hookchain_tc_count(const struct hookchain_point *point)
{
	const struct hookchain_tc_binding *binding;
	unsigned int count = 0;

	list_for_each_entry(binding, &point->tc_bindings, point_node)
		count += binding->block->nr_filters;

	return count;
}

/* @tcf has gained one filter, or lost some. Even if this fails, they have been counted. */
static int hookchain_tc_block_count(const struct tcf_block *tcf, int more)
{
	const struct hookchain_tc_binding *binding;
	bool grown = false;

	tcf->hookchain->nr_filters += more;
	if (tcf->net->user_ns == &init_user_ns)
		return 0;

	list_for_each_entry(binding, &tcf->hookchain->bindings, block_node)
		grown |= hookchain_quota_update(binding->point->dev);

	return grown ? hookchain_quota_admit(tcf->net, NULL) : 0;
}

static void hookchain_tc_binding_unlink(struct hookchain_tc_binding *binding)
{
	list_del(&binding->block_node);
	list_del(&binding->point_node);
}

static int hookchain_tc_point_id(int binder_type)
{
	if (binder_type == FLOW_BLOCK_BINDER_TYPE_CLSACT_INGRESS)
		return HOOKCHAIN_POINT_INGRESS;

	return binder_type == FLOW_BLOCK_BINDER_TYPE_CLSACT_EGRESS ? HOOKCHAIN_POINT_EGRESS : -1;
}

static int hookchain_tc_binding_add(struct hookchain_change *change, struct tcf_block *tcf,
				    struct Qdisc *qdisc, enum hookchain_point_id id)
{
	struct hookchain_point *point = hookchain_change_point(change, qdisc_dev(qdisc), id);
	struct hookchain_tc_block *block = hookchain_tc_block_get(tcf);
	struct hookchain_tc_binding *binding;
	int err;

	binding = point && block ? kzalloc(sizeof(*binding), GFP_KERNEL_ACCOUNT) : NULL;
	if (!binding)
		return -ENOMEM;

	binding->hot = (struct hookchain_tc_qdisc){
		.block = tcf,
		.bstats = qdisc->cpu_bstats,
		.qstats = qdisc->cpu_qstats,
		.drop_reason = hookchain_drop_reason(id == HOOKCHAIN_POINT_INGRESS),
	};
	binding->block = block;
	binding->point = point;
	binding->qdisc = qdisc;
	list_add_tail(&binding->block_node, &block->bindings);
	list_add_tail(&binding->point_node, &point->tc_bindings);

	err = hookchain_change_prepare(change);
	if (err) {
		hookchain_tc_binding_unlink(binding);
		kfree(binding);
	}

	return err;
}

int hookchain_tc_bind(struct tcf_block *tcf, struct Qdisc *qdisc, int binder_type,
		      struct netlink_ext_ack *extack)
{
	int id = hookchain_tc_point_id(binder_type), err;
	DEFINE_HOOKCHAIN_CHANGE(change);

	if (id < 0)
		return 0;

	guard(mutex)(&hookchain_mutex);
	change.extack = extack;
	err = hookchain_change_finish(&change, hookchain_tc_binding_add(&change, tcf, qdisc, id));
	hookchain_tc_block_put(tcf);

	return err;
}

static void hookchain_tc_binding_clear(struct hookchain_change *change,
				       const struct hookchain_tc_binding *binding)
{
	struct hookchain_entry *entry, *next;

	hookchain_for_each_safe(entry, next, &binding->point->entries)
		if (hookchain_tc_entry_is_of(entry, binding))
			hookchain_entry_remove(change, binding->point, entry);
}

static void hookchain_tc_binding_del(struct hookchain_tc_binding *binding)
{
	struct hookchain_point *point = binding->point;
	DEFINE_HOOKCHAIN_CHANGE(change);

	/* If the next block's filters cannot be put in, nothing may pass in their place. */
	if (!list_is_last(&binding->point_node, &point->tc_bindings))
		point->incomplete = true;

	hookchain_change_touch(&change, point, HOOKCHAIN_NEED_TIDYING);
	hookchain_tc_binding_clear(&change, binding);
	hookchain_tc_binding_unlink(binding);
	hookchain_change_commit(&change, 0);
	kfree_rcu(binding, rcu);
}

void hookchain_tc_unbind(struct tcf_block *tcf, struct Qdisc *qdisc, int binder_type)
{
	int id = hookchain_tc_point_id(binder_type);
	struct hookchain_tc_binding *binding;

	if (id < 0)
		return;

	guard(hookchain_draining)();
	list_for_each_entry(binding, &hookchain_point(qdisc_dev(qdisc), id)->tc_bindings,
			    point_node) {
		if (binding->qdisc == qdisc) {
			hookchain_tc_binding_del(binding);
			break;
		}
	}
	hookchain_tc_block_put(tcf);
}

/* Follow a filter that has just been added to @block, or changed in it. */
int hookchain_tc_commit(struct hookchain_tc_block *block, struct hookchain_tc_filter *filter,
			bool is_new, enum hookchain_need need)
{
	struct hookchain_tc_binding *binding;
	DEFINE_HOOKCHAIN_CHANGE(change);
	int err;

	hookchain_tc_for_each_binding(binding, block) {
		binding->absorber = hookchain_tc_absorber(binding, filter);
		if (!binding->absorber)
			hookchain_change_touch(&change, binding->point, need);
	}

	err = hookchain_change_prepare(&change);
	hookchain_tc_for_each_binding(binding, block)
		if (!err && binding->absorber)
			hookchain_tc_absorb(&change, binding->absorber, filter, is_new);

	return hookchain_change_finish(&change, err);
}

static void hookchain_tc_name(struct hookchain_tc_filter *filter, const char *program)
{
	snprintf(filter->program.name, sizeof(filter->program.name), "%u/%s%s%s",
		 filter->tp->prio >> 16, filter->tp->ops->kind, *program ? "/" : "", program);
}

/* @tp has its next pointer, and is about to be linked. */
int hookchain_tc_link(struct tcf_proto *tp)
{
	const struct tcf_proto *next = tcf_chain_dereference(tp->next, tp->chain);
	struct tcf_block *tcf = tp->chain->block;
	struct hookchain_tc_filter *filter;
	struct hookchain_tc_block *block;
	int err = -ENOMEM;

	if (!hookchain_tc_is_followed(tp->chain))
		return 0;

	guard(mutex)(&hookchain_mutex);
	block = hookchain_tc_block_get(tcf);
	filter = kzalloc(sizeof(*filter), GFP_KERNEL_ACCOUNT);
	if (!block || !filter)
		goto err_free;

	filter->tp = tp;
	hookchain_tc_screen_init(&filter->screen, tp->ops->kind);
	filter->level = hookchain_level(tcf->net, NULL);
	hookchain_tc_name(filter, "");
	list_add_tail(&filter->node, next ? &next->hookchain->node : &block->filters);

	err = hookchain_tc_block_count(tcf, 1) ?:
	      hookchain_tc_commit(block, filter, true, HOOKCHAIN_NEED_BUILDING);
	if (!err) {
		/* Packets that walk a span look for the screen here. */
		smp_store_release(&tp->hookchain, filter);
		hookchain_drain_note();
		return 0;
	}

	list_del(&filter->node);
	hookchain_tc_block_count(tcf, -1);
err_free:
	kfree(filter);
	hookchain_tc_block_put(tcf);

	return err;
}

static int hookchain_tc_set_program(struct tcf_proto *tp, const struct bpf_prog *prog, bool direct,
				    u32 classid, enum hookchain_need need)
{
	struct hookchain_tc_filter *filter;
	struct hookchain_tc_program old;
	int err;

	guard(mutex)(&hookchain_mutex);
	filter = tp->hookchain;
	if (!filter)
		return 0;

	old = filter->program;
	filter->program.prog = prog;
	filter->program.direct = direct;
	filter->program.classid = classid;
	filter->program.version++;
	if (prog)
		hookchain_tc_name(filter, hookchain_prog_name(prog));

	err = hookchain_tc_commit(tp->chain->block->hookchain, filter, false, need);
	if (err)
		filter->program = old;

	return err;
}

/**
 * hookchain_tc_program - a cls_bpf filter's programs are about to change
 * @tp: the filter
 * @prog: what will be its first program, or NULL
 * @direct: it will be the only one, run in software, and its result is the action
 * @classid: its class
 * @removal: one of the programs is being deleted
 *
 * Return: 0 or an errno; always 0 for a removal.
 */
int hookchain_tc_program(struct tcf_proto *tp, const struct bpf_prog *prog, bool direct,
			 u32 classid, bool removal)
{
	if (!READ_ONCE(tp->hookchain))
		return 0;
	if (!removal)
		return hookchain_tc_set_program(tp, prog, direct, classid, HOOKCHAIN_NEED_BUILDING);

	hookchain_tc_set_program(tp, prog, direct, classid, HOOKCHAIN_NEED_REVIEW);
	hookchain_drain();

	return 0;
}
EXPORT_SYMBOL_GPL(hookchain_tc_program);

/**
 * hookchain_tc_matchall_rule - a matchall filter has got its rule, which runs in software
 * @tp: the filter
 * @exts: the rule's actions
 * @classid: its class
 * @counts: its counter
 */
void hookchain_tc_matchall_rule(struct tcf_proto *tp, const struct tcf_exts *exts, u32 classid,
				struct tc_matchall_pcnt __percpu *counts)
{
	struct hookchain_tc_binding *binding;
	struct hookchain_tc_filter *filter;
	struct hookchain_entry *entry;

	if (!READ_ONCE(tp->hookchain) || exts->nr_actions != 1 ||
	    exts->actions[0]->tcfa_flags & TCA_ACT_FLAGS_SKIP_SW)
		return;

	guard(mutex)(&hookchain_mutex);
	filter = tp->hookchain;
	if (!filter)
		return;

	filter->only.counts = counts;
	filter->only.classid = classid;
	/* Pairs with hookchain_tc_classify_quickly(). */
	smp_store_release(&filter->only.action, exts->actions[0]);

	/* Code that was generated while the filter was empty is right, but slow. */
	hookchain_tc_for_each_binding(binding, tp->chain->block->hookchain) {
		entry = hookchain_tc_entry_at(binding, tp->prio);
		if (entry && !entry->tc.is_span && binding->point->pipeline) {
			hookchain_jit_discard(binding->point->pipeline);
			hookchain_upkeep_queue(binding->point);
			cond_resched();
		}
	}
}
EXPORT_SYMBOL_GPL(hookchain_tc_matchall_rule);

/* An action that chooses the transmit queue is being made. From the first on, egress asks. */
void hookchain_tc_arm_txqueue(void)
{
	static DEFINE_MUTEX(lock);

	guard(mutex)(&lock);
	if (static_key_enabled(&hookchain_txqueue_key))
		return;

	static_branch_enable(&hookchain_txqueue_key);
	synchronize_net();
}
EXPORT_SYMBOL_GPL(hookchain_tc_arm_txqueue);

static void hookchain_tc_filter_free_rcu(struct rcu_head *rcu)
{
	struct hookchain_tc_filter *filter = container_of(rcu, struct hookchain_tc_filter, rcu);

	hookchain_tc_screen_free(&filter->screen);
	kfree(filter);
}

static void hookchain_tc_filter_free(struct hookchain_tc_filter *filter)
{
	WRITE_ONCE(filter->tp->hookchain, NULL);
	call_rcu(&filter->rcu, hookchain_tc_filter_free_rcu);
}

/* @tp has been unlinked, and is not yet destroyed. */
void hookchain_tc_unlink(struct tcf_proto *tp)
{
	struct hookchain_tc_filter *filter = tp->hookchain;
	struct tcf_block *tcf = tp->chain->block;
	struct hookchain_tc_binding *binding;
	struct hookchain_entry *entry;
	DEFINE_HOOKCHAIN_CHANGE(change);

	if (!filter)
		return;

	guard(hookchain_draining)();
	hookchain_tc_for_each_binding(binding, tcf->hookchain) {
		entry = hookchain_tc_entry_at(binding, tp->prio);
		if (entry)
			hookchain_tc_expel(&change, entry, filter);
	}

	list_del(&filter->node);
	hookchain_tc_block_count(tcf, -1);
	hookchain_change_commit(&change, 0);
	hookchain_tc_filter_free(filter);
	hookchain_tc_block_put(tcf);
}

/* All of @chain's filters have been unlinked, and are not yet destroyed. */
void hookchain_tc_flush(struct tcf_chain *chain)
{
	struct hookchain_tc_filter *filter, *next;
	struct hookchain_tc_binding *binding;
	struct hookchain_tc_block *block;
	DEFINE_HOOKCHAIN_CHANGE(change);
	LIST_HEAD(filters);

	if (!hookchain_tc_is_followed(chain))
		return;

	guard(hookchain_draining)();
	block = chain->block->hookchain;
	if (!block)
		return;

	hookchain_tc_for_each_binding(binding, block)
		hookchain_tc_binding_clear(&change, binding);
	list_splice_init(&block->filters, &filters);
	hookchain_tc_block_count(chain->block, -block->nr_filters);
	hookchain_change_commit(&change, 0);

	list_for_each_entry_safe(filter, next, &filters, node)
		hookchain_tc_filter_free(filter);
	hookchain_tc_block_put(chain->block);
}
