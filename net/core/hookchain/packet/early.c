// SPDX-License-Identifier: GPL-2.0
/* A packet at the early point.
 *
 * It meets the pipeline on its way into GRO, in the form that it would have at
 * ingress, and is stamped. One that comes to ingress with no stamp meets the
 * pipeline there instead, so no driver's packets go unfiltered.
 */

#include <net/gro.h>
#include <net/netdev_rx_queue.h>
#include <net/rps.h>

#include "early.h"
#include "hooks.h"

DEFINE_STATIC_KEY_FALSE(hookchain_early_key);
EXPORT_SYMBOL_GPL(hookchain_early_key);

static __always_inline enum hookchain_fate
hookchain_early_run(struct sk_buff *skb, const struct hookchain_pipeline *early)
{
	enum hookchain_fate fate;

	/* If it leaves for ifb, it has met none of the native entries at ingress. */
	skb->hookchain_tag = 0;

	fate = hookchain_ingress(skb, early);
	if (fate == HOOKCHAIN_FATE_PASSED)
		skb->hookchain_bypass |= early->stamp;

	return fate;
}

enum hookchain_fate hookchain_early_catch_up(struct sk_buff *skb,
					     const struct hookchain_pipeline *early)
{
	__this_cpu_write(hookchain_batch.arrival, NULL);
	skb->hookchain_bypass &= ~HOOKCHAIN_STAMP;

	return hookchain_early_run(skb, early);
}

/* Some drivers leave it to GRO to pull the headers, and programs expect that done. */
static void hookchain_early_pull_headers(struct sk_buff *skb)
{
	unsigned int least = skb->protocol == htons(ETH_P_IP) ? sizeof(struct iphdr) :
								sizeof(struct ipv6hdr);

	if (skb_headlen(skb) < least + sizeof(struct udphdr))
		pskb_may_pull(skb, min(skb_get_poff(skb), skb->len));
}

/* Returns false if the packet is gone. GRO takes no shared skb, so it stays the same one. */
static __always_inline bool hookchain_early_prepare(struct sk_buff *skb)
{
	/* Flags from another device end here, or would seem to have been set at this one. */
	if (unlikely(skb->hookchain_bypass)) {
		skb->hookchain_bypass &= ~HOOKCHAIN_STAMP;
		hookchain_bypass_receive(skb);
	}

	skb->skb_iif = skb->dev->ifindex;
	skb_reset_network_header(skb);
	if (!skb_transport_header_was_set(skb))
		skb_reset_transport_header(skb);
	skb_reset_mac_len(skb);

	if (eth_type_vlan(skb->protocol) && !skb_vlan_untag(skb))
		return false;
	if (skb_is_nonlinear(skb))
		hookchain_early_pull_headers(skb);

	return true;
}

static __always_inline void hookchain_early_watch(struct hookchain_batch *batch,
						  const struct sk_buff *skb)
{
	__set_bit(hookchain_hosts_bit(hookchain_early_hosts(skb)), batch->behind);
	batch->following = true;
}

/* GRO can keep packets from one poll to the next. */
static noinline void hookchain_early_start_watching(struct hookchain_batch *batch)
{
	const struct napi_struct *napi = batch->napi;
	const struct sk_buff *skb;
	unsigned int i;

	batch->following = false;
	bitmap_zero(batch->behind, HOOKCHAIN_BATCH_HOSTS);
	list_for_each_entry(skb, &napi->rx_list, list)
		hookchain_early_watch(batch, skb);
	for_each_set_bit(i, &napi->gro_bitmask, GRO_HASH_BUCKETS)
		list_for_each_entry(skb, &napi->gro_hash[i].list, list)
			hookchain_early_watch(batch, skb);
}

/* The poll has come to a pipeline. Returns whether that has a flowtable. */
static __always_inline bool hookchain_early_enter(struct hookchain_batch *batch,
						  const struct hookchain_pipeline *early)
{
	if (!early->forwards)
		return false;
	if (!batch->early)
		hookchain_early_start_watching(batch);

	batch->early = early;
	batch->clear_to = NULL;

	return true;
}

/* A flowtable alone needs none of what hookchain_run() sets up for other entries. */
static __always_inline bool hookchain_early_only_forwards(const struct hookchain_pipeline *early,
							  const struct sk_buff *skb)
{
	return early->len == 1 && hookchain_code(early) && !skb->hookchain_bypass;
}

