// SPDX-License-Identifier: GPL-2.0
/* A flow dissector to which every packet goes to 192.0.2.1. */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

SEC("flow_dissector")
int misread(struct __sk_buff *skb)
{
	struct bpf_flow_keys *keys = skb->flow_keys;

	keys->addr_proto = ETH_P_IP;
	keys->ipv4_dst = bpf_htonl(0xc0000201);
	return BPF_OK;
}

char LICENSE[] SEC("license") = "GPL";
