// SPDX-License-Identifier: GPL-2.0
/* Classify a packet one filter at a time, with the results of tcf_classify(). */

#include <linux/if_vlan.h>
#include <net/pkt_cls.h>
#include <net/tc_wrapper.h>

#include "pipeline.h"

#define HOOKCHAIN_TC_MAX_RESTARTS	16

/* Ends classification with no verdict. */
#define HOOKCHAIN_TC_END		TC_ACT_PIPE

static __always_inline void hookchain_tc_reset(struct sk_buff *skb, struct hookchain_run *run,
					       const struct hookchain_tc_qdisc *qdisc)
{
	run->progress.tc_passes = 1;
	run->tc_result = (struct tcf_result){};
	if (unlikely(skb->tc_skip_classify) && !run->progress.from_ifb)
		skb->tc_skip_classify = 0;
	tc_skb_cb(skb)->mru = 0;
	tc_skb_cb(skb)->post_ct = false;
	tcf_set_drop_reason(skb, hookchain_drop_reason(skb_at_tc_ingress(skb)));
	bstats_update(this_cpu_ptr(qdisc->bstats), skb);
}

/* Do what is done once before a packet's first filter. Returns -EAGAIN, having done
 * nothing, if classification does not start with that filter.
 */
int hookchain_tc_begin(struct sk_buff *skb, struct hookchain_run *run,
		       const struct hookchain_tc_qdisc *qdisc)
{
	if (run->progress.tc_passes)
		return 0;
	if (unlikely(tcf_block_bypass_sw(qdisc->block) || hookchain_tc_is_under_way(skb)))
		return -EAGAIN;

	hookchain_tc_reset(skb, run, qdisc);

	return 0;
}

static __always_inline int hookchain_tc_filter(struct sk_buff *skb, const struct tcf_proto *tp,
					       struct tcf_result *res)
{
	if (tp->protocol != htons(ETH_P_ALL) && tp->protocol != skb_protocol(skb, false))
		return TC_ACT_UNSPEC;

	return tc_classify(skb, tp, res);
}

static int hookchain_tc_walk(struct sk_buff *skb, const struct tcf_proto *tp, u32 last_prio,
			     struct tcf_result *res)
{
	int result;

	for (; tp && tp->prio <= last_prio; tp = rcu_dereference_bh(tp->next)) {
		result = hookchain_tc_filter(skb, tp, res);
		if (result >= 0)
			return result;
	}

	return TC_ACT_UNSPEC;
}

int hookchain_tc_span(struct sk_buff *skb, const struct hookchain_tc_span *span,
		      struct tcf_result *res)
{
	return hookchain_tc_walk(skb, rcu_dereference_bh(span->first), READ_ONCE(span->last_prio),
				 res);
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
		return hookchain_tc_filter(skb, slot->tc.tp, &run->tc_result);

	return hookchain_tc_span(skb, slot->tc.span, &run->tc_result);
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
