// SPDX-License-Identifier: GPL-2.0
/* A packet at the early point.
 *
 * It meets the pipeline on its way into GRO, in the form that it would have at
 * ingress, and is stamped. One that comes to ingress with no stamp meets the
 * pipeline there instead, so no driver's packets go unfiltered.
 */

#include <net/gro.h>
#include <net/hookchain_trace.h>
#include <net/netdev_rx_queue.h>
#include <net/rps.h>

#include "early.h"
#include "hooks.h"

/* A packet that a flowtable misses here is looked up again at ingress. So that neither a
 * flood nor a train for GRO pays for that, a poll stops trying when it runs out of credit.
 * Each packet that goes on costs one, and each that ends here earns some.
 */
#define HOOKCHAIN_EARLY_CREDIT	4
#define HOOKCHAIN_EARLY_REWARD	3

DEFINE_STATIC_KEY_FALSE(hookchain_early_key);
EXPORT_SYMBOL_GPL(hookchain_early_key);

static __always_inline enum hookchain_fate
hookchain_early_run(struct sk_buff *skb, const struct hookchain_pipeline *early, bool untapped)
{
	struct hookchain_hearing hearing = { early, skb, untapped };
	struct hookchain_hearing *outer = hookchain_early_swap(&hearing);
	enum hookchain_fate fate = hookchain_ingress(skb, early);

	hookchain_early_swap(outer);
	if (fate == HOOKCHAIN_FATE_PASSED) {
		skb->hookchain_bypass |= early->stamp;
		skb->hookchain_tag = 0;
	}

	return fate;
}

enum hookchain_fate hookchain_early_catch_up(struct sk_buff *skb,
					     const struct hookchain_pipeline *early)
{
	__this_cpu_write(hookchain_batch.arrival, NULL);
	skb->hookchain_bypass &= ~HOOKCHAIN_STAMP;

	return hookchain_early_run(skb, early, false);
}

/* Some drivers leave it to GRO to pull the headers, and programs expect that done. */
static void hookchain_early_pull_headers(struct sk_buff *skb)
{
	unsigned int least = skb->protocol == htons(ETH_P_IP) ? sizeof(struct iphdr) :
								sizeof(struct ipv6hdr);

	if (skb_headlen(skb) < least + sizeof(struct udphdr))
		pskb_may_pull(skb, min(skb_get_poff(skb), skb->len));
}

