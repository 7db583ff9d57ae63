// SPDX-License-Identifier: GPL-2.0
/* The hooks of a flowtable that hookchain has promoted.
 *
 * They take the steps of the ordinary hook, but look a flow up once in a NAPI
 * poll, and let hookchain hold the packets until the poll ends. Whatever the
 * early hook leaves alone comes to the ingress hook, by way of GRO.
 */

#include <net/arp.h>
#include <net/hookchain_trace.h>
#include <net/ndisc.h>
#include <net/tcp.h>

#include "nf_flow_table_batch.h"

/* Calls to the steps would add a fifth to the cost of a packet, so they are built as one file. */
#include "nf_flow_table_ip.c"

#define NF_FLOW_KNOWN_BITS	6
#define NF_FLOW_PASSED_BITS	7
#define NF_FLOW_PASSED_SIZE	BIT(NF_FLOW_PASSED_BITS)
#define NF_FLOW_PASSED_MAX	(NF_FLOW_PASSED_SIZE * 3 / 4)

/* A flow that was found. It can be used only in the poll that found it. */
struct nf_flow_known {
	u64 serial;
	u32 hash;
	const struct nf_flowtable *table;
	struct flow_offload_tuple_rhash *tuplehash;
	struct flow_offload *flow;
	struct neighbour *neigh;
	bool has_header;
	u8 header[HH_DATA_MOD];	/* ends with the neighbour's Ethernet header */
};

/**
 * struct nf_flow_poll - what a CPU has learnt during one NAPI poll
 * @batch_serial: hookchain's number for that poll
 * @serial: our own, which also counts the packets between polls
 * @nr_passed: how many of @passed are in use
 * @passed_used: which of @passed are
 * @known: a cache of flows that were found
 * @passed: a set of hashes, of flows or of hosts, whose packets went on from ingress.
 *	The stack may not have dealt with those yet, so the rest must follow them.
 */
struct nf_flow_poll {
	u64 batch_serial;
	u64 serial;
	unsigned int nr_passed;
	DECLARE_BITMAP(passed_used, NF_FLOW_PASSED_SIZE);
	struct nf_flow_known known[BIT(NF_FLOW_KNOWN_BITS)];
	u32 passed[NF_FLOW_PASSED_SIZE];
};

/* One packet's way through a hook. The tuple lies apart, so that the rest can be in registers. */
struct nf_flow_packet {
	struct flow_offload_tuple *tuple;
	struct nf_flowtable_ctx ctx;
	u32 hash;
};

/* Too large for the area that all modules share for their static per-CPU data. */
static struct nf_flow_poll __percpu *nf_flow_polls __read_mostly;

/* Outside a poll, nothing is remembered from one packet to the next. */
static __always_inline struct nf_flow_poll *nf_flow_poll_get(void)
{
	struct nf_flow_poll *poll = this_cpu_ptr(nf_flow_polls);
	u64 serial = __this_cpu_read(hookchain_batch.serial);

	if (unlikely(poll->batch_serial != serial || !__this_cpu_read(hookchain_batch.napi))) {
		poll->batch_serial = serial;
		poll->serial++;
		poll->nr_passed = 0;
		bitmap_zero(poll->passed_used, NF_FLOW_PASSED_SIZE);
	}

	return poll;
}

/* Where @hash is among the passed ones, or would go. */
static __always_inline unsigned int nf_flow_passed_slot(const struct nf_flow_poll *poll, u32 hash)
{
	unsigned int i = hash >> (32 - NF_FLOW_PASSED_BITS);

	while (test_bit(i, poll->passed_used) && poll->passed[i] != hash)
		i = (i + 1) % NF_FLOW_PASSED_SIZE;

	return i;
}

/* Once the set is full, there is no telling. */
static __always_inline bool nf_flow_has_passed(const struct nf_flow_poll *poll, u32 hash)
{
	return poll->nr_passed == NF_FLOW_PASSED_MAX ||
	       test_bit(nf_flow_passed_slot(poll, hash), poll->passed_used);
}

