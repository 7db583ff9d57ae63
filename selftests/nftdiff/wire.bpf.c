// SPDX-License-Identifier: GPL-2.0
/* The two ends of a packet's way through the chains. */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/pkt_cls.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "wire.h"

struct wire wire;

SEC("tc")
int inject(struct __sk_buff *skb)
{
	__u64 packet = wire.sent++;
	struct packet_meta *meta;

	if (packet < PACKETS && packet < wire.limit) {
		meta = &wire.meta[packet];
		skb->mark = meta->mark;
		skb->priority = meta->priority;
		if (meta->tag)
			bpf_skb_vlan_push(skb, bpf_htons(ETH_P_8021Q), meta->tag);
		return bpf_redirect(wire.ifindex, wire.redirect_flags);
	}
	return TC_ACT_STOLEN;
}

static int sight(struct __sk_buff *skb, __u32 egress)
{
	__u64 nth = wire.sighted++, len = skb->len;
	struct sighting *sighting;

	if (nth >= MAX_SIGHTINGS)
		return TC_ACT_SHOT;
	sighting = &wire.sightings[nth];
	sighting->packet = wire.sent - 1;
	sighting->ifindex = skb->ifindex;
	sighting->egress = egress;
	sighting->pkt_type = skb->pkt_type;
	sighting->protocol = bpf_ntohs(skb->protocol);
	sighting->meta.mark = skb->mark;
	sighting->meta.priority = skb->priority;
	sighting->meta.tag = skb->vlan_present ? skb->vlan_tci : 0;
	sighting->len = len;
	/* The verifier must see the bounds on the register that the helper gets. */
	barrier_var(len);
	if (len > MAX_FRAME)
		len = MAX_FRAME;
	barrier_var(len);
	if (len >= ETH_HLEN)
		bpf_skb_load_bytes(skb, 0, sighting->bytes, len);
	return TC_ACT_SHOT;
}

SEC("tc")
int sight_ingress(struct __sk_buff *skb)
{
	return sight(skb, 0);
}

SEC("tc")
int sight_egress(struct __sk_buff *skb)
{
	return sight(skb, 1);
}

char LICENSE[] SEC("license") = "GPL";