static __always_inline bool hookchain_early_forward(struct sk_buff *skb,
						    const struct hookchain_pipeline *early)
{
	const struct hookchain_slot *slot = early->slots;
	unsigned int verdict;

	nf_skip_egress(skb, false);
	rcu_read_lock();
	verdict = slot->nft.hook(slot->nft.priv, skb, &early->nf_state);
	rcu_read_unlock();

	if (likely(verdict == NF_STOLEN)) {
		hookchain_slot_count_end(slot, HOOKCHAIN_VERDICT_TAKEN);
		return false;
	}
	if (verdict == NF_ACCEPT)
		return hookchain_early_pass(skb, early);

	hookchain_slot_count_end(slot, HOOKCHAIN_VERDICT_DROP);
	kfree_skb_reason(skb, SKB_DROP_REASON_NETFILTER_DROP);

	return false;
}

static noinline bool hookchain_early_filter(struct sk_buff *skb,
					    const struct hookchain_pipeline *early)
{
	if (hookchain_early_run(skb, early) > HOOKCHAIN_FATE_AGAIN)
		return false;

	/* An entry may have made a clone, and GRO rewrites what clones share. */
	if (unlikely(skb_unclone(skb, GFP_ATOMIC))) {
		kfree_skb_reason(skb, SKB_DROP_REASON_NOMEM);
		return false;
	}

	return true;
}

/* Generic XDP comes first, and the core drops what its offsets cannot describe. */
static __always_inline bool hookchain_early_must_wait(const struct sk_buff *skb)
{
	return rcu_access_pointer(skb->dev->xdp_prog) || skb_headroom(skb) > SKB_MAX_RX_HEADROOM ||
	       skb_shared(skb);
}

/* As hookchain_early_receive(). @early may be NULL. */
bool hookchain_early_meet(struct napi_struct *napi, struct sk_buff *skb,
			  const struct hookchain_pipeline *early)
{
	struct hookchain_batch *batch = this_cpu_ptr(&hookchain_batch);
	bool forwards;

	if (likely(early && !hookchain_early_must_wait(skb))) {
		forwards = likely(napi == batch->napi) &&
			   (likely(early == batch->early) || hookchain_early_enter(batch, early));
		batch->arrival = forwards ? skb : NULL;
		if (!hookchain_early_prepare(skb))
			return false;

		if (forwards && hookchain_early_only_forwards(early, skb)) {
			if (!hookchain_early_forward(skb, early))
				return false;
			batch->sieve = early;
		} else if (!hookchain_early_filter(skb, early)) {
			return false;
		}
	}

	if (batch->early)
		hookchain_early_watch(batch, skb);

	return true;
}

/* With RPS, the flow's other packets may be waiting for another CPU. */
static bool hookchain_early_is_steered(const struct sk_buff *skb)
{
#ifdef CONFIG_RPS
	const struct netdev_rx_queue *queue = skb->dev->_rx;

	if (!static_branch_unlikely(&rps_needed))
		return false;

	if (skb_rx_queue_recorded(skb) && skb_get_rx_queue(skb) < skb->dev->real_num_rx_queues)
		queue += skb_get_rx_queue(skb);

	return rcu_access_pointer(queue->rps_map) || rcu_access_pointer(queue->rps_flow_table);
#else
	return false;
#endif
}

/* Whether nothing but other promoted flowtables runs ahead of @flowtable. */
static bool hookchain_ingress_starts_with(const struct hookchain_pipeline *ingress,
					  const void *flowtable)
{
	const struct hookchain_slot *slot;

	for (slot = ingress->slots; slot < &ingress->slots[ingress->len]; slot++) {
		if (READ_ONCE(slot->off))
			continue;
		if (!slot->batches)
			break;
		if (slot->nft.priv == flowtable)
			return true;
	}

	return false;
}

/* Whether packets would meet nothing on their way to @flowtable's place at ingress. The
 * answer yes holds until the poll ends, or either of the device's pipelines changes.
 */
bool hookchain_early_clear_way(const struct sk_buff *skb, const void *flowtable)
{
	const struct hookchain_pipeline *ingress = rcu_dereference_bh(skb->dev->hookchain_ingress);
	struct hookchain_batch *batch = this_cpu_ptr(&hookchain_batch);

	if (!ingress || !hookchain_ingress_starts_with(ingress, flowtable) ||
	    dev_nit_active(skb->dev) || hookchain_early_is_steered(skb))
		return false;

	batch->ingress = ingress;
	batch->clear_to = flowtable;

	return true;
}
EXPORT_SYMBOL_GPL(hookchain_early_clear_way);

/* Whether @flowtable is promoted on @dev. The caller holds the RCU read lock. */
bool hookchain_early_has(const struct net_device *dev, const void *flowtable)
{
	const struct hookchain_pipeline *early = rcu_dereference(dev->hookchain_early);
	unsigned int i;

	for (i = 0; early && i < early->len; i++)
		if (early->slots[i].batches && early->slots[i].nft.priv == flowtable)
			return true;

	return false;
}
EXPORT_SYMBOL_GPL(hookchain_early_has);
