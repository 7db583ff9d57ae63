// SPDX-License-Identifier: GPL-2.0
/* Programs for the xmit point. Those named *_skb are sched_cls, and the others XDP. */
#include "frame.h"

#define MIN_FLIPPED	128
#define MAX_FRAME	1514

SEC("xdp")
int pass(struct xdp_md *ctx)
{
	return XDP_PASS;
}

SEC("xdp")
int drop(struct xdp_md *ctx)
{
	return XDP_DROP;
}

/* The port's last digit is the code. A redirect is to the device itself. */
SEC("xdp")
int judge(struct xdp_md *ctx)
{
	__u32 code = port_of(ctx) % 10;

	return code == XDP_REDIRECT ? bpf_redirect(ctx->ingress_ifindex, 0) : code;
}

static __always_inline int log_frame(struct xdp_md *ctx)
{
	struct ethhdr *eth = data_of(ctx);

	if ((void *)(eth + 1) > end_of(ctx))
		return XDP_ABORTED;
	bpf_printk("%04x:%d", bpf_ntohs(eth->h_proto), bpf_xdp_get_buff_len(ctx));
	return XDP_PASS;
}

/* Logs ETHERTYPE:LENGTH. */
SEC("xdp")
int see(struct xdp_md *ctx)
{
	return log_frame(ctx);
}

SEC("xdp.frags")
int see_frags(struct xdp_md *ctx)
{
	return log_frame(ctx);
}

/* Logs the last two bytes of the frames that the flip programs change. */
SEC("tc")
int tail_skb(struct __sk_buff *skb)
{
	__u16 tail;

	if (skb->len >= MIN_FLIPPED && !bpf_skb_load_bytes(skb, skb->len - 2, &tail, 2))
		bpf_printk("%04x", tail);
	return TC_ACT_UNSPEC;
}

/* These invert the last two bytes of a long frame. If those are zeros, its checksum stays
 * right. A second flip of the same memory undoes the first.
 */
SEC("xdp")
int flip(struct xdp_md *ctx)
{
	__u64 offset = bpf_xdp_get_buff_len(ctx) - 2;
	__u8 *tail;

	barrier_var(offset);
	if (offset < MIN_FLIPPED || offset > MAX_FRAME)
		return XDP_PASS;
	tail = data_of(ctx) + offset;
	if ((void *)(tail + 2) > end_of(ctx))
		return XDP_ABORTED;
	tail[0] = ~tail[0];
	tail[1] = ~tail[1];
	return XDP_PASS;
}

SEC("xdp.frags")
int flip_frags(struct xdp_md *ctx)
{
	__u32 length = bpf_xdp_get_buff_len(ctx);
	__u16 tail;

	if (length < MIN_FLIPPED || bpf_xdp_load_bytes(ctx, length - 2, &tail, 2))
		return XDP_PASS;
	tail = ~tail;
	return bpf_xdp_store_bytes(ctx, length - 2, &tail, 2) ? XDP_ABORTED : XDP_PASS;
}

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__array(values, int(struct xdp_md *));
} writer SEC(".maps") = { .values = { flip } };

/* This one has no write of its own. */
SEC("xdp")
int flip_by_call(struct xdp_md *ctx)
{
	bpf_tail_call(ctx, &writer, 0);
	return XDP_ABORTED;
}

SEC("tc")
int flip_skb(struct __sk_buff *skb)
{
	__u16 tail;

	if (skb->len < MIN_FLIPPED || bpf_skb_load_bytes(skb, skb->len - 2, &tail, 2))
		return TC_ACT_UNSPEC;
	tail = ~tail;
	return bpf_skb_store_bytes(skb, skb->len - 2, &tail, 2, 0) ? TC_ACT_SHOT : TC_ACT_UNSPEC;
}

/* These make the frame as many bytes long as its port says, and log if the helper refuses. */
SEC("xdp")
int resize(struct xdp_md *ctx)
{
	if (bpf_xdp_adjust_tail(ctx, port_of(ctx) - bpf_xdp_get_buff_len(ctx)))
		bpf_printk("refused");
	return XDP_PASS;
}

SEC("tc")
int resize_skb(struct __sk_buff *skb)
{
	if (bpf_skb_change_tail(skb, port_of(skb), 0))
		bpf_printk("refused");
	return TC_ACT_UNSPEC;
}

SEC("tc")
int misqueue_skb(struct __sk_buff *skb)
{
	skb->queue_mapping = 200;
	return TC_ACT_UNSPEC;
}

/* Moves the MAC addresses, and with them the start of the frame. */
static __always_inline int move_head(struct xdp_md *ctx, int delta)
{
	__u8 addresses[2 * ETH_ALEN];

	return bpf_xdp_load_bytes(ctx, 0, addresses, sizeof(addresses)) ?:
	       bpf_xdp_adjust_head(ctx, delta) ?:
	       bpf_xdp_store_bytes(ctx, 0, addresses, sizeof(addresses));
}

SEC("xdp")
int push_tag(struct xdp_md *ctx)
{
	__be16 tag[] = { bpf_htons(ETH_P_8021Q), bpf_htons(7) };

	if (move_head(ctx, -TAG_SIZE) || bpf_xdp_store_bytes(ctx, 2 * ETH_ALEN, tag, TAG_SIZE))
		return XDP_ABORTED;
	return XDP_PASS;
}

SEC("xdp")
int pop_tag(struct xdp_md *ctx)
{
	return move_head(ctx, TAG_SIZE) ? XDP_ABORTED : XDP_PASS;
}

static __always_inline __u16 fold(__u32 sum)
{
	sum = (sum & 0xffff) + (sum >> 16);
	return sum + (sum >> 16);
}

/* Changes the source port, and the checksum to match, as a NAT written for XDP would. */
SEC("xdp")
int translate(struct xdp_md *ctx)
{
	struct frame *frame = data_of(ctx);
	__u16 old;

	if ((void *)(frame + 1) > end_of(ctx))
		return XDP_ABORTED;
	old = frame->udp.source;
	frame->udp.source = bpf_htons(7);
	frame->udp.check = ~fold((__u16)~frame->udp.check + (__u16)~old + frame->udp.source) ?:
			   0xffff;
	return XDP_PASS;
}

/* Logs whether the UDP checksum of a frame of 64 bytes is right. */
SEC("xdp")
int verify(struct xdp_md *ctx)
{
	__u16 words[(64 - offsetof(struct frame, ip.saddr)) / 2];
	__u32 sum = bpf_htons(IPPROTO_UDP + 64 - offsetof(struct frame, udp));

	if (bpf_xdp_load_bytes(ctx, offsetof(struct frame, ip.saddr), words, sizeof(words)))
		return XDP_ABORTED;
	for (int i = 0; i < sizeof(words) / 2; i++)
		sum += words[i];
	if (fold(sum) == 0xffff)
		bpf_printk("right");
	else
		bpf_printk("wrong");
	return XDP_PASS;
}

static __u32 turn;

/* A frame's length is 64 plus a mask of which, in each eight such frames, to drop. */
static __always_inline int is_thinned(__u32 length)
{
	__u32 mask = length - 64;

	return mask <= 0xff && mask >> (turn++ % 8) & 1;
}

SEC("xdp")
int thin(struct xdp_md *ctx)
{
	return is_thinned(bpf_xdp_get_buff_len(ctx)) ? XDP_DROP : XDP_PASS;
}

SEC("tc")
int thin_skb(struct __sk_buff *skb)
{
	return is_thinned(skb->len) ? TC_ACT_SHOT : TC_ACT_UNSPEC;
}

char LICENSE[] SEC("license") = "GPL";
