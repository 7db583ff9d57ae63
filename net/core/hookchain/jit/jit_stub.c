// SPDX-License-Identifier: GPL-2.0
/* Emit the ways off the straight line. A stub carries out the commonest results
 * itself, which costs far less than handing the run to run.c, as it does with any other.
 */

#include <net/pkt_cls.h>

#include "jit.h"

/* Further along, the saving is lost in the cost of getting there. */
#define MAX_SHORTCUT_SLOTS	256

/* nf_tables frees the packet that it drops, and says so like this. */
#define NFT_DROPPED		(EPERM << NF_VERDICT_QBITS | NF_STOLEN)

#define COUNTER(field)		offsetof(struct hookchain_counts, field)

struct hookchain_shortcut {
	int result;
	enum hookchain_verdict verdict;
};

/* Each list ends with a cont. */
static const struct hookchain_shortcut *hookchain_shortcuts(enum hookchain_op op)
{
	static const struct hookchain_shortcut tc[] = {
		{ TC_ACT_SHOT, HOOKCHAIN_VERDICT_DROP },
		{ TC_ACT_OK, HOOKCHAIN_VERDICT_OK },
		{ TC_ACT_REDIRECT, HOOKCHAIN_VERDICT_TAKEN },
		{}
	}, nft[] = {
		{ NFT_DROPPED, HOOKCHAIN_VERDICT_DROP },
		{ NF_STOLEN, HOOKCHAIN_VERDICT_TAKEN },
		{}
	}, module[] = {
		{ HOOKCHAIN_VERDICT_DROP, HOOKCHAIN_VERDICT_DROP },
		{ HOOKCHAIN_VERDICT_OK, HOOKCHAIN_VERDICT_OK },
		{}
	};

	BUILD_BUG_ON(TCX_DROP != TC_ACT_SHOT || TCX_REDIRECT != TC_ACT_REDIRECT ||
		     TCX_PASS != TC_ACT_OK);

	if (op == HOOKCHAIN_OP_NFT)
		return nft;

	return op == HOOKCHAIN_OP_MODULE || op == HOOKCHAIN_OP_XDP ? module : tc;
}

/* Point R1 at this CPU's copy. BH is off, so nothing else uses it meanwhile. */
static void emit_this_cpu(struct hookchain_jit *jit, const void __percpu *variable)
{
	emit(jit, BPF_LD_POINTER(BPF_REG_1, variable), BPF_MOV64_PERCPU_REG(BPF_REG_1, BPF_REG_1));
}

/* Add one to the u64 at offset @counter. */
void hookchain_emit_count(struct hookchain_jit *jit, const void __percpu *counts, int counter)
{
	emit_this_cpu(jit, counts);
	emit(jit,
	     BPF_LDX_MEM(BPF_DW, BPF_REG_2, BPF_REG_1, counter),
	     BPF_ALU64_IMM(BPF_ADD, BPF_REG_2, 1),
	     BPF_STX_MEM(BPF_DW, BPF_REG_1, BPF_REG_2, counter));
}

static void emit_count_end(struct hookchain_jit *jit, const struct hookchain_slot *slot,
			   enum hookchain_verdict verdict)
{
	hookchain_emit_count(jit, slot->counts, COUNTER(ended) + verdict * sizeof(local64_t));
}

static void emit_return(struct hookchain_jit *jit, unsigned int value)
{
	hookchain_emit_state(jit, 0, PLAIN_STATE);
	emit(jit, BPF_MOV32_IMM(BPF_REG_0, value), BPF_EXIT_INSN());
}

void hookchain_emit_end(struct hookchain_jit *jit)
{
	emit_count_end(jit, &jit->pipeline->slots[jit->pipeline->len - 1], HOOKCHAIN_VERDICT_CONT);
	emit_return(jit, HOOKCHAIN_FATE_PASSED);
}

