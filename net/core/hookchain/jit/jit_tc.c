// SPDX-License-Identifier: GPL-2.0
/* Emit a tc slot. Where a filter's rules allow, the code goes round its classifier:
 * straight to the program of cls_bpf or the action of matchall, or past u32 and flower.
 */

#include "jit.h"
#include "kinds/tc.h"

static void emit_cls_bpf(struct hookchain_jit *jit, unsigned int index, const struct bpf_prog *prog,
			 u16 classid)
{
	unsigned int untyped, stamped;

	emit(jit, BPF_ST_MEM(BPF_H, REG_SKB, SKB_CLASSID, classid));
	emit_call_prog(jit, prog);

	/* A packet with no timestamp is left with no timestamp type. */
	emit(jit,
	     BPF_LDX_MEM(BPF_B, BPF_REG_1, REG_SKB, SKB_BF_MONO_TC_OFFSET),
	     BPF_ALU32_IMM(BPF_AND, BPF_REG_1, SKB_TSTAMP_TYPE_MASK));
	untyped = emit_jump(jit, BPF_JMP32_IMM(BPF_JEQ, BPF_REG_1, 0, 0));
	emit(jit, BPF_LDX_MEM(BPF_DW, BPF_REG_1, REG_SKB, SKB(tstamp)));
	stamped = emit_jump(jit, BPF_JMP_IMM(BPF_JNE, BPF_REG_1, 0, 0));
	hookchain_emit_bits(jit, SKB_BF_MONO_TC_OFFSET, SKB_TSTAMP_TYPE_MASK, false);
	land(jit, untyped);
	land(jit, stamped);

	emit_stop_unless(jit, index, TC_ACT_UNSPEC, STUB_CLS_BPF);
}

/* Classifiers and actions are called alike. */
static void emit_tc_call(struct hookchain_jit *jit, unsigned int index, const void *function,
			 const void *argument, enum hookchain_stub_type type)
{
	emit(jit,
	     BPF_MOV64_REG(BPF_REG_1, REG_SKB),
	     BPF_LD_POINTER(BPF_REG_2, argument),
	     BPF_MOV64_REG(BPF_REG_3, REG_RUN),
	     BPF_ALU64_IMM(BPF_ADD, BPF_REG_3, RUN(tc_result)));
	emit_call(jit, function);
	hookchain_emit_branch(jit, BPF_JMP32_IMM(BPF_JSGE, BPF_REG_0, 0, 0), index, type);
}

/* As hookchain_tc_act() does. */
static void emit_action(struct hookchain_jit *jit, unsigned int index,
			const struct hookchain_tc_action *only)
{
	const struct hookchain_bit skip = SKB_BIT(tc_skip_classify);

	emit(jit, BPF_LDX_MEM(BPF_B, BPF_REG_1, REG_SKB, skip.offset));
	hookchain_emit_branch(jit, BPF_JMP32_IMM(BPF_JSET, BPF_REG_1, skip.mask, 0), index,
			      STUB_BEFORE);

	hookchain_emit_count(jit, only->counts, offsetof(struct tc_matchall_pcnt, rhit));
	emit(jit, BPF_ST_MEM(BPF_W, REG_RUN, RUN(tc_result.classid), only->classid));
	emit_tc_call(jit, index, only->action->ops->act, only->action, STUB_ACTION);
}

/* R0 holds the result of the action of slot @index. Make it that of its filter. */
void hookchain_emit_action_end(struct hookchain_jit *jit, unsigned int index)
{
	emit(jit,
	     BPF_MOV64_REG(BPF_REG_1, REG_SKB),
	     BPF_LD_POINTER(BPF_REG_2, &hookchain_jit_entry(jit, index)->tc.first->only),
	     BPF_MOV64_REG(BPF_REG_3, REG_RUN),
	     BPF_ALU64_IMM(BPF_ADD, BPF_REG_3, RUN(tc_result)),
	     BPF_MOV32_REG(BPF_REG_4, BPF_REG_0));
	emit_call(jit, hookchain_tc_action_end);
}

static void emit_screened(struct hookchain_jit *jit, unsigned int index,
			  const struct hookchain_tc_filter *filter)
{
	unsigned int refused;

	emit(jit, BPF_MOV64_REG(BPF_REG_1, REG_SKB), BPF_LD_POINTER(BPF_REG_2, &filter->screen));
	emit_call(jit, filter->screen.type == HOOKCHAIN_TC_SCREEN_U32 ?
		  hookchain_tc_u32_admits : hookchain_tc_flower_admits);
	refused = emit_jump(jit, BPF_JMP32_IMM(BPF_JEQ, BPF_REG_0, 0, 0));
	emit_tc_call(jit, index, filter->tp->classify, filter->tp, STUB_RESULT);
	land(jit, refused);
}

static void emit_single(struct hookchain_jit *jit, unsigned int index)
{
	const struct hookchain_entry *entry = hookchain_jit_entry(jit, index);
	const struct hookchain_tc_filter *filter = entry->tc.first;
	const struct bpf_prog *prog;
	u32 classid;

	prog = hookchain_tc_direct_prog(entry, &classid);
	if (prog)
		emit_cls_bpf(jit, index, prog, classid);
	else if (filter->only.action)
		emit_action(jit, index, &filter->only);
	else if (filter->screen.type)
		emit_screened(jit, index, filter);
	else
		emit_tc_call(jit, index, filter->tp->classify, filter->tp, STUB_RESULT);
}

void hookchain_emit_tc(struct hookchain_jit *jit, unsigned int index)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[index];
	unsigned int other;

	if (slot->op == HOOKCHAIN_OP_TC_SPAN) {
		emit_tc_call(jit, index, hookchain_tc_span, slot->tc.span, STUB_RESULT);
		return;
	}

	if (slot->tc.tp->protocol == htons(ETH_P_ALL)) {
		emit_single(jit, index);
		return;
	}

	/* As skb_protocol() has it. An action may have changed it. */
	emit(jit,
	     BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, SKB(protocol)),
	     BPF_LDX_MEM(BPF_W, BPF_REG_2, REG_SKB, SKB(vlan_all)),
	     BPF_JMP32_IMM(BPF_JEQ, BPF_REG_2, 0, 1),
	     BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, SKB(vlan_proto)));
	other = emit_jump(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_1,
					     (__force u16)slot->tc.tp->protocol, 0));
	emit_single(jit, index);
	land(jit, other);
}
