// SPDX-License-Identifier: GPL-2.0
/* Hold what a promoted flowtable forwards during a NAPI poll, and send it as lists.
 *
 * A packet is held at the last moment, when it has passed the egress pipeline and
 * has its transmit queue. From there a list goes the way of one packet's GSO
 * segments: the locks are taken once, and the driver knows that more is coming.
 *
 * BH is off for the whole poll, so what held packets refer to stays in place.
 */

#include <net/pkt_sched.h>
#include <trace/events/net.h>

#include "early.h"
#include "hooks.h"

DEFINE_PER_CPU(struct hookchain_batch, hookchain_batch);
EXPORT_PER_CPU_SYMBOL_GPL(hookchain_batch);

/* A stacked device hands each packet straight down, so the lowest one holds it. A qdisc
 * that may delay packets would take a burst for a backlog, so it gets them as they come.
 */
static bool hookchain_queue_takes_lists(const struct netdev_queue *txq)
{
	const struct Qdisc *q = rcu_dereference_bh(txq->qdisc);

	return list_empty(&txq->dev->adj_list.lower) &&
	       (!q->enqueue || q->flags & TCQ_F_CAN_BYPASS);
}

/* Whether validate_xmit_skb() would find nothing to do, whatever the device's other features. */
static __always_inline bool hookchain_skb_is_ready(struct sk_buff *skb,
						   const struct net_device *dev)
{
	if (skb_is_nonlinear(skb) || skb_is_gso(skb) || skb_vlan_tag_present(skb) ||
	    secpath_exists(skb) || skb_is_decrypted(skb) ||
	    (IS_ENABLED(CONFIG_SOCK_VALIDATE_XMIT) && skb->sk))
		return false;

	return skb->ip_summed != CHECKSUM_PARTIAL ||
	       (dev->features & NETIF_F_HW_CSUM && !dev->netdev_ops->ndo_features_check &&
		(skb->protocol == htons(ETH_P_IP) || skb->protocol == htons(ETH_P_IPV6)) &&
		!skb->encapsulation && !skb_csum_is_sctp(skb) &&
		skb->csum_start == skb->transport_header);
}

static __always_inline bool hookchain_batch_append(struct sk_buff *skb, struct netdev_queue *txq)
{
	struct hookchain_batch *batch = this_cpu_ptr(&hookchain_batch);
	struct hookchain_batch_queue *queue = batch->queues, *end = queue + batch->nr_queues;

	if (unlikely(batch->muted)) {
		kfree_skb_reason(skb, SKB_DROP_REASON_HOOKCHAIN_ENTRY);
		return true;
	}

	while (queue < end && queue->txq != txq)
		queue++;

	if (unlikely(queue == end)) {
		if (batch->nr_queues == HOOKCHAIN_BATCH_QUEUES || !hookchain_queue_takes_lists(txq))
			return false;

		batch->nr_queues++;
		queue->txq = txq;
		queue->tail = &queue->head;
		queue->ready = true;
	}

	if (!hookchain_skb_is_ready(skb, txq->dev))
		queue->ready = false;
	*queue->tail = skb;
	queue->tail = &skb->next;
	batch->count++;

	return true;
}

bool __hookchain_batch_hold(struct sk_buff *skb, struct netdev_queue *txq)
{
	return hookchain_batch_append(skb, txq);
}

/* As dev_queue_xmit(), while gathering, for a device that hookchain_batch_is_direct(). */
void hookchain_batch_xmit(struct sk_buff *skb)
{
	u16 received_on = skb->queue_mapping;

	if (likely(!skb_is_gso(skb) && !(skb_shinfo(skb)->tx_flags & SKBTX_SCHED_TSTAMP) &&
		   !(IS_ENABLED(CONFIG_CGROUP_NET_PRIO) && skb->sk) &&
		   !trace_net_dev_queue_enabled())) {
		skb_reset_mac_header(skb);
		hookchain_skb_prepare(skb, false);
		hookchain_egress_leave(skb);
		if (likely(hookchain_batch_append(skb, netdev_core_pick_tx(skb->dev, skb, NULL))))
			return;

		/* The queue will be picked again, and must be the same. */
		skb->queue_mapping = received_on;
	}

	dev_queue_xmit(skb);
}
EXPORT_SYMBOL_GPL(hookchain_batch_xmit);

static void hookchain_send_to_driver(const struct hookchain_batch_queue *queue)
{
	struct sk_buff *list = queue->head, *skb, *next;
	struct netdev_queue *txq = queue->txq;
	struct net_device *dev = txq->dev;
	bool again = false;
	int rc;

	if (likely(dev->flags & IFF_UP)) {
		if (!queue->ready)
			list = validate_xmit_skb_list(list, dev, &again);

		HARD_TX_LOCK(dev, txq, smp_processor_id());
		dev_xmit_recursion_inc();
		if (!netif_xmit_stopped(txq))
			list = dev_hard_start_xmit(list, dev, txq, &rc);
		dev_xmit_recursion_dec();
		HARD_TX_UNLOCK(dev, txq);
	}

	skb_list_walk_safe(list, skb, next) {
		skb_mark_not_on_list(skb);
		dev_core_stats_tx_dropped_inc(dev);
		kfree_skb_reason(skb, SKB_DROP_REASON_DEV_READY);
	}
}

