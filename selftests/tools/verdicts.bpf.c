// SPDX-License-Identifier: GPL-2.0
/* Fixed programs, for tools that load an object file. */
#include <linux/bpf.h>
#include <linux/pkt_cls.h>
#include <bpf/bpf_helpers.h>

SEC("tc")
int cont(struct __sk_buff *skb)
{
	return TC_ACT_UNSPEC;
}

SEC("tc")
int ok(struct __sk_buff *skb)
{
	return TC_ACT_OK;
}

SEC("classifier")
int drop(struct __sk_buff *skb)
{
	return TC_ACT_SHOT;
}

char LICENSE[] SEC("license") = "GPL";
