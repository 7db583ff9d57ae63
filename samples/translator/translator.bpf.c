// SPDX-License-Identifier: GPL-2.0
/*
 * A stateless IPv4/IPv6 translator for TCP and UDP: translator.hookctl says how to use it.
 * An IPv4 address is the last 32 bits of an IPv6 one. It drops what it should translate and
 * cannot: ICMP, fragments, IP options, extension headers and UDP with no checksum.
 */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/pkt_cls.h>
#include <linux/tcp.h>
#include <linux/udp.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

/* 2001:db8:64::/96 */
#define PREFIX_0	bpf_htonl(0x20010db8)
#define PREFIX_1	bpf_htonl(0x00640000)
/* 192.0.2.0/24 */
#define SERVERS		bpf_htonl(0xc0000200)
#define SERVERS_MASK	bpf_htonl(0xffffff00)

#define IP_DF		bpf_htons(0x4000)
#define WORDS(address)	((address).in6_u.u6_addr32)

static int is_server(__be32 address)
{
	return (address & SERVERS_MASK) == SERVERS;
}

static int has_prefix(const __be32 *words)
{
	return words[0] == PREFIX_0 && words[1] == PREFIX_1 && !words[2];
}

static __sum16 header_checksum(struct iphdr *ip)
{
	__u32 sum = bpf_csum_diff(NULL, 0, (void *)ip, sizeof(*ip), 0);

	sum = (sum & 0xffff) + (sum >> 16);
	return ~(sum + (sum >> 16));
}

/* Of the pseudo-header, only the addresses add up differently, by @diff. */
static long adjust_checksum(struct __sk_buff *skb, __u32 at, __u8 protocol, __u32 diff)
{
	__sum16 check;

	if (protocol == IPPROTO_TCP)
		return bpf_l4_csum_replace(skb, at + offsetof(struct tcphdr, check), 0, diff,
					   BPF_F_PSEUDO_HDR);

	at += offsetof(struct udphdr, check);
	if (protocol != IPPROTO_UDP || bpf_skb_load_bytes(skb, at, &check, sizeof(check)) || !check)
		return -1;
	return bpf_l4_csum_replace(skb, at, 0, diff, BPF_F_PSEUDO_HDR | BPF_F_MARK_MANGLED_0);
}

static __always_inline int translate(struct __sk_buff *skb, __be16 type, const void *header,
				     __u32 size, __u8 protocol, __u32 diff)
{
	if (bpf_skb_change_proto(skb, type, 0) ||
	    bpf_skb_store_bytes(skb, offsetof(struct ethhdr, h_proto), &type, sizeof(type), 0) ||
	    bpf_skb_store_bytes(skb, ETH_HLEN, header, size, BPF_F_RECOMPUTE_CSUM) ||
	    adjust_checksum(skb, ETH_HLEN + size, protocol, diff))
		return TC_ACT_SHOT;
	return TC_ACT_UNSPEC;
}

SEC("tc")
int to_ipv6(struct __sk_buff *skb)
{
	struct ipv6hdr ip6;
	struct iphdr ip;

	if (skb->protocol != bpf_htons(ETH_P_IP) ||
	    bpf_skb_load_bytes(skb, ETH_HLEN, &ip, sizeof(ip)) || !is_server(ip.daddr))
		return TC_ACT_UNSPEC;
	if (ip.ihl != sizeof(ip) / 4 || ip.frag_off & ~IP_DF || header_checksum(&ip))
		return TC_ACT_SHOT;

	ip6 = (struct ipv6hdr) {
		.version = 6, .priority = ip.tos >> 4, .flow_lbl = { ip.tos << 4 },
		.payload_len = bpf_htons(bpf_ntohs(ip.tot_len) - sizeof(ip)),
		.nexthdr = ip.protocol, .hop_limit = ip.ttl,
		.saddr.in6_u.u6_addr32 = { PREFIX_0, PREFIX_1, 0, ip.saddr },
		.daddr.in6_u.u6_addr32 = { PREFIX_0, PREFIX_1, 0, ip.daddr },
	};
	return translate(skb, bpf_htons(ETH_P_IPV6), &ip6, sizeof(ip6), ip.protocol,
			 bpf_csum_diff(&ip.saddr, 8, WORDS(ip6.saddr), 32, 0));
}

SEC("tc")
int to_ipv4(struct __sk_buff *skb)
{
	struct ipv6hdr ip6;
	struct iphdr ip;

	if (skb->protocol != bpf_htons(ETH_P_IPV6) ||
	    bpf_skb_load_bytes(skb, ETH_HLEN, &ip6, sizeof(ip6)) || !has_prefix(WORDS(ip6.daddr)))
		return TC_ACT_UNSPEC;
	if (!has_prefix(WORDS(ip6.saddr)) || !is_server(WORDS(ip6.saddr)[3]))
		return TC_ACT_SHOT;

	ip = (struct iphdr) {
		.version = 4, .ihl = sizeof(ip) / 4,
		.tos = ip6.priority << 4 | ip6.flow_lbl[0] >> 4,
		.tot_len = bpf_htons(bpf_ntohs(ip6.payload_len) + sizeof(ip)),
		.frag_off = IP_DF, .protocol = ip6.nexthdr, .ttl = ip6.hop_limit,
		.saddr = WORDS(ip6.saddr)[3], .daddr = WORDS(ip6.daddr)[3],
	};
	ip.check = header_checksum(&ip);
	return translate(skb, bpf_htons(ETH_P_IP), &ip, sizeof(ip), ip.protocol,
			 bpf_csum_diff(WORDS(ip6.saddr), 32, &ip.saddr, 8, 0));
}

char LICENSE[] SEC("license") = "GPL";
