// SPDX-License-Identifier: GPL-2.0
/* Logs the size of the running kernel's struct sk_buff. */
#include <linux/bpf.h>
#include <linux/pkt_cls.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

struct sk_buff {
	unsigned int len;
};

SEC("tc")
int skb_size(struct __sk_buff *skb)
{
	bpf_printk("size=%u", bpf_core_type_size(struct sk_buff));
	return TC_ACT_UNSPEC;
}

char LICENSE[] SEC("license") = "GPL";
