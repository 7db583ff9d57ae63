// SPDX-License-Identifier: GPL-2.0
/* Good and bad programs in one object, so that loading all of it fails. */
#include <linux/bpf.h>
#include <linux/pkt_cls.h>
#include <bpf/bpf_helpers.h>

__u64 packets;

SEC("tcx/ingress")
int count_in(struct __sk_buff *skb)
{
	packets++;
	return TC_ACT_UNSPEC;
}

SEC("tc/egress")
int drop_if_counted(struct __sk_buff *skb)
{
	return packets ? TC_ACT_SHOT : TC_ACT_UNSPEC;
}

SEC("tc")
int unchecked_read(struct __sk_buff *skb)
{
	return *(__u8 *)(long)skb->data;
}

SEC("xdp")
int wrong_type(struct xdp_md *ctx)
{
	return XDP_PASS;
}

char LICENSE[] SEC("license") = "GPL";
