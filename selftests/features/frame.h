/* SPDX-License-Identifier: GPL-2.0 */
/* What the traffic tool sends, as the test programs read it. */
#ifndef FRAME_H
#define FRAME_H

#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/pkt_cls.h>
#include <linux/udp.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#define TAG_SIZE	4

#pragma pack(push, 2)
struct frame {
	struct ethhdr eth;
	struct iphdr ip;
	struct udphdr udp;
};

#pragma pack(pop)

/* These take either context. */
#define data_of(ctx)	((void *)(long)(ctx)->data)
#define end_of(ctx)	((void *)(long)(ctx)->data_end)
#define port_of(ctx)	frame_port(data_of(ctx), end_of(ctx))

/* Returns the UDP destination port, or 0. */
static __always_inline __u32 frame_port(const struct frame *frame, const void *end)
{
	if ((const void *)(frame + 1) <= end && frame->eth.h_proto == bpf_htons(ETH_P_8021Q))
		frame = (const void *)frame + TAG_SIZE;
	if ((const void *)(frame + 1) > end || frame->eth.h_proto != bpf_htons(ETH_P_IP) ||
	    frame->ip.protocol != IPPROTO_UDP)
		return 0;
	return bpf_ntohs(frame->udp.dest);
}

#endif