static void nf_flow_note_passed(struct nf_flow_poll *poll, u32 hash)
{
	unsigned int i = nf_flow_passed_slot(poll, hash);

	if (poll->nr_passed == NF_FLOW_PASSED_MAX || __test_and_set_bit(i, poll->passed_used))
		return;

	poll->passed[i] = hash;
	poll->nr_passed++;
}

static int nf_flow_tuple(struct nf_flowtable_ctx *ctx, struct sk_buff *skb,
			 struct flow_offload_tuple *tuple)
{
	if (likely(skb->protocol == htons(ETH_P_IP)) ||
	    nf_flow_skb_encap_protocol(skb, htons(ETH_P_IP), &ctx->offset))
		return nf_flow_tuple_ip(ctx, skb, tuple);
	if (skb->protocol == htons(ETH_P_IPV6) ||
	    nf_flow_skb_encap_protocol(skb, htons(ETH_P_IPV6), &ctx->offset))
		return nf_flow_tuple_ipv6(ctx, skb, tuple);

	return -1;
}

static __always_inline bool nf_flow_parse(struct nf_flow_packet *packet,
					  const struct nf_flowtable *table, struct sk_buff *skb,
					  u32 hosts)
{
	struct flow_offload_tuple *tuple = packet->tuple;

	nf_flow_key_clear(tuple);
	packet->ctx = (struct nf_flowtable_ctx){ .in = skb->dev, .esp = true };
	if (nf_flow_tuple(&packet->ctx, skb, tuple))
		return false;

	packet->hash = __hash_32(hosts + (u32)(unsigned long)table +
				 get_unaligned((const u32 *)&tuple->src_port));

	return true;
}

/* The neighbour to hand a flow's packets to directly, if it has one. */
static __always_inline struct neighbour *nf_flow_neigh(const struct nf_flow_known *known)
{
	const struct flow_offload_tuple *tuple = &known->tuplehash->tuple;
	const struct flow_offload_tuple *reverse = &known->flow->tuplehash[!tuple->dir].tuple;
	struct dst_entry *dst = tuple->dst_cache;
	__be32 nexthop;

	if (tuple->xmit_type != FLOW_OFFLOAD_XMIT_NEIGH)
		return NULL;
	if (tuple->l3proto == NFPROTO_IPV6)
		return __ipv6_neigh_lookup_noref_stub(dst->dev, rt6_nexthop(dst_rt6_info(dst),
									    &reverse->src_v6));

	nexthop = rt_nexthop(dst_rtable(dst), reverse->src_v4.s_addr);

	return __ipv4_neigh_lookup_noref(dst->dev, (__force u32)nexthop);
}

/* Any other neighbour has to see each packet, to build its header or to probe. */
static __always_inline bool nf_flow_copy_header(struct nf_flow_known *known)
{
	const struct neighbour *neigh = known->neigh;
	unsigned int seq;

	if (!neigh || !(READ_ONCE(neigh->nud_state) & NUD_CONNECTED))
		return false;

	seq = read_seqbegin(&neigh->hh.hh_lock);
	memcpy(known->header, neigh->hh.hh_data, sizeof(known->header));

	return READ_ONCE(neigh->hh.hh_len) == ETH_HLEN && !read_seqretry(&neigh->hh.hh_lock, seq);
}

