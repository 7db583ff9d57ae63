// SPDX-License-Identifier: GPL-2.0
/* Emit the tests. A word is loaded into R0 as its register would hold it, and stays
 * there for a next test of the same word.
 */

#include <linux/ip.h>

#include "native.h"

/* A map with more spans is searched by run.c. */
#define NFT_MAX_INLINE_SPANS	16

static_assert(!IS_ENABLED(CONFIG_CPU_BIG_ENDIAN));

static void nft_emit_header_load(struct nft_jit *jit, const struct nft_word *word, int header)
{
	static const u8 sizes[] = { [1] = BPF_B, [2] = BPF_H, [3] = BPF_W, [4] = BPF_W };

	emit(jit, BPF_LDX_MEM(sizes[word->len], BPF_REG_0, header, word->offset));
}

/* An untagged frame's link header, if the network header follows all of the load. */
static void nft_emit_link_load(struct nft_jit *jit, const struct nft_word *word, u32 *slow)
{
	emit(jit, BPF_LDX_MEM(BPF_W, BPF_REG_1, REG_SKB, SKB(vlan_all)));
	slow[0] = emit_jump(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_1, 0, 0));
	emit(jit,
	     BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, SKB(mac_header)),
	     BPF_LDX_MEM(BPF_H, BPF_REG_2, REG_SKB, SKB(network_header)),
	     BPF_ALU32_REG(BPF_SUB, BPF_REG_2, BPF_REG_1));
	slow[1] = emit_jump(jit, BPF_JMP32_IMM(BPF_JSLT, BPF_REG_2, word->end, 0));
	emit(jit,
	     BPF_LDX_MEM(BPF_DW, BPF_REG_2, REG_SKB, SKB(head)),
	     BPF_ALU64_REG(BPF_ADD, BPF_REG_1, BPF_REG_2));
	nft_emit_header_load(jit, word, BPF_REG_1);
}

static void nft_emit_fetch(struct nft_jit *jit, const struct nft_word *word, u32 absent)
{
	emit(jit, BPF_LD_POINTER(BPF_REG_2, word));
	nft_emit_run_call(jit, nft_run_fetch);
	nft_emit_edge_if(jit, BPF_JMP_IMM(BPF_JSLT, BPF_REG_0, 0, 0), absent, false);
}

static void nft_emit_link(struct nft_jit *jit, const struct nft_word *word, u32 absent)
{
	u32 slow[2], done;

	nft_emit_link_load(jit, word, slow);
	done = emit_jump(jit, BPF_JMP_A(0));
	land(jit, slow[0]);
	land(jit, slow[1]);
	nft_emit_fetch(jit, word, absent);
	land(jit, done);
}

static void nft_emit_load(struct nft_jit *jit, const struct nft_word *word, u32 absent)
{
	switch (word->source) {
	case NFT_SOURCE_NETWORK:
		if (word->end > NFT_SURE_NETWORK_LEN)
			nft_emit_hand_over_if(jit, BPF_JMP32_IMM(BPF_JLT, REG_NETWORK_LEN,
								 word->end, 0), jit->pc);
		nft_emit_header_load(jit, word, REG_NETWORK);
		break;
	case NFT_SOURCE_TRANSPORT:
		emit(jit, BPF_LDX_MEM(BPF_W, BPF_REG_1, BPF_REG_FP, RUN(transport_len)));
		nft_emit_hand_over_if(jit, BPF_JMP32_IMM(BPF_JSLT, BPF_REG_1, word->end, 0),
				      jit->pc);
		emit(jit, BPF_LDX_MEM(BPF_DW, BPF_REG_1, BPF_REG_FP, RUN(transport)));
		nft_emit_header_load(jit, word, BPF_REG_1);
		break;
	case NFT_SOURCE_LINK:
		nft_emit_link(jit, word, absent);
		break;
	case NFT_SOURCE_SKB:
		emit(jit, BPF_LDX_MEM(BPF_W, BPF_REG_0, REG_SKB, word->offset));
		break;
	case NFT_SOURCE_PROTOCOL:
		emit(jit, BPF_LDX_MEM(BPF_H, BPF_REG_0, REG_SKB, SKB(protocol)));
		break;
	case NFT_SOURCE_L4PROTO:
		emit(jit,
		     BPF_LDX_MEM(BPF_B, BPF_REG_1, BPF_REG_FP, RUN(pkt.flags)),
		     BPF_ALU32_IMM(BPF_AND, BPF_REG_1, NFT_PKTINFO_L4PROTO));
		nft_emit_edge_if(jit, BPF_JMP32_IMM(BPF_JEQ, BPF_REG_1, 0, 0), absent, false);
		emit(jit, BPF_LDX_MEM(BPF_B, BPF_REG_0, BPF_REG_FP, RUN(pkt.tprot)));
		break;
	case NFT_SOURCE_NFPROTO:
		emit(jit,
		     BPF_LDX_MEM(BPF_DW, BPF_REG_1, BPF_REG_FP, RUN(pkt.state)),
		     BPF_LDX_MEM(BPF_B, BPF_REG_0, BPF_REG_1, offsetof(struct nf_hook_state, pf)));
		break;
	case NFT_SOURCE_IFTYPE:
		emit(jit, BPF_LDX_MEM(BPF_DW, BPF_REG_1, REG_SKB, SKB(dev)));
		nft_emit_edge_if(jit, BPF_JMP_IMM(BPF_JEQ, BPF_REG_1, 0, 0), absent, false);
		emit(jit, BPF_LDX_MEM(BPF_H, BPF_REG_0, BPF_REG_1,
				      offsetof(struct net_device, type)));
		break;
	default:
		nft_emit_fetch(jit, word, absent);
	}
}

