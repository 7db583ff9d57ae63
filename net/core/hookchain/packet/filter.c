// SPDX-License-Identifier: GPL-2.0
/* Classic packet filters. A pcap program has fixed offsets, so it is shown the
 * frame in the form that it was compiled for, wherever the stack has put the
 * VLAN tags and whatever a tunnel has left in front of the IP header.
 */

#include <linux/if_arp.h>
#include <linux/if_vlan.h>

#include "core.h"

const struct bpf_prog *hookchain_filter_prog(const struct hookchain_filter *filter,
					     const struct net_device *dev)
{
	if (hookchain_dev_is_ether(dev))
		return filter->ether;

	return dev_is_mac_header_xmit(dev) ? NULL : filter->raw_ip;
}

static bool hookchain_frame_has_tag(const struct sk_buff *skb)
{
	const __be16 *type;
	__be16 buffer;

	type = skb_header_pointer(skb, offsetof(struct ethhdr, h_proto), sizeof(buffer), &buffer);

	return type && eth_type_vlan(*type) && skb->len >= VLAN_ETH_HLEN;
}

/* The program that can read @skb as it is, from the MAC header on, if there is one. */
const struct bpf_prog *hookchain_filter_pick(const struct sk_buff *skb,
					     const struct hookchain_filter *filter)
{
	bool plain;

	if (!hookchain_dev_is_ether(skb->dev))
		plain = skb_network_offset(skb) <= 0;
	else if (filter->sees_vlan)
		plain = !skb_vlan_tag_present(skb);
	else
		plain = !hookchain_frame_has_tag(skb);

	return plain ? hookchain_filter_prog(filter, skb->dev) : NULL;
}

static int hookchain_frame_remove_tags(struct sk_buff *skb)
{
	unsigned int depth = 0;
	int err = 0;
	u16 tci;

	skb_reset_mac_header(skb);
	while (!err && hookchain_frame_has_tag(skb))
		err = depth++ < VLAN_MAX_DEPTH ? __skb_vlan_pop(skb, &tci) : -E2BIG;

	return err;
}

static int hookchain_frame_reshape(struct sk_buff *skb, const struct hookchain_filter *filter)
{
	if (!hookchain_dev_is_ether(skb->dev))
		return pskb_pull(skb, skb_network_offset(skb)) ? 0 : -EINVAL;
	if (filter->sees_vlan)
		return __vlan_insert_tag(skb, skb->vlan_proto, skb_vlan_tag_get(skb));

	return hookchain_frame_remove_tags(skb);
}

/* Returns 1 for a match, 0 for none, and an errno if there is no telling. */
int hookchain_filter_run(struct sk_buff *skb, const struct hookchain_filter *filter)
{
	const struct bpf_prog *prog = hookchain_filter_pick(skb, filter);
	struct sk_buff *view;
	int result;

	if (likely(prog))
		return !!bpf_prog_run(prog, skb);

	/* A device's link type can change. */
	prog = hookchain_filter_prog(filter, skb->dev);
	if (!prog)
		return -EOPNOTSUPP;

	view = skb_clone(skb, GFP_ATOMIC);
	if (!view)
		return -ENOMEM;

	result = hookchain_frame_reshape(view, filter) ?: !!bpf_prog_run(prog, view);
	consume_skb(view);

	return result;
}

static void hookchain_filter_free(struct rcu_head *rcu)
{
	struct hookchain_filter *filter = container_of(rcu, struct hookchain_filter, rcu);

	if (filter->ether)
		bpf_prog_destroy(filter->ether);
	if (filter->raw_ip)
		bpf_prog_destroy(filter->raw_ip);
	kfree(filter);
}

void hookchain_filter_put(struct hookchain_filter *filter)
{
	if (filter && refcount_dec_and_test(&filter->refs))
		call_rcu(&filter->rcu, hookchain_filter_free);
}

static int hookchain_filter_compile(struct bpf_prog **prog, struct sock_fprog_kern *source)
{
	int err = source->filter ? bpf_prog_create(prog, source) : 0;

	/* That is all that a JIT says when it runs out of memory. */
	return err == -ENOTSUPP ? -ENOMEM : err;
}

struct hookchain_filter *hookchain_filter_create(struct sock_fprog_kern *ether,
						 struct sock_fprog_kern *raw_ip,
						 enum hookchain_verdict verdict, bool sees_vlan)
{
	struct hookchain_filter *filter = kzalloc(sizeof(*filter), GFP_KERNEL_ACCOUNT);
	int err;

	if (!filter)
		return ERR_PTR(-ENOMEM);

	refcount_set(&filter->refs, 1);
	filter->verdict = verdict;
	filter->sees_vlan = sees_vlan;

	err = hookchain_filter_compile(&filter->ether, ether) ?:
	      hookchain_filter_compile(&filter->raw_ip, raw_ip);
	if (err) {
		hookchain_filter_put(filter);
		return ERR_PTR(err);
	}

	return filter;
}