static __always_inline struct nf_flow_known *
nf_flow_find(struct nf_flow_poll *poll, struct nf_flowtable *table, struct nf_flow_packet *packet)
{
	struct nf_flow_known *known = &poll->known[packet->hash >> (32 - NF_FLOW_KNOWN_BITS)];
	struct flow_offload_tuple_rhash *tuplehash;

	if (known->serial == poll->serial && known->hash == packet->hash && known->table == table &&
	    nf_flow_key_equal(&known->tuplehash->tuple, packet->tuple) &&
	    !test_bit(NF_FLOW_TEARDOWN, &known->flow->flags)) {
		packet->ctx.checked = true;
		return known;
	}

	tuplehash = flow_offload_lookup(table, packet->tuple);
	if (!tuplehash)
		return NULL;

	known->serial = poll->serial;
	known->hash = packet->hash;
	known->table = table;
	known->tuplehash = tuplehash;
	known->flow = container_of(tuplehash, struct flow_offload, tuplehash[tuplehash->tuple.dir]);
	known->neigh = nf_flow_neigh(known);
	known->has_header = nf_flow_copy_header(known);
	if (tuplehash->tuple.l4proto == IPPROTO_ESP)
		nf_flow_esp_refresh(known->flow->ct);

	return known;
}

static noinline unsigned int nf_flow_xmit_slowly(struct flow_offload_tuple_rhash *tuplehash,
						 struct sk_buff *skb,
						 const struct nf_hook_state *state)
{
	if (tuplehash->tuple.l3proto == NFPROTO_IPV4)
		return nf_flow_offload_ip_xmit(tuplehash, skb, state);

	return nf_flow_offload_ipv6_xmit(tuplehash, skb, state);
}

static __always_inline unsigned int nf_flow_xmit(const struct nf_flow_known *known,
						 struct neighbour *neigh, struct sk_buff *skb,
						 const struct nf_hook_state *state)
{
	if (unlikely(!neigh || skb_headroom(skb) < LL_RESERVED_SPACE(neigh->dev)))
		return nf_flow_xmit_slowly(known->tuplehash, skb, state);

	hookchain_trace_forward(skb, neigh->dev, false);
	skb->dev = neigh->dev;
	skb_dst_drop(skb);
	if (likely(known->has_header && hookchain_batch_is_direct(neigh->dev))) {
		memcpy(skb->data - sizeof(known->header), known->header, sizeof(known->header));
		__skb_push(skb, ETH_HLEN);
		hookchain_batch_xmit(skb);
	} else {
		skb_dst_set_noref(skb, known->tuplehash->tuple.dst_cache);
		neigh_output(neigh, skb, false);
	}

	return NF_STOLEN;
}

static __always_inline unsigned int nf_flow_gather(const struct nf_flow_known *known,
						   struct sk_buff *skb,
						   const struct nf_hook_state *state)
{
	bool nested = __this_cpu_read(hookchain_batch.gathering);
	struct neighbour *neigh = known->neigh;
	unsigned int verdict;

	if (unlikely(!neigh || !(READ_ONCE(neigh->nud_state) & NUD_VALID))) {
		neigh = NULL;
		/* It will wait in a neighbour's queue, which any CPU can release. */
		if (known->tuplehash->tuple.xmit_type == FLOW_OFFLOAD_XMIT_NEIGH)
			hookchain_batch_yield();
	}

	__this_cpu_write(hookchain_batch.gathering, __this_cpu_read(hookchain_batch.may_gather));
	verdict = nf_flow_xmit(known, neigh, skb, state);
	__this_cpu_write(hookchain_batch.gathering, nested);

	if (unlikely(__this_cpu_read(hookchain_batch.count) >= HOOKCHAIN_BATCH_PACKETS))
		hookchain_batch_flush();

	return verdict;
}

static __always_inline unsigned int
nf_flow_forward(struct nf_flow_poll *poll, struct nf_flowtable *table,
		struct nf_flow_packet *packet, struct sk_buff *skb,
		const struct nf_hook_state *state)
{
	struct nf_flow_known *known = nf_flow_find(poll, table, packet);
	int ret;

	if (!known)
		return NF_ACCEPT;

	if (packet->tuple->l3proto == NFPROTO_IPV4)
		ret = nf_flow_offload_forward(&packet->ctx, table, known->tuplehash, skb);
	else
		ret = nf_flow_offload_ipv6_forward(&packet->ctx, table, known->tuplehash, skb);
	if (likely(ret > 0))
		return nf_flow_gather(known, skb, state);

	/* That may have been before the route was checked. */
	known->serial = 0;

	return ret ? NF_DROP : NF_ACCEPT;
}

