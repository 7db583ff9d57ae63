/* SPDX-License-Identifier: GPL-2.0 */
/* The start of the xmit point, inlined in net/core/dev.c. The rest is in xmit.c for
 * skbs, and in xdp.c for XDP's frames.
 */
#ifndef _HOOKCHAIN_XMIT_H
#define _HOOKCHAIN_XMIT_H

#include <linux/if_vlan.h>
#include <net/hookchain_trace.h>

#include "pipeline.h"

struct sk_buff *hookchain_xmit_run(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
				   bool segment);
struct sk_buff *hookchain_xmit(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
			       bool *again);
bool hookchain_trace_xdp(struct xdp_buff *xdp, const struct hookchain_pipeline *pipeline,
			 struct sk_buff *skb);

static __always_inline const struct hookchain_pipeline *
hookchain_xmit_pipeline(const struct net_device *dev)
{
#ifdef CONFIG_HOOKCHAIN
	if (hookchain_xmit_active())
		return rcu_dereference_bh(dev->hookchain_xmit);
#endif
	return NULL;
}

static __always_inline void hookchain_xdp_prepare(struct xdp_buff *xdp,
						  const struct hookchain_pipeline *pipeline)
{
	xdp_reinit_buff(xdp);
	xdp->rxq = pipeline->rxq;
	xdp->txq = (struct xdp_txq_info *)&pipeline->txq;
}

/* All that a program needs to read linear data. */
static __always_inline void hookchain_xdp_point_at(struct xdp_buff *xdp, void *data,
						   unsigned int len)
{
	xdp->data = data;
	xdp->data_meta = data;
	xdp->data_end = data + len;
}

static __always_inline bool hookchain_xdp_drops(struct xdp_buff *xdp,
						const struct hookchain_slot *slot)
{
	return unlikely(bpf_prog_run(slot->prog, xdp) != XDP_PASS) && !slot->observer;
}

/* Run a pipeline of XDP programs. They say only cont or drop, so none is skipped. */
static __always_inline bool hookchain_xdp_loop(struct xdp_buff *xdp,
					       const struct hookchain_pipeline *pipeline)
{
	const struct hookchain_slot *slot;

	for (slot = pipeline->slots;; slot++) {
		if (likely(!READ_ONCE(slot->off)) && hookchain_xdp_drops(xdp, slot)) {
			hookchain_slot_count_end(slot, HOOKCHAIN_VERDICT_DROP);
			return false;
		}
		if (likely(slot->is_last))
			break;
	}
	hookchain_slot_count_end(slot, HOOKCHAIN_VERDICT_CONT);

	return true;
}

/* @xdp is a view of @skb or, if that is NULL, of a frame. */
static __always_inline bool hookchain_xdp_run(struct xdp_buff *xdp,
					      const struct hookchain_pipeline *pipeline,
					      struct sk_buff *skb)
{
	if (hookchain_tracing())
		return hookchain_trace_xdp(xdp, pipeline, skb);

	return hookchain_xdp_loop(xdp, pipeline);
}

/* Whether the programs can read the skb as it is, even if it is a clone. */
static __always_inline bool hookchain_xmit_is_simple(const struct sk_buff *skb,
						     const struct hookchain_pipeline *pipeline)
{
	return pipeline->only_reads && !skb_is_nonlinear(skb) && !skb_vlan_tag_present(skb) &&
	       !skb_is_gso(skb);
}

/* For such an skb. Returns false if it is gone. */
static __always_inline bool hookchain_xmit_simple(struct sk_buff *skb,
						  const struct hookchain_pipeline *pipeline)
{
	struct xdp_buff xdp __uninitialized;

	hookchain_xdp_prepare(&xdp, pipeline);
	hookchain_xdp_point_at(&xdp, skb->data, skb->len);
	if (likely(hookchain_xdp_run(&xdp, pipeline, skb)))
		return true;

	kfree_skb_reason(skb, SKB_DROP_REASON_HOOKCHAIN_ENTRY);

	return false;
}

#endif /* _HOOKCHAIN_XMIT_H */
