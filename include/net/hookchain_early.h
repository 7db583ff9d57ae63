/* SPDX-License-Identifier: GPL-2.0 */
/* How GRO, the transmit path and the flowtable talk to the early point and its batches. */
#ifndef _NET_HOOKCHAIN_EARLY_H
#define _NET_HOOKCHAIN_EARLY_H

#include <linux/hash.h>
#include <linux/hookchain.h>
#include <linux/if_vlan.h>
#include <linux/ip.h>
#include <linux/netdevice.h>
#include <linux/netfilter.h>
#include <linux/tcp.h>
#include <linux/unaligned.h>
#include <net/ipv6.h>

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
 * @spared: a device whose packets have nothing to gain at early, for the rest of the poll
 * @ingress: the pipeline that the last packet came to, or stood to come to
 * @clear_to: the flowtable to which @early and @ingress leave the way clear, or NULL
 * @may_gather: packets can be sent when the poll completes. A driver that does not use GRO
 *	may then hold the lock that it takes to transmit.
 * @gathering: packets that are transmitted now may be held
 * @muted: a copy is being judged, and what entries send for it is dropped
 * @following: @behind is not empty
 * @credit: how many more packets may go on from early before flowtables stop trying there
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
	const struct net_device *spared;
	const struct hookchain_pipeline *ingress;
	const void *clear_to;
	bool may_gather;
	bool gathering;
	bool muted;
	bool following;
	unsigned int credit;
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
bool hookchain_divert_frame(struct sk_buff *skb);

void hookchain_batch_begin(struct napi_struct *napi);
void hookchain_batch_end(void);
void hookchain_batch_flush(void);
bool __hookchain_batch_hold(struct sk_buff *skb, struct netdev_queue *txq);
void hookchain_batch_xmit(struct sk_buff *skb);

/* If an entry is added meanwhile, such a packet has no stamp, and meets it before ingress. */
static __always_inline bool hookchain_early_spares(const struct sk_buff *skb)
{
	return __this_cpu_read(hookchain_batch.spared) == skb->dev;
}

static __always_inline bool hookchain_early_wants(const struct sk_buff *skb)
{
	return hookchain_early_active() && skb && rcu_access_pointer(skb->dev->hookchain_early) &&
	       !hookchain_early_spares(skb);
}

/* For what forwards packets but is never at early, and so has no need of hookchain_divert(). */
static __always_inline bool hookchain_is_muted(void)
{
	return hookchain_early_active() && unlikely(this_cpu_read(hookchain_batch.muted));
}

/* As hookchain_divert(). */
static __always_inline bool hookchain_may_divert(struct sk_buff *skb)
{
	return !hookchain_early_active() || hookchain_divert(skb);
}

static __always_inline bool hookchain_may_divert_frame(struct sk_buff *skb)
{
	return !hookchain_early_active() || hookchain_divert_frame(skb);
}

/* The IP header at the packet's data, or behind a VLAN tag there. At most one is not NULL. */
struct hookchain_ip {
	const struct iphdr *v4;
	const struct ipv6hdr *v6;
};

static __always_inline struct hookchain_ip hookchain_early_ip(const struct sk_buff *skb)
{
	const struct vlan_hdr *tag = (const void *)skb->data;
	unsigned int len = skb_headlen(skb);
	__be16 protocol = skb->protocol;
	const void *header = skb->data;

	if (unlikely(protocol == htons(ETH_P_8021Q)) && len >= VLAN_HLEN) {
		protocol = tag->h_vlan_encapsulated_proto;
		header += VLAN_HLEN;
		len -= VLAN_HLEN;
	}

	if (protocol == htons(ETH_P_IP) && len >= sizeof(struct iphdr))
		return (struct hookchain_ip){ .v4 = header };
	if (protocol == htons(ETH_P_IPV6) && len >= sizeof(struct ipv6hdr))
		return (struct hookchain_ip){ .v6 = header };

	return (struct hookchain_ip){};
}

/* A hash of the addresses, which all packets of a flow share, even fragments. Others get 0. */
static __always_inline u32 hookchain_early_hosts(const struct sk_buff *skb)
{
	struct hookchain_ip ip = hookchain_early_ip(skb);
	u64 hosts = 0;

	if (ip.v4)
		hosts = get_unaligned((const u64 *)&ip.v4->addrs);
	else if (ip.v6)
		hosts = (u64)ipv6_addr_hash(&ip.v6->saddr) << 32 | ipv6_addr_hash(&ip.v6->daddr);

	return hash_64(hosts, 32);
}

/* Merged by GRO, these cost the stack and a driver with TSO less than they do in a list. */
static __always_inline bool hookchain_early_is_bulk(const struct sk_buff *skb)
{
	struct hookchain_ip ip;

	if (skb->len <= TCP_MSS_DEFAULT || netif_elide_gro(skb->dev))
		return false;

	ip = hookchain_early_ip(skb);

	return ip.v4 ? ip.v4->protocol == IPPROTO_TCP : ip.v6 && ip.v6->nexthdr == IPPROTO_TCP;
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

static inline bool hookchain_is_muted(void)
{
	return false;
}

static inline bool hookchain_may_divert(struct sk_buff *skb)
{
	return true;
}

static inline bool hookchain_may_divert_frame(struct sk_buff *skb)
{
	return true;
}

static inline bool hookchain_batch_hold(struct sk_buff *skb, struct netdev_queue *txq)
{
	return false;
}

static inline void hookchain_batch_begin(struct napi_struct *napi) {}
static inline void hookchain_batch_end(void) {}
static inline void hookchain_batch_yield(void) {}
static inline void hookchain_batch_complete(const struct napi_struct *napi) {}

#endif /* CONFIG_HOOKCHAIN */
#endif /* _NET_HOOKCHAIN_EARLY_H */