static __flatten unsigned int nf_flow_early_hook(void *table, struct sk_buff *skb,
						 const struct nf_hook_state *state)
{
	struct flow_offload_tuple tuple __uninitialized;
	struct nf_flow_packet packet = { .tuple = &tuple };
	u32 hosts = hookchain_early_hosts(skb);

	if (!hookchain_early_may_take(skb, table, hosts) || hookchain_early_is_bulk(skb) ||
	    !nf_flow_parse(&packet, table, skb, hosts))
		return NF_ACCEPT;

	return nf_flow_forward(nf_flow_poll_get(), table, &packet, skb, state);
}

/* Whether a packet that shows no ports may still be part of a flow. */
static bool nf_flow_is_obscured(const struct sk_buff *skb)
{
	if (skb->protocol == htons(ETH_P_IP))
		return skb_headlen(skb) >= sizeof(struct iphdr) &&
		       (ip_is_fragment(ip_hdr(skb)) || ip_hdrlen(skb) != sizeof(struct iphdr));
	if (skb->protocol == htons(ETH_P_IPV6))
		return skb_headlen(skb) >= sizeof(struct ipv6hdr) &&
		       ipv6_ext_hdr(ipv6_hdr(skb)->nexthdr);

	return skb->protocol == htons(ETH_P_8021Q) || skb->protocol == htons(ETH_P_PPP_SES);
}

/* Such a packet is never forwarded, but must be shown to its flow, which it ends. */
static bool nf_flow_is_closing(const struct nf_flow_packet *packet, const struct sk_buff *skb)
{
	unsigned int thoff = packet->ctx.offset + (packet->tuple->l3proto == NFPROTO_IPV4 ?
						   sizeof(struct iphdr) : sizeof(struct ipv6hdr));

	return packet->tuple->l4proto == IPPROTO_TCP &&
	       tcp_flag_byte(skb_network_header(skb) + thoff) & (TCPHDR_FIN | TCPHDR_RST);
}

static __flatten unsigned int nf_flow_ingress_hook(void *table, struct sk_buff *skb,
						   const struct nf_hook_state *state)
{
	struct flow_offload_tuple tuple __uninitialized;
	struct nf_flow_packet packet = { .tuple = &tuple };
	struct nf_flow_poll *poll = nf_flow_poll_get();
	u32 hosts = hookchain_early_hosts(skb);
	unsigned int verdict;

	if (!nf_flow_parse(&packet, table, skb, hosts)) {
		if (nf_flow_is_obscured(skb))
			nf_flow_note_passed(poll, hosts);
		return NF_ACCEPT;
	}

	if (poll->nr_passed &&
	    (nf_flow_has_passed(poll, packet.hash) || nf_flow_has_passed(poll, hosts)) &&
	    !nf_flow_is_closing(&packet, skb))
		return NF_ACCEPT;

	verdict = nf_flow_forward(poll, table, &packet, skb, state);
	if (verdict == NF_ACCEPT)
		nf_flow_note_passed(poll, packet.hash);

	return verdict;
}

static const struct hookchain_flowtable_ops nf_flow_batch_ops = {
	.early		= nf_flow_early_hook,
	.ingress	= nf_flow_ingress_hook,
};

int __init nf_flow_batch_init(void)
{
	nf_flow_polls = alloc_percpu(struct nf_flow_poll);
	if (!nf_flow_polls)
		return -ENOMEM;

	hookchain_flowtable_register(&nf_flow_batch_ops);

	return 0;
}

void nf_flow_batch_exit(void)
{
	hookchain_flowtable_register(NULL);
	free_percpu(nf_flow_polls);
}
