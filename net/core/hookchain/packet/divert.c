// SPDX-License-Identifier: GPL-2.0
/* A packet that an early entry sends elsewhere.
 *
 * It will not come to taps and ingress, so it meets the taps and the mandatory entries
 * as it leaves. If it comes back from ifb, it goes on from the entry that sent it.
 */

#include <net/sock.h>

#include "core.h"
#include "early.h"

DEFINE_PER_CPU(struct hookchain_hearing *, hookchain_hearing);

/* Run the mandatory slots of @pipeline, and leave the diversion as it was asked for. */
static enum hookchain_fate hookchain_divert_past(struct sk_buff *skb,
						 const struct hookchain_pipeline *pipeline)
{
	struct bpf_redirect_info *ri = bpf_net_ctx_get_ri(), asked = *ri;
	struct hookchain_marking *marking = hookchain_marking_suspend(skb);
	struct hookchain_hearing hearing = { pipeline, skb }, *outer;
	u8 tag = skb->hookchain_tag;
	enum hookchain_fate fate;

	outer = hookchain_early_swap(pipeline->stamp ? &hearing : NULL);
	hookchain_skb_prepare(skb, true);
	fate = hookchain_run_skipping(skb, pipeline, HOOKCHAIN_PATH_DIRECT, false);
	hookchain_early_swap(outer);
	hookchain_marking_resume(marking);
	*ri = asked;

	if (fate == HOOKCHAIN_FATE_PASSED) {
		skb->hookchain_tag = tag;
		nf_skip_egress(skb, false);
	}

	return fate;
}

static enum hookchain_fate hookchain_divert_judge(struct sk_buff *skb, u16 stamp)
{
	const struct hookchain_pipeline *ingress, *early;
	enum hookchain_fate fate = HOOKCHAIN_FATE_PASSED;

	ingress = rcu_dereference_bh(skb->dev->hookchain_ingress);
	/* A chain may have been promoted during this run: see hookchain_early_due(). */
	smp_rmb();
	early = rcu_dereference_bh(skb->dev->hookchain_early);
	if (hookchain_pipeline_guards(early) && early->stamp != stamp)
		fate = hookchain_divert_past(skb, early);
	if (fate == HOOKCHAIN_FATE_PASSED && hookchain_pipeline_guards(ingress))
		fate = hookchain_divert_past(skb, ingress);

	return fate;
}

/* The original is still to come, so what the entries transmit for a copy would be a duplicate. */
static bool hookchain_divert_copy(struct sk_buff *skb, u16 stamp)
{
	struct hookchain_batch *batch = this_cpu_ptr(&hookchain_batch);
	bool may_gather = batch->may_gather, gathering = batch->gathering, muted = batch->muted;
	enum hookchain_fate fate;

	batch->may_gather = true;
	batch->gathering = true;
	batch->muted = true;
	fate = hookchain_divert_judge(skb, stamp);
	batch->muted = muted;
	batch->gathering = gathering;
	batch->may_gather = may_gather;

	if (fate == HOOKCHAIN_FATE_AGAIN)
		consume_skb(skb);

	return fate == HOOKCHAIN_FATE_PASSED;
}

static bool hookchain_divert_original(struct sk_buff *skb, struct hookchain_hearing *hearing)
{
	bool own = !skb_cloned(skb) && !skb_shared(skb);
	enum hookchain_fate fate;

	if (hearing->untapped && !skb_pfmemalloc(skb))
		dev_deliver_taps(skb);
	hearing->untapped = false;

	fate = hookchain_divert_judge(skb, hearing->early->stamp);
	if (fate == HOOKCHAIN_FATE_AGAIN) {
		/* It has to wait in a backlog, and bpf_sk_assign() may have taken no reference. */
		skb_orphan(skb);
		skb_set_queue_mapping(skb, 0);
		netif_rx(skb);
	}

	/* The caller may have made it writable already. */
	if (fate == HOOKCHAIN_FATE_PASSED && own && skb_unclone(skb, GFP_ATOMIC)) {
		kfree_skb_reason(skb, SKB_DROP_REASON_NOMEM);
		return false;
	}

	return fate == HOOKCHAIN_FATE_PASSED;
}

