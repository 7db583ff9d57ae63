/* SPDX-License-Identifier: GPL-2.0 */
/* A screen proves, for most packets, that no rule of a u32 or flower filter matches.
 * Generated code then does not call the classifier.
 *
 * Each rule needs certain bits of a few words of the packet to have certain values.
 * Those bits are its shape. For each shape, the screen knows the hashes of its rules'
 * values. It learns a rule before packets can meet it, and forgets none, so its only
 * error is to call a classifier in vain.
 */
#ifndef _HOOKCHAIN_TC_SCREEN_H
#define _HOOKCHAIN_TC_SCREEN_H

#include <linux/hash.h>
#include <linux/if_vlan.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/unaligned.h>

#define HOOKCHAIN_TC_MAX_WORDS	8
#define HOOKCHAIN_TC_HASH_BITS	14

/**
 * struct hookchain_tc_shape - the rules that look at the same bits
 * @next: an older shape
 * @hashes: a bit for each of their hashes, once they have more than one
 * @hash: that of the first
 * @nr_hashes: how many other bits are set
 * @reach: where the last word ends
 * @len: how many words there are; at least one
 * @words: their offsets from the network header, and their masks
 */
struct hookchain_tc_shape {
	struct hookchain_tc_shape *next;
	unsigned long __rcu *hashes;
	u64 hash;
	u16 nr_hashes;
	int reach;
	unsigned int len;
	struct hookchain_tc_word {
		u32 offset;
		__be32 mask;
	} words[HOOKCHAIN_TC_MAX_WORDS];
};

/**
 * struct hookchain_tc_screen - what is known of a filter's rules
 * @first: the newest shape, or one that no packet is long enough for
 * @type: the filter's classifier, if it is one that reports its rules
 * @given_up: a rule could not be learnt
 * @nr_shapes: the length of @shapes
 * @lock: flower adds rules on many CPUs at once
 * @shapes: the newest shape, even after giving up
 */
struct hookchain_tc_screen {
	const struct hookchain_tc_shape __rcu *first;
	enum hookchain_tc_screen_type {
		HOOKCHAIN_TC_SCREEN_NONE,
		HOOKCHAIN_TC_SCREEN_U32,
		HOOKCHAIN_TC_SCREEN_FLOWER,
	} type:8;
	bool given_up;
	u8 nr_shapes;
	spinlock_t lock;	/* guards all but @type */
	struct hookchain_tc_shape *shapes;
};

static __always_inline u64 hookchain_tc_hash(u64 hash, __be32 value)
{
	return (hash + (__force u32)value) * GOLDEN_RATIO_64;
}

static __always_inline unsigned long hookchain_tc_hash_bit(u64 hash)
{
	return hash >> (64 - HOOKCHAIN_TC_HASH_BITS);
}

static __always_inline __be32 hookchain_tc_word_read(const struct hookchain_tc_word *word,
						     const u8 *header)
{
	return get_unaligned((const __be32 *)(header + word->offset)) & word->mask;
}

static __always_inline bool hookchain_tc_shape_admits(const struct hookchain_tc_shape *shape,
						      const u8 *header)
{
	u64 hash = hookchain_tc_hash(0, hookchain_tc_word_read(&shape->words[0], header));
	const unsigned long *hashes;
	unsigned int i;

	for (i = 1; i < shape->len; i++)
		hash = hookchain_tc_hash(hash, hookchain_tc_word_read(&shape->words[i], header));

	hashes = rcu_dereference_bh(shape->hashes);

	return hashes ? test_bit(hookchain_tc_hash_bit(hash), hashes) : hash == shape->hash;
}

/* How much of the packet, from the network header on, is linear. */
static __always_inline int hookchain_tc_room(const struct sk_buff *skb)
{
	return skb_tail_pointer(skb) - skb_network_header(skb);
}

static __always_inline bool hookchain_tc_screen_admits(const struct sk_buff *skb,
						       const struct hookchain_tc_screen *screen)
{
	const struct hookchain_tc_shape *shape = rcu_dereference_bh(screen->first);
	const u8 *header = skb_network_header(skb);
	int room = hookchain_tc_room(skb);

	do {
		if (shape->reach > room || hookchain_tc_shape_admits(shape, header))
			return true;
		shape = shape->next;
	} while (shape);

	return false;
}

static __always_inline bool hookchain_tc_has_bpf_dissector(const struct net *net)
{
	return rcu_access_pointer(net->bpf.run_array[NETNS_BPF_FLOW_DISSECTOR]);
}

/* Whether the flow dissector would find addresses and ports where shapes have them. */
static __always_inline bool hookchain_tc_is_plain(const struct sk_buff *skb)
{
	int room = hookchain_tc_room(skb);

	if (hookchain_tc_has_bpf_dissector(&init_net) ||
	    hookchain_tc_has_bpf_dissector(dev_net_rcu(skb->dev)) ||
	    (skb_vlan_tag_present(skb) && !eth_type_vlan(skb->vlan_proto)))
		return false;

	if (likely(skb->protocol == htons(ETH_P_IP)))
		return room >= (int)sizeof(struct iphdr) &&
		       ip_hdr(skb)->ihl == sizeof(struct iphdr) / 4;

	return skb->protocol == htons(ETH_P_IPV6) && room >= (int)sizeof(struct ipv6hdr) &&
	       (ipv6_hdr(skb)->nexthdr == IPPROTO_TCP || ipv6_hdr(skb)->nexthdr == IPPROTO_UDP);
}

/* tc_screen.c */
void hookchain_tc_screen_init(struct hookchain_tc_screen *screen, const char *kind);
bool hookchain_tc_screen_works(const struct hookchain_tc_screen *screen);
void hookchain_tc_screen_free(struct hookchain_tc_screen *screen);

/* tc_run.c */
int hookchain_tc_u32_admits(const struct sk_buff *skb, const struct hookchain_tc_screen *screen);
int hookchain_tc_flower_admits(const struct sk_buff *skb, const struct hookchain_tc_screen *screen);

#endif /* _HOOKCHAIN_TC_SCREEN_H */
