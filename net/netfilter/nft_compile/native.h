/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _NFT_COMPILE_NATIVE_H
#define _NFT_COMPILE_NATIVE_H

#include <net/hookchain_emit.h>

#include "compile.h"

/* R0 holds the word that a test loaded, or the op to go on at. The run is on the stack. */
#define REG_SKB		BPF_REG_6
#define REG_NETWORK	BPF_REG_7
#define REG_NETWORK_LEN	BPF_REG_8	/* how much of it is linear */

#define SKB(field)	offsetof(struct sk_buff, field)
#define RUN(field)	((int)offsetof(struct nft_run, field) - (int)sizeof(struct nft_run))

/* Native code runs only while this much of the network header is linear. */
#define NFT_SURE_NETWORK_LEN	sizeof(struct iphdr)

struct nft_label {
	u32 start;
	u32 loaded;	/* of a range test: after its load */
	bool native;	/* the op has code */
	bool target;	/* it can be reached by its number */
};

struct nft_jit {
	struct hookchain_emitter out;
	const struct nft_program *program;
	DECLARE_NFT_VEC(struct nft_label, labels);
	DECLARE_NFT_VEC(struct nft_span, targets);
	bool parsed;		/* the caller has parsed the packet */
	u32 network_end;	/* of the furthest load from the network header */
	u32 pc;
	u32 dispatch;		/* goes on at the op in R0 */
	u32 hand_over;		/* does so in run.c */
};

/* Emits a jump to where @value leads. */
typedef void nft_leaf_fn(struct nft_jit *jit, u32 value);

/* native.c */
void nft_emit_run_call(struct nft_jit *jit, const void *function);
void nft_emit_hand_over_if(struct nft_jit *jit, struct bpf_insn jump, u32 pc);
void nft_emit_edge(struct nft_jit *jit, u32 to, bool loaded);
void nft_emit_edge_if(struct nft_jit *jit, struct bpf_insn jump, u32 to, bool loaded);
void nft_emit_next(struct nft_jit *jit, u32 to);
void nft_emit_tree(struct nft_jit *jit, const struct nft_span *spans, u32 len, nft_leaf_fn *leaf);

/* native_match.c */
void nft_emit_range(struct nft_jit *jit, const struct nft_op *op);
void nft_emit_key(struct nft_jit *jit, const struct nft_op *op);

#endif /* _NFT_COMPILE_NATIVE_H */