static __always_inline void hookchain_early_set_headers(struct sk_buff *skb)
{
	skb->skb_iif = skb->dev->ifindex;
	skb_reset_network_header(skb);
	if (!skb_transport_header_was_set(skb))
		skb_reset_transport_header(skb);
	skb_reset_mac_len(skb);

	if (skb_is_nonlinear(skb))
		hookchain_early_pull_headers(skb);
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

	batch->spared = NULL;
	batch->credit = HOOKCHAIN_EARLY_CREDIT;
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
static __always_inline bool hookchain_early_forward(struct sk_buff *skb,
						    const struct hookchain_pipeline *early)
{
	const struct hookchain_slot *slot = early->slots;
	unsigned int verdict;

	/* Ingress decides what becomes of flags from another device. */
	if (unlikely(READ_ONCE(slot->off) || skb->hookchain_bypass))
		return true;

	hookchain_early_set_headers(skb);
	nf_skip_egress(skb, false);
	rcu_read_lock();
	verdict = slot->nft.hook(slot->nft.priv, skb, &early->nf_state);
	rcu_read_unlock();

	if (likely(verdict == NF_STOLEN)) {
		hookchain_slot_count_end(slot, HOOKCHAIN_VERDICT_TAKEN);
		return false;
	}
	if (verdict == NF_ACCEPT) {
		hookchain_slot_count_end(slot, HOOKCHAIN_VERDICT_CONT);
		return true;
	}

	hookchain_slot_count_end(slot, HOOKCHAIN_VERDICT_DROP);
	kfree_skb_reason(skb, SKB_DROP_REASON_NETFILTER_DROP);

	return false;
}

static bool hookchain_early_differs(const struct sk_buff *a, const struct sk_buff *b)
{
	return a->hookchain_bypass != b->hookchain_bypass || a->mark != b->mark ||
	       a->priority != b->priority;
}

/* GRO would give @skb what the early point has made of an earlier packet, so let that go. */
static void hookchain_early_keep_apart(struct napi_struct *napi, const struct sk_buff *skb)
{
	u32 hash = skb_get_hash_raw(skb), hosts;
	const struct sk_buff *held;

	list_for_each_entry(held, &napi->gro_hash[hash % GRO_HASH_BUCKETS].list, list) {
		if (!hookchain_early_differs(held, skb) || skb_get_hash_raw(held) != hash)
			continue;

		hosts = hookchain_early_hosts(skb);
		if (!hosts || hosts == hookchain_early_hosts(held)) {
			napi_gro_flush(napi, false);
			return;
		}
	}
}

/* Returns true if a packet that has passed is fit for GRO, and otherwise disposes of it. */
static bool hookchain_early_finish(struct napi_struct *napi, struct sk_buff *skb)
{
	/* bpf_sk_assign() may have taken no reference, so the packet cannot wait anywhere. */
	if (unlikely(skb_sk_is_prefetched(skb))) {
		napi_gro_flush(napi, false);
		gro_normal_list(napi);
		dev_receive_here(skb);
		return false;
	}

	/* An entry may have made a clone, and GRO rewrites what clones share. */
	if (unlikely(skb_unclone(skb, GFP_ATOMIC))) {
		kfree_skb_reason(skb, SKB_DROP_REASON_NOMEM);
		return false;
	}

	hookchain_early_keep_apart(napi, skb);

	return true;
}

static noinline bool hookchain_early_filter(struct napi_struct *napi, struct sk_buff *skb,
					    const struct hookchain_pipeline *early)
{
	enum hookchain_fate fate;

	/* Flags from another device end here, or would seem to have been set at this one. */
	if (unlikely(skb->hookchain_bypass)) {
		skb->hookchain_bypass &= ~HOOKCHAIN_STAMP;
		hookchain_bypass_receive(skb);
	}

	/* The skb is not shared, so it stays the same one. Behind a flowtable alone, GRO
	 * gets packets that are spared, and must know the others for the same flow.
	 */
	hookchain_early_set_headers(skb);
	if (eth_type_vlan(skb->protocol) && !early->only_forwards && !skb_vlan_untag(skb))
		return false;

	/* A chain that a closed ingress is waiting for has no rules yet, so give no stamp. */
	if (unlikely(rcu_access_pointer(skb->dev->hookchain_ingress) == &hookchain_closed))
		return hookchain_early_finish(napi, skb);

	fate = hookchain_early_run(skb, early, true);
	/* It is another device's now, which may be gone before GRO would let go of it. */
	if (unlikely(fate == HOOKCHAIN_FATE_AGAIN))
		dev_receive_here(skb);

	return fate == HOOKCHAIN_FATE_PASSED && hookchain_early_finish(napi, skb);
}

/* A poll that starts with bulk is likely to go on so, and no flowtable need see the rest. */
static __always_inline bool hookchain_early_is_futile(const struct hookchain_batch *batch,
						      const struct sk_buff *skb,
						      const struct hookchain_pipeline *early)
{
	return unlikely(!batch->early) && early->only_forwards && hookchain_early_is_bulk(skb);
}

/* Generic XDP comes first, and the core drops what its offsets cannot describe. */
static __always_inline bool hookchain_early_must_wait(const struct sk_buff *skb)
{
	return rcu_access_pointer(skb->dev->xdp_prog) || skb_headroom(skb) > SKB_MAX_RX_HEADROOM ||
	       skb_shared(skb);
}

/* @skb goes on to GRO. The rest of its flow must follow, and without credit all packets do. */
static noinline void hookchain_early_go_on(struct hookchain_batch *batch, const struct sk_buff *skb,
					   const struct hookchain_pipeline *early)
{
	if (batch->early && batch->credit) {
		hookchain_early_watch(batch, skb);
		if (--batch->credit)
			return;
		bitmap_fill(batch->behind, HOOKCHAIN_BATCH_HOSTS);
	}

	if (batch->napi && (!early || early->only_forwards))
		batch->spared = skb->dev;
}

/* As hookchain_early_receive(). */
bool hookchain_early_meet(struct napi_struct *napi, struct sk_buff *skb)
{
	const struct hookchain_pipeline *early = rcu_dereference_bh(skb->dev->hookchain_early);
	struct hookchain_batch *batch = this_cpu_ptr(&hookchain_batch);
	bool forwards, passed = true;

	if (likely(napi == batch->napi))
		batch->may_gather = true;

	if (likely(early && !hookchain_early_is_futile(batch, skb, early) &&
		   !hookchain_early_must_wait(skb))) {
		forwards = likely(napi == batch->napi) &&
			   (likely(early == batch->early) || hookchain_early_enter(batch, early));
		batch->arrival = forwards ? skb : NULL;
		passed = early->only_forwards && !hookchain_tracing() ?
			 hookchain_early_forward(skb, early) :
			 hookchain_early_filter(napi, skb, early);
	}

	if (passed)
		hookchain_early_go_on(batch, skb, early);
	else
		batch->credit += HOOKCHAIN_EARLY_REWARD;

	return passed;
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

	/* A chain that is off at ingress must be in the early pipeline that the packet is in.
	 * The pairings are those of hookchain_early_due().
	 */
	smp_rmb();
	if (rcu_access_pointer(skb->dev->hookchain_early) != batch->early)
		return false;
	smp_rmb(); /* as above */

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
