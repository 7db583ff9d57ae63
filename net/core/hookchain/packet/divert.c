// SPDX-License-Identifier: GPL-2.0
/* A packet that an early entry sends elsewhere.
 *
 * It will not come to ingress, so it meets the mandatory entries there as it leaves.
 * If it comes back from ifb, it goes on from the entry that sent it.
 */

#include "early.h"
#include "hooks.h"

DEFINE_PER_CPU(const struct hookchain_pipeline *, hookchain_early_running);

/* Run the mandatory slots of @pipeline, and leave the diversion as it was asked for. */
static bool hookchain_divert_past(struct sk_buff *skb, const struct hookchain_pipeline *pipeline)
{
	struct bpf_redirect_info *ri = bpf_net_ctx_get_ri(), asked = *ri;
	const struct hookchain_pipeline *outer;
	u8 tag = skb->hookchain_tag;
	enum hookchain_fate fate;

	outer = hookchain_early_swap(pipeline->stamp ? pipeline : NULL);
	hookchain_skb_prepare(skb, true);
	fate = hookchain_run_skipping(skb, pipeline, HOOKCHAIN_PATH_DIRECT, false);
	hookchain_early_swap(outer);
	*ri = asked;

	if (fate == HOOKCHAIN_FATE_AGAIN)
		netif_rx(skb);
	if (fate != HOOKCHAIN_FATE_PASSED)
		return false;

	skb->hookchain_tag = tag;
	nf_skip_egress(skb, false);

	return true;
}

/* The pipeline that is judging @skb, if that is an early one. */
static const struct hookchain_pipeline *hookchain_early_judge(const struct sk_buff *skb)
{
	const struct hookchain_pipeline *early = this_cpu_read(hookchain_early_running);

	return early && early->nf_state.in == skb->dev && skb_at_tc_ingress(skb) ? early : NULL;
}

/**
 * hookchain_divert - ask whether a packet, or a copy, may be sent elsewhere
 * @skb: as an entry gets it, and still on the same device
 *
 * At early, this runs the mandatory entries of ingress. At other points it does nothing.
 *
 * Return: false if the packet is gone.
 */
bool hookchain_divert(struct sk_buff *skb)
{
	const struct hookchain_pipeline *judge = hookchain_early_judge(skb), *ingress, *early;

	if (!judge)
		return true;

	ingress = rcu_dereference_bh(skb->dev->hookchain_ingress);
	/* A chain may have been promoted during this run: see hookchain_early_due(). */
	smp_rmb();
	early = rcu_dereference_bh(skb->dev->hookchain_early);
	if (hookchain_pipeline_guards(early) && early->stamp != judge->stamp &&
	    !hookchain_divert_past(skb, early))
		return false;

	return !hookchain_pipeline_guards(ingress) || hookchain_divert_past(skb, ingress);
}
EXPORT_SYMBOL_GPL(hookchain_divert);

/* The same for a BPF program's packet, whose data is at the MAC header. */
bool hookchain_divert_frame(struct sk_buff *skb)
{
	if (!hookchain_early_judge(skb))
		return true;

	__skb_pull(skb, skb->mac_len);
	if (!hookchain_divert(skb))
		return false;
	__skb_push(skb, skb->mac_len);

	return true;
}

/* A packet has no tag when it passes early. So one that ingress does not know was
 * given at early, or by an entry that has gone.
 */
static bool hookchain_may_have_left_early(const struct sk_buff *skb,
					  const struct hookchain_pipeline *early,
					  const struct hookchain_pipeline *ingress)
{
	return early && !early->only_forwards && skb->hookchain_tag &&
	       !(ingress && hookchain_find_tag(skb, ingress));
}

/* For a packet that ifb hands back to the device that received it. */
enum hookchain_fate hookchain_ingress_from_ifb(struct sk_buff *skb)
{
	const struct hookchain_pipeline *early = rcu_dereference_bh(skb->dev->hookchain_early);
	const struct hookchain_pipeline *ingress, *outer;
	enum hookchain_fate fate;
	bool left_early = false;

	skb->hookchain_bypass &= ~HOOKCHAIN_STAMP;
	ingress = hookchain_ingress_pipeline(skb);
	hookchain_skb_prepare(skb, true);

	if (hookchain_may_have_left_early(skb, early, ingress)) {
		left_early = hookchain_find_tag(skb, early);
		__this_cpu_write(hookchain_batch.arrival, NULL);
		outer = hookchain_early_swap(early);
		fate = hookchain_run_skipping(skb, early, HOOKCHAIN_PATH_USUAL, true);
		hookchain_early_swap(outer);
		if (fate != HOOKCHAIN_FATE_PASSED)
			return fate;

		skb->hookchain_tag = 0;
	}

	if (!ingress)
		return HOOKCHAIN_FATE_PASSED;

	return left_early ? hookchain_ingress(skb, ingress) :
			    hookchain_run_skipping(skb, ingress, HOOKCHAIN_PATH_IFB, true);
}
