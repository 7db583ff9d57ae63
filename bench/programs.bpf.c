// SPDX-License-Identifier: GPL-2.0
/* The programs that the rows attach. */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/pkt_cls.h>
#include <linux/udp.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

/* As in bench/packet. */
#define SINK_IFINDEX 1000000
#define VETH_IFINDEX 1000001
#define BANNED_PORT 23

struct flow {
	__be32 source;
	__be32 dest;
	__be16 source_port;
	__be16 dest_port;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 64);
	__type(key, struct flow);
	__type(value, __u32);
} banned_flows SEC(".maps");

SEC("tc")
int next(void)
{
	return TC_ACT_UNSPEC;
}

SEC("tc")
int ok(void)
{
	return TC_ACT_OK;
}

SEC("tc")
int drop(void)
{
	return TC_ACT_SHOT;
}

SEC("tc")
int redirect(void)
{
	return bpf_redirect(SINK_IFINDEX, 0);
}

SEC("xdp")
int xdp_pass(void)
{
	return XDP_PASS;
}

SEC("xdp")
int xdp_drop(void)
{
	return XDP_DROP;
}

SEC("xdp")
int xdp_redirect(void)
{
	return bpf_redirect(VETH_IFINDEX, 0);
}

/* Fill in the addresses. Returns the UDP header, or NULL if there is none. */
static struct udphdr *parse_ip(struct ethhdr *eth, void *end, struct flow *flow)
{
	struct ipv6hdr *ip6 = (void *)(eth + 1);
	struct iphdr *ip = (void *)(eth + 1);

	if ((void *)(ip + 1) > end)
		return NULL;
	if (eth->h_proto == bpf_htons(ETH_P_IP) && ip->protocol == IPPROTO_UDP) {
		flow->source = ip->saddr;
		flow->dest = ip->daddr;
		return (void *)ip + ip->ihl * 4L;
	}

	if ((void *)(ip6 + 1) > end)
		return NULL;
	if (eth->h_proto == bpf_htons(ETH_P_IPV6) && ip6->nexthdr == IPPROTO_UDP) {
		flow->source = ip6->saddr.in6_u.u6_addr32[3];
		flow->dest = ip6->daddr.in6_u.u6_addr32[3];
		return (void *)(ip6 + 1);
	}
	return NULL;
}

/* A small firewall: parse the headers, look the flow up, check the port. */
SEC("tc")
int parse(struct __sk_buff *skb)
{
	void *end = (void *)(long)skb->data_end;
	struct flow flow = {};
	struct udphdr *udp;

	udp = parse_ip((void *)(long)skb->data, end, &flow);
	if (!udp || (void *)(udp + 1) > end)
		return TC_ACT_UNSPEC;

	flow.source_port = udp->source;
	flow.dest_port = udp->dest;
	if (bpf_map_lookup_elem(&banned_flows, &flow) || flow.dest_port == bpf_htons(BANNED_PORT))
		return TC_ACT_SHOT;
	return TC_ACT_UNSPEC;
}

char LICENSE[] SEC("license") = "GPL";
