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

#if defined(CONFIG_CC_IS_CLANG) || CONFIG_GCC_VERSION >= 80000
#pragma GCC unroll 16
#endif
	for (i = 0; i <= NF_FLOW_KEY_WORDS; i++)
		((unsigned long *)key)[i] = 0;
}

static __always_inline bool nf_flow_key_equal(const void *a, const void *b)
{
	unsigned long differs = 0;
	size_t i;

#if defined(CONFIG_CC_IS_CLANG) || CONFIG_GCC_VERSION >= 80000
#pragma GCC unroll 16
#endif
	for (i = 0; i < NF_FLOW_KEY_WORDS; i++)
		differs |= ((const unsigned long *)a)[i] ^ ((const unsigned long *)b)[i];

	return !differs && !memcmp(a + NF_FLOW_KEY_TAIL, b + NF_FLOW_KEY_TAIL,
				   NF_FLOW_KEY_LEN - NF_FLOW_KEY_TAIL);
}

/* jhash of the key's whole words, less those that are zero for IPv4. That leaves out only
 * the type of the inner encapsulation, which cannot tell more than three flows apart.
 */
static __always_inline u32 nf_flow_key_hash(const struct flow_offload_tuple *key, u32 seed)
{
	const u32 *words = (const u32 *)key;

	BUILD_BUG_ON(offsetof(struct flow_offload_tuple, src_port) != 8 * sizeof(u32));
	BUILD_BUG_ON(NF_FLOW_KEY_LEN != 12 * sizeof(u32) + sizeof(key->encap[1].proto));

	if (key->l3proto == NFPROTO_IPV4) {
		const u32 used[] = { words[0], words[4], words[8], words[9], words[10], words[11] };

		return jhash2(used, ARRAY_SIZE(used), seed);
	}

	return jhash2(words, 12, seed);
}

/* nf_flow_table_batch.c and nf_flow_table_esp.c */
#ifdef CONFIG_HOOKCHAIN
int nf_flow_batch_init(void);
void nf_flow_batch_exit(void);
void nf_flow_esp_uncount(const struct flow_offload *flow);
#else
static inline int nf_flow_batch_init(void)
{
	return 0;
}

static inline void nf_flow_batch_exit(void) {}
static inline void nf_flow_esp_uncount(const struct flow_offload *flow) {}
#endif

bool nf_flow_esp_is_wanted(const struct nft_pktinfo *pkt, struct nft_flowtable *flowtable,
			   const struct nf_conn *ct, struct flow_ports *spi);
bool nf_flow_esp_add(struct nf_flowtable *flow_table, struct nf_conn *ct,
		     enum ip_conntrack_dir dir, struct flow_ports spi, struct nf_flow_route *route);
void nf_flow_esp_refresh(struct nf_conn *ct);

#endif /* _NF_FLOW_TABLE_BATCH_H */
