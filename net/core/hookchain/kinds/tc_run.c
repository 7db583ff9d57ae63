// SPDX-License-Identifier: GPL-2.0
/* Classify a packet one filter at a time, with the results of tcf_classify(). */

#include <linux/if_vlan.h>
#include <net/pkt_cls.h>
#include <net/tc_wrapper.h>

#include "tc.h"

#define HOOKCHAIN_TC_MAX_RESTARTS	16

/* Ends classification with no verdict. */
#define HOOKCHAIN_TC_END		TC_ACT_PIPE

static __always_inline void hookchain_tc_reset(struct sk_buff *skb, struct hookchain_run *run,
					       const struct hookchain_tc_qdisc *qdisc)
{
	run->progress.tc_passes = 1;
	run->tc_result = (struct tcf_result){};
	tc_skb_cb(skb)->mru = 0;
	tc_skb_cb(skb)->post_ct = false;
	tcf_set_drop_reason(skb, qdisc->drop_reason);
	bstats_update(this_cpu_ptr(qdisc->bstats), skb);
}

static noinline int hookchain_tc_begin_rare(struct sk_buff *skb, struct hookchain_run *run,
					    const struct hookchain_tc_qdisc *qdisc)
{
	if (tcf_block_bypass_sw(qdisc->block) || hookchain_tc_is_under_way(skb))
		return -EAGAIN;

	skb->tc_skip_classify &= run->progress.from_ifb;
	hookchain_tc_reset(skb, run, qdisc);

	return 0;
}

/* Do what is done once before a packet's first filter. Returns -EAGAIN, having done
 * nothing, if classification does not start with that filter.
 */
int hookchain_tc_begin(struct sk_buff *skb, struct hookchain_run *run,
		       const struct hookchain_tc_qdisc *qdisc)
{
	if (run->progress.tc_passes)
		return 0;
	if (unlikely(tcf_block_bypass_sw(qdisc->block) || skb_has_extensions(skb) ||
		     skb->tc_skip_classify))
		return hookchain_tc_begin_rare(skb, run, qdisc);

	hookchain_tc_reset(skb, run, qdisc);

	return 0;
}

/* These two return an int, because generated code tests all of the register. */
int hookchain_tc_u32_admits(const struct sk_buff *skb, const struct hookchain_tc_screen *screen)
{
	return hookchain_tc_screen_admits(skb, screen);
}

int hookchain_tc_flower_admits(const struct sk_buff *skb, const struct hookchain_tc_screen *screen)
{
	return !hookchain_tc_is_plain(skb) || hookchain_tc_screen_admits(skb, screen);
}

/* Of an only action's results, just repeat, jump and goto are not the filter's as they are. */
int hookchain_tc_action_end(struct sk_buff *skb, struct hookchain_tc_action *only,
			    struct tcf_result *res, int result)
{
	if (likely(result != TC_ACT_REPEAT && result <= TC_ACT_EXT_VAL_MASK))
		return result;

	return tcf_action_resume(skb, &only->action, 1, res, result);
}

static __always_inline int hookchain_tc_act(struct sk_buff *skb, struct hookchain_tc_action *only,
					    struct tcf_result *res)
{
	__this_cpu_inc(only->counts->rhit);
	res->classid = only->classid;

	return hookchain_tc_action_end(skb, only, res, tc_act(skb, only->action, res));
}

static __always_inline int hookchain_tc_classify_quickly(struct sk_buff *skb,
							 const struct tcf_proto *tp,
							 struct tcf_result *res)
{
	struct hookchain_tc_filter *filter = READ_ONCE(tp->hookchain);
	enum hookchain_tc_screen_type type;

	if (!filter)
		return tc_classify(skb, tp, res);

	type = filter->screen.type;
	/* Pairs with hookchain_tc_matchall_rule(). */
	if (!type && smp_load_acquire(&filter->only.action) && !skb->tc_skip_classify)
		return hookchain_tc_act(skb, &filter->only, res);
	if (type && !READ_ONCE(filter->screen.given_up) &&
	    (type == HOOKCHAIN_TC_SCREEN_U32 || hookchain_tc_is_plain(skb)) &&
	    !hookchain_tc_screen_admits(skb, &filter->screen))
		return TC_ACT_UNSPEC;

