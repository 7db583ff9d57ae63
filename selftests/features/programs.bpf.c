// SPDX-License-Identifier: GPL-2.0
/* Programs that mkprog cannot make. */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/pkt_cls.h>
#include <stddef.h>
#include <bpf/bpf_helpers.h>

#define DSCP_EF	0xb8

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} target SEC(".maps");

SEC("tc")
int jump(struct __sk_buff *skb)
{
	bpf_tail_call(skb, &target, 0);
	return TC_ACT_SHOT;
}

SEC("tc")
int needs_mark_1(struct __sk_buff *skb)
{
	return skb->mark == 1 ? TC_ACT_UNSPEC : TC_ACT_SHOT;
}

SEC("tc")
int needs_mark_2(struct __sk_buff *skb)
{
	return skb->mark == 2 ? TC_ACT_UNSPEC : TC_ACT_SHOT;
}

SEC("tc")
int set_dscp(struct __sk_buff *skb)
{
	__u8 start[2];
	__u16 old, new;

	if (bpf_skb_load_bytes(skb, ETH_HLEN, start, sizeof(start)))
		return TC_ACT_SHOT;
	__builtin_memcpy(&old, start, sizeof(old));
	start[1] = DSCP_EF;
	__builtin_memcpy(&new, start, sizeof(new));

	bpf_l3_csum_replace(skb, ETH_HLEN + offsetof(struct iphdr, check), old, new, sizeof(new));
	bpf_skb_store_bytes(skb, ETH_HLEN, &new, sizeof(new), 0);
	return TC_ACT_UNSPEC;
}

char LICENSE[] SEC("license") = "GPL";
