// SPDX-License-Identifier: GPL-2.0
/* Make an outgoing skb say what its frame holds.
 *
 * tc and nft go by skb->protocol and expect the VLAN tag beside the frame. A raw
 * socket can claim any protocol, and XDP leaves tags inside, so either could
 * otherwise send IP packets that no rule for IP matches. A raw socket can also
 * have a frame change after it has been judged.
 */

#include <linux/if_vlan.h>
#include <net/dsa.h>

#include "pipeline.h"

static __be16 hookchain_ether_protocol(const struct sk_buff *skb)
{
	__be16 type = skb_eth_hdr(skb)->h_proto;

	return eth_proto_is_802_3(type) ? type : htons(ETH_P_802_2);
}

/* For bare bytes, perhaps none of them linear. Fails if there is no whole header. */
bool hookchain_frame_parse(struct sk_buff *skb)
{
	unsigned int len = dev_is_mac_header_xmit(skb->dev) ? skb->dev->hard_header_len : 0;

	if (skb->dev->type == ARPHRD_ETHER)
		len = ETH_HLEN;
	if (!pskb_may_pull(skb, min(len + 1, skb->len)) || skb->len < max(len, 1))
		return false;

	skb_reset_mac_header(skb);
	skb_set_network_header(skb, len);
	skb_reset_mac_len(skb);
	skb->protocol = skb->dev->type == ARPHRD_ETHER ? hookchain_ether_protocol(skb) :
							 dev_parse_header_protocol(skb);

	return true;
}

static bool hookchain_frame_hides_tag(const struct sk_buff *skb)
{
	return eth_type_vlan(skb->protocol) && !skb_vlan_tag_present(skb);
}

static bool hookchain_frame_hides_ip(const struct sk_buff *skb)
{
	return (skb->protocol == htons(ETH_P_IP) || skb->protocol == htons(ETH_P_IPV6)) &&
	       skb_network_offset(skb) != ETH_HLEN;
}

/* A switch's tag may stand where the type belongs. */
bool hookchain_frame_is_true(const struct sk_buff *skb)
{
	if (skb->dev->type != ARPHRD_ETHER || netdev_uses_dsa(skb->dev))
		return true;

	return skb_headlen(skb) >= ETH_HLEN && skb->protocol == hookchain_ether_protocol(skb) &&
	       !hookchain_frame_hides_tag(skb) && !hookchain_frame_hides_ip(skb);
}

/* Returns false if it cannot be done. The frame on the wire stays the same. */
bool hookchain_frame_rectify(struct sk_buff *skb)
{
	__be16 protocol;
	u16 tci;

	if (hookchain_frame_is_true(skb))
		return true;
	if (skb_shared(skb) && (skb_cloned(skb) || skb_is_nonlinear(skb)))
		return false;
	if (!hookchain_frame_parse(skb))
		return false;
	if (!hookchain_frame_hides_tag(skb))
		return true;

	protocol = skb->protocol;
	if (__skb_vlan_pop(skb, &tci))
		return false;
	__vlan_hwaccel_put_tag(skb, protocol, tci);

	return hookchain_frame_parse(skb);
}

/* Such a device sends the bytes alone, and the receiver goes by the first of them. */
static void hookchain_frame_parse_raw_ip(struct sk_buff *skb)
{
	if (!pskb_may_pull(skb, 1))
		return;

	if (skb->data[0] >> 4 == 4)
		skb->protocol = htons(ETH_P_IP);
	else if (skb->data[0] >> 4 == 6)
		skb->protocol = htons(ETH_P_IPV6);
}

/* The sender may still have the frags mapped, and chooses where a checksum is written. */
static bool hookchain_frame_freeze(struct sk_buff *skb)
{
	if ((skb_zcopy(skb) || (skb->sk && skb->sk->sk_family == AF_XDP)) && skb_linearize(skb))
		return false;
	if (skb->dev->type == ARPHRD_NONE || skb->dev->type == ARPHRD_RAWIP)
		hookchain_frame_parse_raw_ip(skb);

	return skb->ip_summed != CHECKSUM_PARTIAL || skb_is_gso(skb) || !skb_checksum_help(skb);
}

static int hookchain_lower_guards(struct net_device *dev, struct netdev_nested_priv *priv)
{
	return __hookchain_guards(dev);
}

static bool hookchain_stack_guards(struct net_device *dev)
{
	struct netdev_nested_priv priv = {};

	guard(rcu)();

	return __hookchain_guards(dev) ||
	       (!list_empty(&dev->adj_list.lower) &&
		netdev_walk_all_lower_dev_rcu(dev, hookchain_lower_guards, &priv));
}

bool __hookchain_admit_raw(struct sk_buff *skb)
{
	if (!hookchain_stack_guards(skb->dev) || hookchain_frame_freeze(skb))
		return true;

	kfree_skb_reason(skb, SKB_DROP_REASON_NOMEM);

	return false;
}
EXPORT_SYMBOL_GPL(__hookchain_admit_raw);
