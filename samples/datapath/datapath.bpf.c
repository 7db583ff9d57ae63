// SPDX-License-Identifier: GPL-2.0
/* Spare packets for known services the host's nft chains: datapath.hookctl says how to use it. */
#include <linux/bpf.h>
#include <linux/hookchain.h>
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/pkt_cls.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#define IP_OFFSET	bpf_htons(0x1fff)

int bpf_hookchain_bypass_set(struct __sk_buff *skb, __u32 kinds, __u32 scope) __ksym;

struct service {
	__be32 address;
	__be16 port;
	__be16 protocol;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 4096);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
	__type(key, struct service);
	__type(value, __u8);
} pod_services SEC(".maps");

SEC("tc")
int datapath(struct __sk_buff *skb)
{
	struct service service;
	__be16 ports[2];
	struct iphdr ip;

	/* A later fragment has no ports. */
	if (skb->protocol != bpf_htons(ETH_P_IP) ||
	    bpf_skb_load_bytes(skb, ETH_HLEN, &ip, sizeof(ip)) || ip.frag_off & IP_OFFSET ||
	    bpf_skb_load_bytes(skb, ETH_HLEN + ip.ihl * 4, ports, sizeof(ports)))
		return TC_ACT_UNSPEC;

	service = (struct service) { ip.daddr, ports[1], bpf_htons(ip.protocol) };
	if (bpf_map_lookup_elem(&pod_services, &service))
		bpf_hookchain_bypass_set(skb, 1 << HOOKCHAIN_KIND_NFT,
					 HOOKCHAIN_SCOPE_HERE | HOOKCHAIN_SCOPE_EGRESS);
	return TC_ACT_UNSPEC;
}

char LICENSE[] SEC("license") = "GPL";