static void emit_drop(struct hookchain_jit *jit, const struct hookchain_slot *slot)
{
	hookchain_emit_state(jit, 0, PLAIN_STATE);

	if (hookchain_slot_is_tc(slot)) {
		emit(jit,
		     BPF_MOV64_REG(BPF_REG_1, REG_SKB),
		     BPF_LD_POINTER(BPF_REG_2, slot->tc.qdisc));
		emit_call(jit, hookchain_tc_drop);
	} else {
		emit(jit,
		     BPF_MOV32_IMM(BPF_REG_1, 0),
		     BPF_MOV64_REG(BPF_REG_2, REG_SKB),
		     BPF_MOV32_IMM(BPF_REG_3, hookchain_slot_drop_reason(slot, jit->ingress)));
		emit_call(jit, sk_skb_reason_drop);
		emit(jit, BPF_MOV32_IMM(BPF_REG_0, HOOKCHAIN_FATE_DROPPED));
	}
	emit(jit, BPF_EXIT_INSN());
}

static void emit_redirect(struct hookchain_jit *jit)
{
	struct hookchain_jit_state want = PLAIN_STATE;

	want.mac = true;
	hookchain_emit_state(jit, 0, want);
	emit(jit, BPF_MOV64_REG(BPF_REG_1, REG_SKB));
	emit_call(jit, jit->ingress ? hookchain_redirect_ingress : hookchain_redirect_egress);
	emit(jit, BPF_EXIT_INSN());
}

/* The ramps come later, and are known from the measuring pass. */
static unsigned int hookchain_jit_ramp(const struct hookchain_jit *jit, unsigned int index)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(jit->starts); i++)
		if (jit->starts[i].index == index)
			return jit->starts[i].ramp;

	return 0;
}

static void emit_ok(struct hookchain_jit *jit, const struct hookchain_jit_stub *stub)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[stub->index];
	unsigned int next = stub->index + slot->leap;

	if (slot->op == HOOKCHAIN_OP_TCX || stub->type == STUB_CLS_BPF)
		emit(jit, BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, SKB_CLASSID));
	else if (hookchain_slot_is_tc(slot))
		emit(jit, BPF_LDX_MEM(BPF_W, BPF_REG_1, REG_RUN, RUN(tc_result.classid)));
	if (!hookchain_slot_is_native(slot))
		emit(jit, BPF_STX_MEM(BPF_H, REG_SKB, BPF_REG_1, SKB(tc_index)));

	if (hookchain_slot_ok_bypass(slot))
		emit(jit,
		     BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, SKB(hookchain_bypass)),
		     BPF_ALU32_IMM(BPF_OR, BPF_REG_1, hookchain_slot_ok_bypass(slot)),
		     BPF_STX_MEM(BPF_H, REG_SKB, BPF_REG_1, SKB(hookchain_bypass)));

	hookchain_emit_count(jit, slot->counts, COUNTER(leapt));
	if (next == jit->pipeline->len) {
		emit_return(jit, HOOKCHAIN_FATE_PASSED);
	} else {
		hookchain_emit_state(jit, 0, PLAIN_STATE);
		emit_goto(jit, hookchain_jit_ramp(jit, next));
	}
}

static void emit_verdict(struct hookchain_jit *jit, const struct hookchain_jit_stub *stub,
			 enum hookchain_verdict verdict)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[stub->index];
	bool drop = verdict == HOOKCHAIN_VERDICT_DROP;

	if (verdict == HOOKCHAIN_VERDICT_OK) {
		emit_ok(jit, stub);
		return;
	}

	emit_count_end(jit, slot, verdict);
	if (slot->op == HOOKCHAIN_OP_NFT)
		emit_return(jit, drop ? HOOKCHAIN_FATE_NF_DROPPED : HOOKCHAIN_FATE_NF_TAKEN);
	else if (drop)
		emit_drop(jit, slot);
	else
		emit_redirect(jit);
}

static bool hookchain_has_shortcut(const struct hookchain_jit *jit, unsigned int index,
				   enum hookchain_verdict verdict)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[index];

	return index < MAX_SHORTCUT_SLOTS && !slot->observer &&
	       (verdict != HOOKCHAIN_VERDICT_OK || slot->leap) &&
	       (verdict != HOOKCHAIN_VERDICT_TAKEN || !slot->cannot_redirect);
}

