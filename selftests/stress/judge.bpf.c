// SPDX-License-Identifier: GPL-2.0
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/pkt_cls.h>
#include <linux/udp.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "judge.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct bench);
} benches SEC(".maps");

SEC("tc")
int judge(struct __sk_buff *skb)
{
	struct udphdr *udp = (void *)(long)skb->data + ETH_HLEN + sizeof(struct iphdr);
	__u64 number = JUDGE_NUMBER, port;
	struct judge *self;
	struct bench *bench;
	__u32 key = 0;

	barrier_var(number);
	bench = bpf_map_lookup_elem(&benches, &key);
	if (!bench || (void *)(udp + 1) > (void *)(long)skb->data_end)
		return TC_ACT_UNSPEC;

	self = &bench->judges[number % JUDGES];
	port = bpf_ntohs(udp->dest) % PORTS;
	__sync_fetch_and_add(&self->runs[port], 1);
	bench->trails[port].judges[bench->trails[port].len++ % TRAIL_LEN] = number;
	if (self->marks[port])
		skb->mark = self->marks[port];
	if (self->results[port] == TC_ACT_REDIRECT)
		return bpf_redirect(self->redirect_to, 0);
	return self->results[port];
}

char LICENSE[] SEC("license") = "GPL";
