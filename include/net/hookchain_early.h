/* SPDX-License-Identifier: GPL-2.0 */
/* How GRO, the transmit path and the flowtable talk to the early point and its batches. */
#ifndef _NET_HOOKCHAIN_EARLY_H
#define _NET_HOOKCHAIN_EARLY_H

#include <linux/hash.h>
#include <linux/ip.h>
#include <linux/netdevice.h>
#include <linux/netfilter.h>
#include <linux/unaligned.h>
#include <net/ipv6.h>

struct hookchain_flowtable_ops;

#ifdef CONFIG_HOOKCHAIN

#define HOOKCHAIN_BATCH_PACKETS		NAPI_POLL_WEIGHT
#define HOOKCHAIN_BATCH_QUEUES		8
#define HOOKCHAIN_BATCH_HOSTS_BITS	10
#define HOOKCHAIN_BATCH_HOSTS		BIT(HOOKCHAIN_BATCH_HOSTS_BITS)

struct hookchain_batch_queue {
	struct netdev_queue *txq;
	struct sk_buff *head;
	struct sk_buff **tail;
	bool ready;	/* the driver can take all of them as they are */
};

/**
 * struct hookchain_batch - what a CPU keeps during one NAPI poll
 * @napi: that which is being polled; NULL between polls
 * @serial: tells one poll from the next
 * @arrival: the packet that is at the early point, on its way to GRO
 * @early: the last pipeline with a flowtable that the poll has met; till then @behind is moot
 * @sieve: that pipeline, if it is a flowtable alone and has let a packet go on
 * @ingress: the pipeline that the last packet came to, or stood to come to
 * @clear_to: the flowtable to which @early and @ingress leave the way clear, or NULL
 * @gathering: packets that are transmitted now may be held
 * @following: @behind is not empty
 * @count: how many packets are held
 * @nr_queues: for how many transmit queues
 * @queues: the packets, in order
 * @behind: a hash of the hosts that may have packets between the early point and ingress
 */
struct hookchain_batch {
	struct napi_struct *napi;
	u64 serial;
	const struct sk_buff *arrival;
	const struct hookchain_pipeline *early;
	const struct hookchain_pipeline *sieve;
	const struct hookchain_pipeline *ingress;
	const void *clear_to;
	bool gathering;
	bool following;
	unsigned int count;
	unsigned int nr_queues;
	struct hookchain_batch_queue queues[HOOKCHAIN_BATCH_QUEUES];
	DECLARE_BITMAP(behind, HOOKCHAIN_BATCH_HOSTS);
};

/* What runs for a promoted flowtable at each of its two points. */
struct hookchain_flowtable_ops {
	nf_hookfn *early;
	nf_hookfn *ingress;
};

DECLARE_STATIC_KEY_FALSE(hookchain_early_key);
DECLARE_PER_CPU(struct hookchain_batch, hookchain_batch);

#define hookchain_early_active() static_branch_unlikely(&hookchain_early_key)

bool hookchain_early_clear_way(const struct sk_buff *skb, const void *flowtable);
bool hookchain_early_has(const struct net_device *dev, const void *flowtable);
void hookchain_flowtable_register(const struct hookchain_flowtable_ops *ops);

void hookchain_batch_begin(struct napi_struct *napi);
void hookchain_batch_end(void);
void hookchain_batch_flush(void);
bool __hookchain_batch_hold(struct sk_buff *skb, struct netdev_queue *txq);
void hookchain_batch_xmit(struct sk_buff *skb);

static __always_inline bool hookchain_early_wants(const struct sk_buff *skb)
{
	return hookchain_early_active() && skb && rcu_access_pointer(skb->dev->hookchain_early);
}

/* GRO would give both packets what the early point made of the first. */
static __always_inline bool hookchain_early_differs(const struct sk_buff *a,
						    const struct sk_buff *b)
{
	return hookchain_early_active() &&
	       unlikely(a->hookchain_bypass != b->hookchain_bypass ||
			(unlikely(a->mark != b->mark || a->priority != b->priority) &&
			 a->hookchain_bypass));
}

/* A hash of the addresses, which all packets of a flow share, even fragments. The
 * data is at the network header. Packets with another header there all get 0.
 */
