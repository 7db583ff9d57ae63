// SPDX-License-Identifier: GPL-2.0
/* Apart from programs.bpf.c, because the stock kernel cannot load it. */
#include <linux/bpf.h>
#include <linux/hookchain.h>
#include <linux/pkt_cls.h>
#include <bpf/bpf_helpers.h>

int bpf_hookchain_bypass_set(struct __sk_buff *skb, __u32 kinds, __u32 scope) __ksym;

SEC("tc")
int bypass(struct __sk_buff *skb)
{
	bpf_hookchain_bypass_set(skb, 1 << HOOKCHAIN_KIND_NFT, HOOKCHAIN_SCOPE_HERE);
	return TC_ACT_OK;
}

char LICENSE[] SEC("license") = "GPL";