/* Whether R0 may have bits that the word's value lacks. */
static bool nft_word_needs_mask(const struct nft_word *word)
{
	bool exact = word->source != NFT_SOURCE_LINK && word->len != 3;
	u32 loaded = exact ? nft_word_mask(word->len) : U32_MAX;

	return (word->swap ? swab32(loaded) : loaded) & ~word->mask;
}

/* Turn the loaded word in @reg into its value. */
static void nft_emit_value(struct nft_jit *jit, const struct nft_word *word, int reg)
{
	if (!word->swap)
		emit(jit, BPF_ENDIAN(BPF_TO_BE, reg, 32));
	if (nft_word_needs_mask(word))
		emit(jit, BPF_ALU32_IMM(BPF_AND, reg, word->mask));
}

/* Equality needs no change of byte order. Returns the jump to take if the test fails. */
static struct bpf_insn nft_emit_equal(struct nft_jit *jit, const struct nft_op *op)
{
	const struct nft_word *word = &op->range.word;
	u32 value = word->swap ? op->range.low : swab32(op->range.low);
	u32 mask = word->swap ? word->mask : swab32(word->mask);
	int reg = BPF_REG_0;

	if (nft_word_needs_mask(word)) {
		reg = BPF_REG_1;
		emit(jit, BPF_MOV32_REG(reg, BPF_REG_0), BPF_ALU32_IMM(BPF_AND, reg, mask));
	}

	return BPF_JMP32_IMM(op->invert ? BPF_JEQ : BPF_JNE, reg, value, 0);
}

static struct bpf_insn nft_emit_between(struct nft_jit *jit, const struct nft_op *op)
{
	emit(jit, BPF_MOV32_REG(BPF_REG_1, BPF_REG_0));
	nft_emit_value(jit, &op->range.word, BPF_REG_1);
	if (op->range.low)
		emit(jit, BPF_ALU32_IMM(BPF_SUB, BPF_REG_1, op->range.low));

	return BPF_JMP32_IMM(op->invert ? BPF_JLE : BPF_JGT, BPF_REG_1,
			     op->range.high - op->range.low, 0);
}

static bool nft_op_loads(const struct nft_jit *jit, u32 pc, const struct nft_word *word)
{
	const struct nft_op *op = &jit->program->ops.at[pc];

	return op->type == NFT_OP_RANGE && nft_word_same_load(&op->range.word, word);
}

void nft_emit_range(struct nft_jit *jit, const struct nft_op *op)
{
	const struct nft_word *word = &op->range.word;
	struct bpf_insn fails;

	nft_emit_load(jit, word, op->no);
	jit->labels.at[jit->pc].loaded = jit->out.len;

	fails = op->range.low == op->range.high ? nft_emit_equal(jit, op) :
						  nft_emit_between(jit, op);
	nft_emit_edge_if(jit, fails, op->no, nft_op_loads(jit, op->no, word));
	nft_emit_next(jit, op->yes);
}

static void nft_emit_key_leaf(struct nft_jit *jit, u32 value)
{
	const struct nft_op *op = &jit->program->ops.at[jit->pc];

	if (op->type == NFT_OP_BRANCH)
		nft_emit_edge(jit, value ? jit->pc + value : op->no, false);
	else
		nft_emit_edge(jit, !value == op->invert ? op->yes : op->no, false);
}

/* R0 holds the key's value. */
static void nft_emit_key_result(struct nft_jit *jit, const struct nft_op *op)
{
	nft_emit_edge_if(jit, BPF_JMP32_IMM(op->invert ? BPF_JNE : BPF_JEQ, BPF_REG_0, 0, 0),
			 op->no, false);

	if (op->type == NFT_OP_MEMBER) {
		nft_emit_next(jit, op->yes);
		return;
	}

	emit(jit, BPF_ALU32_IMM(BPF_ADD, BPF_REG_0, jit->pc));
	emit_goto(jit, jit->dispatch);
}

void nft_emit_key(struct nft_jit *jit, const struct nft_op *op)
{
	const struct nft_word *words = &jit->program->words.at[op->key.words];
	const struct nft_map *map = nft_program_map(jit->program, op->key.map);
	u32 i;

	for (i = 0; i < op->key.len; i++) {
		nft_emit_load(jit, &words[i], op->no);
		nft_emit_value(jit, &words[i], BPF_REG_0);
		if (op->key.len > 1)
			emit(jit, BPF_STX_MEM(BPF_W, BPF_REG_FP, BPF_REG_0,
					      RUN(key) + (int)(i * sizeof(u32))));
	}

	if (op->key.len > 1) {
		emit(jit,
		     BPF_LD_POINTER(BPF_REG_2, jit->program),
		     BPF_MOV32_IMM(BPF_REG_3, op->key.map));
		nft_emit_run_call(jit, nft_run_lookup);
	} else if (map->len > NFT_MAX_INLINE_SPANS) {
		emit(jit, BPF_LD_POINTER(BPF_REG_1, map), BPF_MOV32_REG(BPF_REG_2, BPF_REG_0));
		emit_call(jit, nft_run_find);
	} else {
		nft_emit_tree(jit, map->spans, map->len, nft_emit_key_leaf);
		return;
	}

	nft_emit_key_result(jit, op);
}
