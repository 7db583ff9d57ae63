// SPDX-License-Identifier: GPL-2.0
/* The ways out of a device that do not lead through dev_queue_xmit(). */

#include <linux/etherdevice.h>

#include "hooks.h"
#include "xmit.h"

static bool hookchain_egress_by(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
				enum hookchain_path path)
{
	u64 skip = pipeline->path_skip[path];

	if (path == HOOKCHAIN_PATH_XSK && pipeline->slots[0].ahead & ~skip &&
	    !hookchain_frame_parse(skb)) {
		kfree_skb_reason(skb, SKB_DROP_REASON_PKT_TOO_SMALL);
		return false;
	}

	hookchain_skb_prepare(skb, false);

	return hookchain_run_skipping(skb, pipeline, path, false) == HOOKCHAIN_FATE_PASSED;
}

/**
 * hookchain_egress_direct - run the egress pipeline for a packet that skips the qdisc
 * @skb: the packet
 * @path: how it is sent
 *
 * Return: false if the packet is gone.
 */
bool hookchain_egress_direct(struct sk_buff *skb, enum hookchain_path path)
{
	const struct hookchain_pipeline *pipeline;
	bool passed;

	rcu_read_lock_bh();
	hookchain_egress_enter(skb);
	pipeline = rcu_dereference_bh(skb->dev->hookchain_egress);
	passed = !pipeline || hookchain_egress_by(skb, pipeline, path);
	if (passed)
		hookchain_egress_leave(skb);
	rcu_read_unlock_bh();

	return passed;
}
EXPORT_SYMBOL_GPL(hookchain_egress_direct);

bool __hookchain_guards(const struct net_device *dev)
{
	guard(rcu)();

	return rcu_access_pointer(dev->hookchain_xmit) ||
	       hookchain_pipeline_guards(rcu_dereference(dev->hookchain_egress));
}
EXPORT_SYMBOL_GPL(__hookchain_guards);

/* What is left of @skb, or of its segments, is returned. */
static struct sk_buff *hookchain_hand_over(struct sk_buff *skb, struct net_device *dev)
{
	struct netdev_queue *txq = netdev_core_pick_tx(dev, skb, NULL);
	int cpu = smp_processor_id(), rc;
	bool again = false;

	if (!netif_running(dev) || !netif_carrier_ok(dev) || dev_xmit_recursion() ||
	    READ_ONCE(txq->xmit_lock_owner) == cpu)
		return skb;

	skb = validate_xmit_skb_list(skb, dev, &again);
	if (!skb)
		return NULL;

	dev_xmit_recursion_inc();
	HARD_TX_LOCK(dev, txq, cpu);
	if (!netif_xmit_frozen_or_drv_stopped(txq))
		skb = dev_hard_start_xmit(skb, dev, txq, &rc);
	HARD_TX_UNLOCK(dev, txq);
	dev_xmit_recursion_dec();

	return skb;
}

static bool hookchain_egress_guarded(struct sk_buff *skb)
{
	skb_mark_not_on_list(skb);
	skb_reset_mac_header(skb);
	skb_forward_csum(skb);

	return hookchain_egress_direct(skb, HOOKCHAIN_PATH_DIRECT);
}

/**
 * hookchain_transmit - send a frame that would have gone straight to the driver
 * @skb: the frame, with its device and network header set; always consumed
 *
 * It meets the mandatory egress entries and the xmit point, but no qdisc. BH is off.
 */
void hookchain_transmit(struct sk_buff *skb)
{
	struct net_device *dev = skb->dev;

	if (!hookchain_egress_guarded(skb))
		return;

	skb = hookchain_hand_over(skb, dev);
	if (skb) {
		dev_core_stats_tx_dropped_inc(dev);
		kfree_skb_list_reason(skb, SKB_DROP_REASON_DEV_READY);
	}
}
EXPORT_SYMBOL_GPL(hookchain_transmit);

static void hookchain_peer_receive(struct sk_buff *skb, struct net_device *peer)
{
	if (!pskb_may_pull(skb, ETH_HLEN)) {
		kfree_skb_reason(skb, SKB_DROP_REASON_HDR_TRUNC);
		return;
	}

	dev_sw_netstats_rx_add(peer, skb->len);
	skb->protocol = eth_type_trans(skb, peer);
	skb_scrub_packet(skb, false);
	netif_rx(skb);
}

/* A packet from a device with no link layer may come as it is. */
static bool hookchain_peer_frame(struct sk_buff *skb, const struct net_device *peer)
{
	skb_forward_csum(skb);

	return skb_network_offset(skb) >= ETH_HLEN ||
	       !skb_eth_push(skb, peer->dev_addr, skb->dev->dev_addr);
}

/**
 * hookchain_redirect_peer - carry out bpf_redirect_peer() past a guarded device
 * @skb: the packet; always consumed
 * @dev: the device
 * @peer: its peer, which receives whatever passes, as if the driver were not there
 */
void hookchain_redirect_peer(struct sk_buff *skb, struct net_device *dev, struct net_device *peer)
{
	const struct hookchain_pipeline *xmit = rcu_dereference_bh(dev->hookchain_xmit);
	struct sk_buff *next;

	skb->dev = dev;
	if (!hookchain_peer_frame(skb, peer)) {
		kfree_skb_reason(skb, SKB_DROP_REASON_DEV_HDR);
		return;
	}

	if (!hookchain_egress_guarded(skb))
		return;
	if (xmit)
		skb = hookchain_xmit_run(skb, xmit, false);

	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		hookchain_peer_receive(skb, peer);
	}
}
