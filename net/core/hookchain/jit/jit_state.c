// SPDX-License-Identifier: GPL-2.0
/* Emit what takes a packet from the state that one slot leaves to the state that
 * the next needs. Between slots of one kind that is nothing.
 */

#include "jit.h"

#define SKB_POINTER(field)	(SKB(cb) + offsetof(struct bpf_skb_data_end, field))

#define REG_DATA		BPF_REG_2
#define REG_LEN			BPF_REG_3

static void emit_load_data(struct hookchain_jit *jit)
{
	emit(jit,
	     BPF_LDX_MEM(BPF_DW, REG_DATA, REG_SKB, SKB(data)),
	     BPF_LDX_MEM(BPF_W, REG_LEN, REG_SKB, SKB(len)));
}

/* Keeps REG_DATA and REG_LEN true. */
static void emit_mac(struct hookchain_jit *jit, bool mac)
{
	jit->state.mac = mac;
	emit(jit,
	     BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, SKB(mac_len)),
	     BPF_ALU64_REG(mac ? BPF_SUB : BPF_ADD, REG_DATA, BPF_REG_1),
	     BPF_STX_MEM(BPF_DW, REG_SKB, REG_DATA, SKB(data)),
	     BPF_ALU32_REG(mac ? BPF_ADD : BPF_SUB, REG_LEN, BPF_REG_1),
	     BPF_STX_MEM(BPF_W, REG_SKB, REG_LEN, SKB(len)));
}

void hookchain_emit_bits(struct hookchain_jit *jit, int offset, u8 mask, bool set)
{
	emit(jit,
	     BPF_LDX_MEM(BPF_B, BPF_REG_1, REG_SKB, offset),
	     BPF_ALU32_IMM(set ? BPF_OR : BPF_AND, BPF_REG_1, set ? mask : ~mask),
	     BPF_STX_MEM(BPF_B, REG_SKB, BPF_REG_1, offset));
}

static void emit_nf_skip_egress(struct hookchain_jit *jit, int value)
{
	struct hookchain_bit bit;

	if (value == UNKNOWN || value == jit->state.nf_skip_egress)
		return;

	jit->state.nf_skip_egress = value;
	bit = SKB_BIT(nf_skip_egress);
	hookchain_emit_bits(jit, bit.offset, bit.mask, value);
}

static void emit_tag(struct hookchain_jit *jit, int tag)
{
	if (tag == UNKNOWN || tag == jit->state.tag)
		return;

	jit->state.tag = tag;
	emit(jit, BPF_ST_MEM(BPF_B, REG_SKB, SKB(hookchain_tag), tag));
}

static void emit_copy_pointers(struct hookchain_jit *jit, bool save)
{
	int i, cb, stack;

	BUILD_BUG_ON(sizeof(struct bpf_skb_data_end) !=
		     offsetof(struct bpf_skb_data_end, data_meta) + STACK_DEPTH);

	for (i = 0; i < STACK_DEPTH / sizeof(u64); i++) {
		cb = SKB_POINTER(data_meta) + i * sizeof(u64);
		stack = i * sizeof(u64) - STACK_DEPTH;
		if (save)
			emit(jit,
			     BPF_LDX_MEM(BPF_DW, BPF_REG_1, REG_SKB, cb),
			     BPF_STX_MEM(BPF_DW, BPF_REG_FP, BPF_REG_1, stack));
		else
			emit(jit,
			     BPF_LDX_MEM(BPF_DW, BPF_REG_1, BPF_REG_FP, stack),
			     BPF_STX_MEM(BPF_DW, REG_SKB, BPF_REG_1, cb));
	}
	jit->state.saved = save;
	jit->out.stack_depth = STACK_DEPTH;
}

static void emit_drop_pointers(struct hookchain_jit *jit)
{
	if (jit->state.saved)
		emit_copy_pointers(jit, false);
	jit->state.pointers = false;
}

/* Once is enough for a series of programs: helpers that move the data redo it. */
static void emit_pointers(struct hookchain_jit *jit, bool save)
{
	BUILD_BUG_ON(!__same_type(sk_buff_data_t, u32));

	if (save)
		emit_copy_pointers(jit, true);

	emit(jit,
	     BPF_LDX_MEM(BPF_W, BPF_REG_1, REG_SKB, SKB(data_len)),
	     BPF_ALU32_REG(BPF_SUB, REG_LEN, BPF_REG_1),
	     BPF_ALU64_REG(BPF_ADD, REG_LEN, REG_DATA),
	     BPF_STX_MEM(BPF_DW, REG_SKB, REG_LEN, SKB_POINTER(data_end)),
	     BPF_LDX_MEM(BPF_DW, BPF_REG_1, REG_SKB, SKB(head)),
	     BPF_LDX_MEM(BPF_W, BPF_REG_4, REG_SKB, SKB(end)),
	     BPF_ALU64_REG(BPF_ADD, BPF_REG_1, BPF_REG_4),
	     BPF_LDX_MEM(BPF_B, BPF_REG_1, BPF_REG_1, offsetof(struct skb_shared_info, meta_len)),
	     BPF_ALU64_REG(BPF_SUB, REG_DATA, BPF_REG_1),
	     BPF_STX_MEM(BPF_DW, REG_SKB, REG_DATA, SKB_POINTER(data_meta)));
	jit->state.pointers = true;
}

static void emit_tc_begin(struct hookchain_jit *jit, unsigned int index)
{
	emit(jit,
	     BPF_MOV64_REG(BPF_REG_1, REG_SKB),
	     BPF_MOV64_REG(BPF_REG_2, REG_RUN),
	     BPF_LD_POINTER(BPF_REG_3, jit->pipeline->slots[index].tc.qdisc));
	emit_call(jit, TC_FUNCTION(hookchain_tc_begin));
	hookchain_emit_branch(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_0, 0, 0), index, STUB_BEFORE);
	jit->state.tc = true;
}

/* Bring the packet into the state that slot @index needs. */
void hookchain_emit_state(struct hookchain_jit *jit, unsigned int index,
			  struct hookchain_jit_state want)
{
	bool move = jit->ingress && want.mac != jit->state.mac;
	bool begin = want.tc && !jit->state.tc, point;

	if (!want.pointers || begin)
		emit_drop_pointers(jit);
	if (begin)
		emit_tc_begin(jit, index);

	emit_tag(jit, want.tag);
	emit_nf_skip_egress(jit, want.nf_skip_egress);

	point = want.pointers && !jit->state.pointers;
	if (move || point)
		emit_load_data(jit);
	if (move)
		emit_mac(jit, want.mac);
	if (point)
		emit_pointers(jit, want.saved);
}