static void hookchain_qdisc_count(struct Qdisc *q, const struct sk_buff *skb)
{
	for (; skb; skb = skb->next) {
		if (qdisc_is_percpu_stats(q))
			qdisc_bstats_cpu_update(q, skb);
		else
			qdisc_bstats_update(q, skb);
	}
}

/* The caller holds @root_lock, if @q has one. Returns true if the list was sent. */
static bool hookchain_qdisc_run_list(const struct hookchain_batch_queue *queue, struct Qdisc *q,
				     spinlock_t *root_lock)
{
	struct netdev_queue *txq = queue->txq;
	bool empty;

	if (test_bit(__QDISC_STATE_DEACTIVATED, &q->state) || !qdisc_is_empty(q) ||
	    !qdisc_run_begin(q))
		return false;

	/* Without a root lock, another CPU may have requeued a packet meanwhile. */
	empty = qdisc_is_empty(q);
	if (empty)
		hookchain_qdisc_count(q, queue->head);
	if (!empty || sch_direct_xmit(queue->head, q, txq->dev, txq, root_lock, !queue->ready))
		__qdisc_run(q);
	qdisc_run_end(q);

	return empty;
}

/* An idle, work-conserving qdisc lets a list past, as it does a single packet. */
static bool hookchain_send_past_qdisc(const struct hookchain_batch_queue *queue, struct Qdisc *q)
{
	if (!(q->flags & TCQ_F_CAN_BYPASS) || rcu_access_pointer(q->stab) ||
	    netif_xmit_frozen_or_stopped(queue->txq))
		return false;
	if (q->flags & TCQ_F_NOLOCK)
		return hookchain_qdisc_run_list(queue, q, NULL);

	guard(spinlock)(qdisc_lock(q));

	return hookchain_qdisc_run_list(queue, q, qdisc_lock(q));
}

/* End a list where BQL would stop the queue, if the driver uses that. Returns the rest. */
static struct sk_buff *hookchain_queue_trim(const struct hookchain_batch_queue *queue)
{
	struct sk_buff *rest = NULL;
#ifdef CONFIG_BQL
	int room = qdisc_avail_bulklimit(queue->txq);
	struct sk_buff *last = queue->head;

	if (!READ_ONCE(queue->txq->dql.num_queued))
		return NULL;

	for (room -= last->len; room > 0 && last->next; room -= last->len)
		last = last->next;
	rest = last->next;
	last->next = NULL;
#endif
	return rest;
}

static void hookchain_send_each(struct sk_buff *list, struct Qdisc *q, struct netdev_queue *txq)
{
	struct sk_buff *skb, *next;

	skb_list_walk_safe(list, skb, next) {
		skb_mark_not_on_list(skb);
		dev_xmit_skb(skb, q, txq);
	}
}

static void hookchain_send(struct hookchain_batch_queue *queue)
{
	struct Qdisc *q = rcu_dereference_bh(queue->txq->qdisc);
	struct sk_buff *rest;

	*queue->tail = NULL;
	/* The xmit pipeline runs as part of validation. */
	if (rcu_access_pointer(queue->txq->dev->hookchain_xmit))
		queue->ready = false;

	if (!q->enqueue) {
		hookchain_send_to_driver(queue);
		return;
	}

	rest = hookchain_queue_trim(queue);
	if (!hookchain_send_past_qdisc(queue, q))
		hookchain_send_each(queue->head, q, queue->txq);
	hookchain_send_each(rest, q, queue->txq);
}

/* Sending can lead to receiving, and so to holding: each list is taken off first. */
static void hookchain_batch_send(struct hookchain_batch *batch)
{
	struct hookchain_batch_queue queue;

	batch->count = 0;
	rcu_read_lock_bh();
	while (batch->nr_queues) {
		queue = batch->queues[--batch->nr_queues];
		hookchain_send(&queue);
	}
	rcu_read_unlock_bh();
}

/* Send what is held, unless this is a reception that some transmission has led to. */
void hookchain_batch_flush(void)
{
	struct hookchain_batch *batch = this_cpu_ptr(&hookchain_batch);

	if (!batch->gathering && !dev_recursion_level())
		hookchain_batch_send(batch);
}
EXPORT_SYMBOL_GPL(hookchain_batch_flush);

void hookchain_batch_begin(struct napi_struct *napi)
{
	struct hookchain_batch *batch = this_cpu_ptr(&hookchain_batch);

	batch->napi = napi;
	batch->serial++;
	/* The backlog has no driver. */
	batch->may_gather = !napi->dev;
}

void hookchain_batch_end(void)
{
	struct hookchain_batch *batch = this_cpu_ptr(&hookchain_batch);

	batch->napi = NULL;
	batch->may_gather = false;
	batch->arrival = NULL;
	batch->early = NULL;
	batch->spared = NULL;
	if (batch->count)
		hookchain_batch_send(batch);
}