/* The early pipeline's work on @skb, or on what it is a copy of, if that is under way. */
static struct hookchain_hearing *hookchain_hearing_of(const struct sk_buff *skb)
{
	struct hookchain_hearing *hearing = this_cpu_read(hookchain_hearing);

	return hearing && hearing->early->nf_state.in == skb->dev && skb_at_tc_ingress(skb) ?
	       hearing : NULL;
}

/**
 * hookchain_divert - ask whether a packet, or a copy, may be sent elsewhere
 * @skb: as an entry gets it, and still on the same device
 *
 * At early, this runs the mandatory entries of ingress. If one of those is the caller, and
 * has a copy before it, the answer is no. Elsewhere it does nothing.
 *
 * Return: false if the packet is gone.
 */
bool hookchain_divert(struct sk_buff *skb)
{
	struct hookchain_hearing *hearing = hookchain_hearing_of(skb);

	if (hookchain_is_muted()) {
		kfree_skb_reason(skb, SKB_DROP_REASON_HOOKCHAIN_ENTRY);
		return false;
	}
	if (!hearing)
		return true;

	return skb == hearing->skb ? hookchain_divert_original(skb, hearing) :
				     hookchain_divert_copy(skb, hearing->early->stamp);
}
EXPORT_SYMBOL_GPL(hookchain_divert);

/* The same for a BPF program's packet, whose data is at the MAC header. */
bool hookchain_divert_frame(struct sk_buff *skb)
{
	if (!hookchain_hearing_of(skb))
		return hookchain_divert(skb);

	__skb_pull(skb, skb->mac_len);
	if (!hookchain_divert(skb))
		return false;
	__skb_push(skb, skb->mac_len);

	return true;
}

/* A packet has no tag when it passes early, and the entry that gave one may have gone since.
 * On a device that has never had that point, the tag is another device's.
 */
static bool hookchain_has_left_early(const struct sk_buff *skb)
{
	const struct hookchain_dev *state = READ_ONCE(skb->dev->hookchain);

	return skb->hookchain_tag >= HOOKCHAIN_FIRST_EARLY_TAG && state && READ_ONCE(state->stamp);
}

static enum hookchain_fate hookchain_early_from_ifb(struct sk_buff *skb,
						    const struct hookchain_pipeline *early)
{
	struct hookchain_hearing hearing = { early, skb }, *outer;
	enum hookchain_fate fate;

	__this_cpu_write(hookchain_batch.arrival, NULL);
	outer = hookchain_early_swap(&hearing);
	fate = hookchain_run_skipping(skb, early, HOOKCHAIN_PATH_USUAL, true);
	hookchain_early_swap(outer);

	return fate;
}

/* For a packet that ifb hands back to the device that received it. */
enum hookchain_fate hookchain_ingress_from_ifb(struct sk_buff *skb)
{
	const struct hookchain_pipeline *ingress, *early;
	enum hookchain_fate fate;

	skb->hookchain_bypass &= ~HOOKCHAIN_STAMP;
	ingress = hookchain_ingress_pipeline(skb);
	hookchain_skb_prepare(skb, true);

	if (!hookchain_has_left_early(skb))
		return ingress ? hookchain_run_skipping(skb, ingress, HOOKCHAIN_PATH_IFB, true) :
				 HOOKCHAIN_FATE_PASSED;

	/* As in hookchain_early_due(). */
	smp_rmb();
	early = rcu_dereference_bh(skb->dev->hookchain_early);
	if (early && !early->only_forwards) {
		fate = hookchain_early_from_ifb(skb, early);
		if (fate != HOOKCHAIN_FATE_PASSED)
			return fate;
	}

	/* And again, for a chain that has just gone back. */
	smp_rmb();
	ingress = rcu_dereference_bh(skb->dev->hookchain_ingress);
	skb->hookchain_tag = 0;

	return ingress ? hookchain_ingress(skb, ingress) : HOOKCHAIN_FATE_PASSED;
}
