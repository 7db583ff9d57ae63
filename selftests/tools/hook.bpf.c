// SPDX-License-Identifier: GPL-2.0
/* The program that mkprog loads. The verifier removes what its configuration does not use. */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/pkt_cls.h>
#include <linux/udp.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "hook.h"

const struct hook_config loaded_config SEC(".rodata.config");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} runs SEC(".maps");

static __always_inline void count(void)
{
	__u32 key = 0;
	__u64 *value = bpf_map_lookup_elem(&runs, &key);

	if (value)
		__sync_fetch_and_add(value, 1);
}

static __always_inline __u32 udp_port(struct __sk_buff *skb)
{
	struct {
		struct iphdr ip;
		struct udphdr udp;
	} headers;

	if (bpf_skb_load_bytes_relative(skb, 0, &headers, sizeof(headers), BPF_HDR_START_NET))
		return 0;
	return headers.ip.protocol == IPPROTO_UDP ? bpf_ntohs(headers.udp.dest) : 0;
}

static __always_inline long logged_value(struct __sk_buff *skb, const struct hook_config *config)
{
	void *meta = (void *)(long)skb->data_meta;
	void *end = (void *)(long)skb->data_end;
	void *data = (void *)(long)skb->data;
	struct ethhdr *eth = data;

	switch (config->log) {
	case LOG_TC_INDEX:
		return skb->tc_index;
	case LOG_MARK:
		return skb->mark;
	case LOG_QUEUE:
		return skb->queue_mapping;
	case LOG_ETHERTYPE:
		return (void *)(eth + 1) <= end ? bpf_ntohs(eth->h_proto) : -1;
	case LOG_LENGTH:
		return end - data;
	case LOG_WIRE_LENGTH:
		return skb->wire_len;
	default:
		return data - meta;
	}
}

static __always_inline void log_packet(struct __sk_buff *skb, const struct hook_config *config)
{
	if (config->log == LOG_NAME)
		bpf_printk("%s", config->name);
	else if (config->log == LOG_ETHERTYPE)
		bpf_printk("%s=%04lx", config->name, logged_value(skb, config));
	else if (config->log)
		bpf_printk("%s=%ld", config->name, logged_value(skb, config));
}

static __always_inline void edit(struct __sk_buff *skb, const struct hook_config *config)
{
	if (config->mark)
		skb->mark = config->mark;
	if (config->classid)
		skb->tc_classid = config->classid;

	if (config->edit == EDIT_GROW)
		bpf_skb_change_tail(skb, skb->len + 1000, 0);
	else if (config->edit == EDIT_PUSH_VLAN)
		bpf_skb_vlan_push(skb, bpf_htons(ETH_P_8021Q), 7);
	else if (config->edit == EDIT_POP_VLAN)
		bpf_skb_vlan_pop(skb);
}

static __always_inline int verdict(struct __sk_buff *skb, const struct hook_config *config)
{
	__u64 digit;

	if (!config->digit)
		return config->verdict;
	digit = udp_port(skb) / config->digit % 10;
	/* The verifier cannot bound a remainder, and the compiler would drop the check. */
	barrier_var(digit);
	return digit < 10 ? config->verdict_by_digit[digit] : TC_ACT_SHOT;
}

SEC("tc")
int hook(struct __sk_buff *skb)
{
	const struct hook_config *config = &loaded_config;
	int code;

	/* The loader sets it, so the compiler must not assume zeros. */
	barrier_var(config);
	count();
	log_packet(skb, config);
	if (config->port && udp_port(skb) != config->port)
		return TC_ACT_UNSPEC;

	code = verdict(skb, config);
	edit(skb, config);
	if (config->target == TO_PEER)
		bpf_redirect_peer(config->ifindex, 0);
	else if (config->target == TO_NEIGHBOUR)
		bpf_redirect_neigh(config->ifindex, NULL, 0, 0);
	else if (config->target == TO_EGRESS_AS_CLONE)
		bpf_clone_redirect(skb, config->ifindex, 0);
	else if (config->target)
		bpf_redirect(config->ifindex, config->target == TO_INGRESS ? BPF_F_INGRESS : 0);
	return code;
}

char LICENSE[] SEC("license") = "GPL";
