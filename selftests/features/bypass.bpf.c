// SPDX-License-Identifier: GPL-2.0
/* Programs that use the bypass kfuncs. A port of 0x8SKK names the scope S and the kinds KK. */
#include <linux/hookchain.h>

#include "frame.h"

#define EVERY_KIND	((2 << HOOKCHAIN_KIND_MODULE) - 1)
#define BOTH_SCOPES	(HOOKCHAIN_SCOPE_HERE | HOOKCHAIN_SCOPE_EGRESS)

int bpf_hookchain_bypass_set(struct __sk_buff *skb, __u32 kinds, __u32 scope) __ksym;
int bpf_hookchain_bypass_clear(struct __sk_buff *skb, __u32 kinds, __u32 scope) __ksym;
__u32 bpf_hookchain_bypass_get(struct __sk_buff *skb, __u32 scope) __ksym;

static __always_inline int change_by_port(struct __sk_buff *skb, int clear)
{
	__u32 port = port_of(skb);
	int err;

	if (port >> 12 != 8)
		return TC_ACT_UNSPEC;
	if (clear)
		err = bpf_hookchain_bypass_clear(skb, port & 0xff, port >> 8 & 0xf);
	else
		err = bpf_hookchain_bypass_set(skb, port & 0xff, port >> 8 & 0xf);
	if (err)
		bpf_printk("error=%d", err);
	return TC_ACT_UNSPEC;
}

static __always_inline int log_flags(struct __sk_buff *skb)
{
	bpf_printk("%x/%x", bpf_hookchain_bypass_get(skb, HOOKCHAIN_SCOPE_HERE),
		   bpf_hookchain_bypass_get(skb, HOOKCHAIN_SCOPE_EGRESS));
	return TC_ACT_UNSPEC;
}

SEC("tc")
int set(struct __sk_buff *skb)
{
	return change_by_port(skb, 0);
}

SEC("action")
int set_action(struct __sk_buff *skb)
{
	return change_by_port(skb, 0);
}

/* Sets every flag first. */
SEC("tc")
int clear(struct __sk_buff *skb)
{
	bpf_hookchain_bypass_set(skb, EVERY_KIND, BOTH_SCOPES);
	return change_by_port(skb, 1);
}

/* Logs HERE/EGRESS. */
SEC("tc")
int show(struct __sk_buff *skb)
{
	return log_flags(skb);
}

SEC("tc")
int show_either(struct __sk_buff *skb)
{
	bpf_printk("%x", bpf_hookchain_bypass_get(skb, BOTH_SCOPES));
	return TC_ACT_UNSPEC;
}

/* Sets nft's flags on any packet, and shows that it did. */
SEC("tc")
int skip_nft(struct __sk_buff *skb)
{
	bpf_hookchain_bypass_set(skb, 1 << HOOKCHAIN_KIND_NFT, BOTH_SCOPES);
	return log_flags(skb);
}

char LICENSE[] SEC("license") = "GPL";