static __always_inline u32 hookchain_early_hosts(const struct sk_buff *skb)
{
	const struct ipv6hdr *ip6h = (const void *)skb->data;
	const struct iphdr *iph = (const void *)skb->data;
	u64 hosts = 0;

	if (skb->protocol == htons(ETH_P_IP) && skb_headlen(skb) >= sizeof(*iph))
		hosts = get_unaligned((const u64 *)&iph->addrs);
	else if (skb->protocol == htons(ETH_P_IPV6) && skb_headlen(skb) >= sizeof(*ip6h))
		hosts = (u64)ipv6_addr_hash(&ip6h->saddr) << 32 | ipv6_addr_hash(&ip6h->daddr);

	return hash_64(hosts, 32);
}

static __always_inline unsigned int hookchain_hosts_bit(u32 hosts)
{
	return hosts >> (32 - HOOKCHAIN_BATCH_HOSTS_BITS);
}

/**
 * hookchain_early_may_take - whether a flowtable may forward a packet from the early point
 * @skb: the packet
 * @flowtable: the flowtable
 * @hosts: hookchain_early_hosts() of the packet
 *
 * Return: true if the packet would meet nothing on its way to the flowtable's
 * place at ingress, and no earlier packet of its flow can still be on that way.
 */
static __always_inline bool hookchain_early_may_take(const struct sk_buff *skb,
						     const void *flowtable, u32 hosts)
{
	const struct hookchain_batch *batch = this_cpu_ptr(&hookchain_batch);

	if (batch->arrival != skb ||
	    (batch->following && test_bit(hookchain_hosts_bit(hosts), batch->behind)))
		return false;

	return likely(batch->clear_to == flowtable &&
		      batch->ingress == rcu_access_pointer(skb->dev->hookchain_ingress)) ||
	       hookchain_early_clear_way(skb, flowtable);
}

/* For the rest of the poll, every packet follows the others to ingress. */
static inline void hookchain_early_give_up(void)
{
	struct hookchain_batch *batch = this_cpu_ptr(&hookchain_batch);

	batch->following = true;
	bitmap_fill(batch->behind, HOOKCHAIN_BATCH_HOSTS);
}

/* Whether nothing on @dev looks at a packet, or wants its route, before it is held. */
static __always_inline bool hookchain_batch_is_direct(const struct net_device *dev)
{
	return __this_cpu_read(hookchain_batch.gathering) &&
	       dev->priv_flags & IFF_XMIT_DST_RELEASE && !rcu_access_pointer(dev->hookchain_egress);
}

/* Returns true if the batch has taken the packet, to hand it to @txq later. */
static __always_inline bool hookchain_batch_hold(struct sk_buff *skb, struct netdev_queue *txq)
{
	return hookchain_early_active() && __this_cpu_read(hookchain_batch.gathering) &&
	       __hookchain_batch_hold(skb, txq);
}

/* A packet is going up the stack, and must not overtake those that are held. */
static __always_inline void hookchain_batch_yield(void)
{
	if (hookchain_early_active() && __this_cpu_read(hookchain_batch.count))
		hookchain_batch_flush();
}

/* @napi is about to be released, and may be polled next by another CPU. */
static __always_inline void hookchain_batch_complete(const struct napi_struct *napi)
{
	if (hookchain_early_active() && this_cpu_read(hookchain_batch.napi) == napi)
		hookchain_batch_yield();
}

#else

#define hookchain_early_active() false

static inline bool hookchain_early_wants(const struct sk_buff *skb)
{
	return false;
}

static inline bool hookchain_early_differs(const struct sk_buff *a, const struct sk_buff *b)
{
	return false;
}

static inline bool hookchain_batch_hold(struct sk_buff *skb, struct netdev_queue *txq)
{
	return false;
}

static inline void hookchain_batch_begin(struct napi_struct *napi) {}
static inline void hookchain_batch_end(void) {}
static inline void hookchain_batch_yield(void) {}
static inline void hookchain_batch_complete(const struct napi_struct *napi) {}
static inline void hookchain_flowtable_register(const struct hookchain_flowtable_ops *ops) {}

#endif /* CONFIG_HOOKCHAIN */
#endif /* _NET_HOOKCHAIN_EARLY_H */