	return tc_classify(skb, tp, res);
}

static __always_inline int hookchain_tc_filter(struct sk_buff *skb, const struct tcf_proto *tp,
					       struct tcf_result *res, bool quickly)
{
	if (tp->protocol != htons(ETH_P_ALL) && tp->protocol != skb_protocol(skb, false))
		return TC_ACT_UNSPEC;

	return quickly ? hookchain_tc_classify_quickly(skb, tp, res) : tc_classify(skb, tp, res);
}

static __always_inline int __hookchain_tc_walk(struct sk_buff *skb, const struct tcf_proto *tp,
					       u32 last_prio, struct tcf_result *res, bool quickly)
{
	int result;

	for (; tp && tp->prio <= last_prio; tp = rcu_dereference_bh(tp->next)) {
		result = hookchain_tc_filter(skb, tp, res, quickly);
		if (result >= 0)
			return result;
	}

	return TC_ACT_UNSPEC;
}

static int hookchain_tc_walk(struct sk_buff *skb, const struct tcf_proto *tp, u32 last_prio,
			     struct tcf_result *res)
{
	return __hookchain_tc_walk(skb, tp, last_prio, res, false);
}

/* For generated code. The C loop, which is the reference, calls every classifier. */
int hookchain_tc_span(struct sk_buff *skb, const struct hookchain_tc_span *span,
		      struct tcf_result *res)
{
	return __hookchain_tc_walk(skb, rcu_dereference_bh(span->first), READ_ONCE(span->last_prio),
				   res, true);
}

/* A packet that is under way takes the block's own order, to the end. */
static int hookchain_tc_carry_on(struct sk_buff *skb, struct hookchain_run *run,
				 const struct hookchain_tc_qdisc *qdisc)
{
	const struct tcf_chain *chain = READ_ONCE(qdisc->block->chain0.chain);
	int result;

	if (tcf_block_bypass_sw(qdisc->block) || !chain)
		return HOOKCHAIN_TC_END;

	run->progress.tc_whole = true;
	skb->tc_skip_classify &= run->progress.from_ifb;
	hookchain_tc_reset(skb, run, qdisc);
	result = tcf_classify(skb, qdisc->block, rcu_dereference_bh(chain->filter_chain),
			      &run->tc_result, false);

	return result < 0 ? HOOKCHAIN_TC_END : result;
}

int hookchain_tc_call(struct sk_buff *skb, struct hookchain_run *run,
		      const struct hookchain_slot *slot)
{
	if (hookchain_tc_begin(skb, run, slot->tc.qdisc))
		return hookchain_tc_carry_on(skb, run, slot->tc.qdisc);
	if (slot->op == HOOKCHAIN_OP_TC)
		return hookchain_tc_filter(skb, slot->tc.tp, &run->tc_result, false);

	return hookchain_tc_walk(skb, rcu_dereference_bh(slot->tc.span->first),
				 READ_ONCE(slot->tc.span->last_prio), &run->tc_result);
}

/* Follow a reclassify or goto through the block's other chains. The way back to
 * chain 0 is through the pipeline, and is returned as TC_ACT_RECLASSIFY.
 */
int hookchain_tc_follow(struct sk_buff *skb, struct hookchain_run *run,
			const struct hookchain_slot *slot, int result)
{
	u32 chain;

	do {
		if (unlikely(run->progress.tc_passes++ > HOOKCHAIN_TC_MAX_RESTARTS)) {
			net_notice_ratelimited("%s: tc filters of block %u loop\n", skb->dev->name,
					       slot->tc.qdisc->block->index);
			tcf_set_drop_reason(skb, SKB_DROP_REASON_TC_RECLASSIFY_LOOP);
			return TC_ACT_SHOT;
		}

		chain = result == TC_ACT_RECLASSIFY ? 0 : result & TC_ACT_EXT_VAL_MASK;
		if (!chain)
			return TC_ACT_RECLASSIFY;

		result = hookchain_tc_walk(skb, run->tc_result.goto_tp, U32_MAX, &run->tc_result);
	} while (result == TC_ACT_RECLASSIFY || TC_ACT_EXT_CMP(result, TC_ACT_GOTO_CHAIN));

	result = tcf_classify_finish(skb, result, chain);

	return result < 0 ? HOOKCHAIN_TC_END : result;
}
