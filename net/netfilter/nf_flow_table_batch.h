/* SPDX-License-Identifier: GPL-2.0 */
/* What the flowtable shares with the code that runs it when hookchain has promoted it. */
#ifndef _NF_FLOW_TABLE_BATCH_H
#define _NF_FLOW_TABLE_BATCH_H

#include <linux/jhash.h>
#include <net/hookchain_early.h>
#include <net/netfilter/nf_flow_table.h>

struct nft_flowtable;
struct nft_pktinfo;

#define NF_FLOW_KEY_LEN		offsetof(struct flow_offload_tuple, __hash)
#define NF_FLOW_KEY_WORDS	(NF_FLOW_KEY_LEN / sizeof(long))
#define NF_FLOW_KEY_TAIL	(NF_FLOW_KEY_WORDS * sizeof(long))

static __always_inline void nf_flow_key_clear(void *key)
{
	size_t i;

#pragma GCC unroll 16
	for (i = 0; i <= NF_FLOW_KEY_WORDS; i++)
		((unsigned long *)key)[i] = 0;
}

static __always_inline bool nf_flow_key_equal(const void *a, const void *b)
{
	unsigned long differs = 0;
	size_t i;

#pragma GCC unroll 16
	for (i = 0; i < NF_FLOW_KEY_WORDS; i++)
		differs |= ((const unsigned long *)a)[i] ^ ((const unsigned long *)b)[i];

	return !differs && !memcmp(a + NF_FLOW_KEY_TAIL, b + NF_FLOW_KEY_TAIL,
				   NF_FLOW_KEY_LEN - NF_FLOW_KEY_TAIL);
}

/* Most of a key is zero, or the same for all flows. Senders can choose the words that
 * are hashed whole. The rest is the router's own choice, and is folded together.
 */
static __always_inline u32 nf_flow_key_hash(const struct flow_offload_tuple *key, u32 seed)
{
	u32 ports = (__force u32)key->src_port << 16 | (__force u32)key->dst_port;
	u32 rest = __hash_32(key->encap[0].id << 16 | key->encap[1].id) + (key->iifidx << 8) +
		   key->l4proto;

	if (key->l3proto == NFPROTO_IPV4)
		return jhash_3words((__force u32)key->src_v4.s_addr,
				    (__force u32)key->dst_v4.s_addr, ports, seed + rest);

	BUILD_BUG_ON(offsetofend(struct flow_offload_tuple, dst_port) != 9 * sizeof(u32));

	return jhash2((const u32 *)key, 9, seed + rest);
}

/* nf_flow_table_batch.c */
extern const struct hookchain_flowtable_ops nf_flow_batch_ops;

/* nf_flow_table_esp.c */
bool nf_flow_esp_is_wanted(const struct nft_pktinfo *pkt, struct nft_flowtable *flowtable,
			   const struct nf_conn *ct, struct flow_ports *spi);
bool nf_flow_esp_add(struct nf_flowtable *flow_table, struct nf_conn *ct,
		     enum ip_conntrack_dir dir, struct flow_ports spi, struct nf_flow_route *route);
void nf_flow_esp_refresh(struct nf_conn *ct);

#endif /* _NF_FLOW_TABLE_BATCH_H */