static void emit_shortcuts(struct hookchain_jit *jit, const struct hookchain_jit_stub *stub)
{
	const struct hookchain_shortcut *shortcut;
	unsigned int other;

	for (shortcut = hookchain_shortcuts(jit->pipeline->slots[stub->index].op);
	     shortcut->verdict != HOOKCHAIN_VERDICT_CONT; shortcut++) {
		if (!hookchain_has_shortcut(jit, stub->index, shortcut->verdict))
			continue;

		other = emit_jump(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_0, shortcut->result, 0));
		emit_verdict(jit, stub, shortcut->verdict);
		land(jit, other);
		jit->state = stub->state;
	}
}

/* mirred's redirect. The state is plain, so nothing touches the skb, which is gone. */
static void emit_consumed(struct hookchain_jit *jit, unsigned int index)
{
	unsigned int other;

	if (!hookchain_has_shortcut(jit, index, HOOKCHAIN_VERDICT_TAKEN))
		return;

	other = emit_jump(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_0, TC_ACT_CONSUMED, 0));
	emit_count_end(jit, &jit->pipeline->slots[index], HOOKCHAIN_VERDICT_TAKEN);
	emit_return(jit, HOOKCHAIN_FATE_TAKEN);
	land(jit, other);
}

/* cls_bpf passes these results on, and takes any other as "go on". */
static void emit_cls_bpf_result(struct hookchain_jit *jit, const struct hookchain_jit_stub *stub)
{
	static const int actions[] = {
		TC_ACT_OK, TC_ACT_SHOT, TC_ACT_REDIRECT, TC_ACT_STOLEN, TC_ACT_TRAP,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(actions); i++)
		emit(jit, BPF_JMP32_IMM(BPF_JEQ, BPF_REG_0, actions[i], ARRAY_SIZE(actions) - i));
	emit_goto(jit, stub->jump + 1);
	emit(jit,
	     BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, SKB_CLASSID),
	     BPF_STX_MEM(BPF_W, REG_RUN, BPF_REG_1, RUN(tc_result.classid)));
}

static void emit_stub(struct hookchain_jit *jit, const struct hookchain_jit_stub *stub)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[stub->index];
	unsigned int stop = stub->index << HOOKCHAIN_STOP_SHIFT;
	bool is_filter = slot->op == HOOKCHAIN_OP_FILTER;

	land(jit, stub->jump);
	jit->state = stub->state;

	if (stub->type == STUB_BEFORE || stub->type == STUB_BYPASSED) {
		emit_return(jit, stop | (stub->type == STUB_BEFORE ? HOOKCHAIN_STOP_BEFORE :
								     HOOKCHAIN_STOP_BYPASSED));
		return;
	}

	if (is_filter && hookchain_has_shortcut(jit, stub->index, slot->filter->verdict)) {
		emit_verdict(jit, stub, slot->filter->verdict);
		return;
	}

	/* Of a filter's match, run.c expects 1. */
	if (is_filter)
		emit(jit, BPF_MOV32_IMM(BPF_REG_0, 1));
	else
		emit_shortcuts(jit, stub);

	if (stub->type == STUB_CLS_BPF)
		emit_cls_bpf_result(jit, stub);
	else if (hookchain_slot_is_tc(slot))
		emit_consumed(jit, stub->index);
	if (IS_ENABLED(CONFIG_NET_CLS_ACT) && stub->type == STUB_ACTION)
		hookchain_emit_action_end(jit, stub->index);

	emit_this_cpu(jit, &hookchain_result);
	emit(jit, BPF_STX_MEM(BPF_W, BPF_REG_1, BPF_REG_0, 0));
	emit_return(jit, stop | HOOKCHAIN_STOP_RESULT);
}

/* Emit a jump to a stub for slot @index. */
void hookchain_emit_branch(struct hookchain_jit *jit, struct bpf_insn jump, unsigned int index,
			   enum hookchain_stub_type type)
{
	jit->stubs[jit->nr_stubs++] = (struct hookchain_jit_stub){
		.jump = emit_jump(jit, jump),
		.index = index,
		.type = type,
		.state = jit->state,
	};
}

void hookchain_emit_stubs(struct hookchain_jit *jit)
{
	const struct hookchain_jit_state state = jit->state;
	unsigned int i;

	for (i = 0; i < jit->nr_stubs; i++)
		emit_stub(jit, &jit->stubs[i]);
	jit->nr_stubs = 0;
	jit->state = state;
}
