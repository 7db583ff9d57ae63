// SPDX-License-Identifier: GPL-2.0
/* Turn a pipeline into straight-line eBPF with direct calls, for the BPF JIT.
 *
 * The code does what hookchain_call() does for one slot after another, but keeps
 * the packet in the state that BPF programs need from one of them to the next.
 * It knows only each kind's "go on" result. Any other leads to a stub that puts
 * the packet back as run.c expects it, and returns the slot and the result.
 *
 * No verifier sees this code. It reads and writes only the skb, the run and its
 * own stack, at offsets that the compiler supplies.
 */

#include <linux/slab.h>
#include <net/pkt_cls.h>

#include "core.h"

#define REG_SKB		BPF_REG_6
#define REG_RUN		BPF_REG_7

#define SKB(field)	offsetof(struct sk_buff, field)
#define RUN(field)	offsetof(struct hookchain_run, field)
#define CB(type, field)	(SKB(cb) + offsetof(struct type, field))

/* The stack holds the part of tc's cb that a program's data pointers overlay. */
#define SAVED_POINTERS	2
#define STACK_DEPTH	(SAVED_POINTERS * sizeof(u64))

/* Stubs follow their slots at most this many at a time, to be within a jump's reach. */
#define MAX_STUBS	256

#define UNKNOWN		(-1)

/* The state of the packet at some place in the code. */
struct hookchain_jit_state {
	s16 tag;
	s8 nf_skip_egress;
	bool mac;	/* data is at the MAC header */
	bool pointers;	/* the cb holds the data pointers */
	bool saved;	/* and the stack holds what was there */
	bool tc;	/* classification has begun */
};

enum hookchain_stub_type { STUB_BEFORE, STUB_RESULT, STUB_MATCH, STUB_CLS_BPF };

struct hookchain_jit_mark {
	unsigned int at;
	unsigned int index;
	enum hookchain_stub_type type;
	struct hookchain_jit_state state;
};

struct hookchain_jit {
	const struct hookchain_point *point;
	const struct hookchain_pipeline *pipeline;
	struct bpf_insn *insns;	/* NULL while measuring */
	unsigned int len;
	bool failed;
	bool after_tc;
	struct hookchain_jit_state state;
	unsigned int nr_stubs, nr_starts;
	struct hookchain_jit_mark stubs[MAX_STUBS];
	struct hookchain_jit_mark starts[HOOKCHAIN_MAX_RESUMABLE];
};

static const struct hookchain_jit_state hookchain_jit_plain = {
	.tag = UNKNOWN,
	.nf_skip_egress = UNKNOWN,
};

static void hookchain_jit_append(struct hookchain_jit *jit, const struct bpf_insn *insns,
				 unsigned int count)
{
	if (jit->insns)
		memcpy(jit->insns + jit->len, insns, count * sizeof(*insns));
	jit->len += count;
}

#define emit(jit, ...) ({ \
	const struct bpf_insn __insns[] = { __VA_ARGS__ }; \
	hookchain_jit_append(jit, __insns, ARRAY_SIZE(__insns)); \
})

#define BPF_LD_POINTER(reg, pointer)	BPF_LD_IMM64(reg, (unsigned long)(pointer))

/* Returns where the jump is, for land(). */
static unsigned int emit_jump(struct hookchain_jit *jit, struct bpf_insn jump)
{
	emit(jit, jump);

	return jit->len - 1;
}

static void land(struct hookchain_jit *jit, unsigned int jump)
{
	int distance = jit->len - jump - 1;

	if (!jit->insns)
		return;

	if (jit->insns[jump].code == (BPF_JMP32 | BPF_JA))
		jit->insns[jump].imm = distance;
	else
		jit->failed |= check_add_overflow(distance, 0, &jit->insns[jump].off);
}

static void emit_goto(struct hookchain_jit *jit, unsigned int target)
{
	emit(jit, BPF_JMP32_A(target - jit->len - 1));
}

static void emit_call(struct hookchain_jit *jit, const void *function)
{
	long offset = function - (void *)__bpf_call_base;

	jit->failed |= offset != (s32)offset;
	emit(jit, BPF_RAW_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, offset));
}

static void emit_call_prog(struct hookchain_jit *jit, const struct bpf_prog *prog)
{
	jit->failed |= !prog->jited;
	emit(jit, BPF_MOV64_REG(BPF_REG_1, REG_SKB));
	emit_call(jit, prog->bpf_func);
}

static struct hookchain_jit_mark hookchain_jit_mark(const struct hookchain_jit *jit,
						    unsigned int index,
						    enum hookchain_stub_type type)
{
	return (struct hookchain_jit_mark){ jit->len, index, type, jit->state };
}

static void emit_stop_if(struct hookchain_jit *jit, struct bpf_insn jump, unsigned int index,
			 enum hookchain_stub_type type)
{
	jit->stubs[jit->nr_stubs++] = hookchain_jit_mark(jit, index, type);
	emit(jit, jump);
}

static void emit_mac(struct hookchain_jit *jit, bool mac)
{
	if (jit->point->id != HOOKCHAIN_POINT_INGRESS || jit->state.mac == mac)
		return;

	jit->state.mac = mac;
	emit(jit,
	     BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, SKB(mac_len)),
	     BPF_LDX_MEM(BPF_DW, BPF_REG_2, REG_SKB, SKB(data)),
	     BPF_ALU64_REG(mac ? BPF_SUB : BPF_ADD, BPF_REG_2, BPF_REG_1),
	     BPF_STX_MEM(BPF_DW, REG_SKB, BPF_REG_2, SKB(data)),
	     BPF_LDX_MEM(BPF_W, BPF_REG_2, REG_SKB, SKB(len)),
	     BPF_ALU32_REG(mac ? BPF_ADD : BPF_SUB, BPF_REG_2, BPF_REG_1),
	     BPF_STX_MEM(BPF_W, REG_SKB, BPF_REG_2, SKB(len)));
}

static void emit_set_bits(struct hookchain_jit *jit, int offset, u8 mask, bool set)
{
	emit(jit,
	     BPF_LDX_MEM(BPF_B, BPF_REG_1, REG_SKB, offset),
	     BPF_ALU32_IMM(set ? BPF_OR : BPF_AND, BPF_REG_1, set ? mask : ~mask),
	     BPF_STX_MEM(BPF_B, REG_SKB, BPF_REG_1, offset));
}

static void emit_nf_skip_egress(struct hookchain_jit *jit, int value)
{
	/* A bit-field has no offsetof(). */
	static const struct sk_buff probe = { .nf_skip_egress = 1 };
	const u8 *byte = memchr_inv(&probe, 0, sizeof(probe));

	if (value == UNKNOWN || value == jit->state.nf_skip_egress)
		return;

	jit->state.nf_skip_egress = value;
	emit_set_bits(jit, byte - (const u8 *)&probe, *byte, value);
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

	for (i = 0; i < SAVED_POINTERS; i++) {
		cb = CB(bpf_skb_data_end, data_meta) + i * sizeof(u64);
		stack = i * sizeof(u64) - STACK_DEPTH;
		emit(jit,
		     BPF_LDX_MEM(BPF_DW, BPF_REG_1, save ? REG_SKB : BPF_REG_FP, save ? cb : stack),
		     BPF_STX_MEM(BPF_DW, save ? BPF_REG_FP : REG_SKB, BPF_REG_1, save ? stack : cb));
	}
	jit->state.saved = save;
}

static void emit_drop_pointers(struct hookchain_jit *jit)
{
	if (jit->state.saved)
		emit_copy_pointers(jit, false);
	jit->state.pointers = false;
}

/* Once is enough for a series of programs: helpers that move the data redo it. */
static void hookchain_jit_compute_pointers(struct sk_buff *skb)
{
	bpf_compute_data_pointers(skb);
}

static void emit_pointers(struct hookchain_jit *jit, bool save)
{
	if (save)
		emit_copy_pointers(jit, true);
	emit(jit, BPF_MOV64_REG(BPF_REG_1, REG_SKB));
	emit_call(jit, hookchain_jit_compute_pointers);
	jit->state.pointers = true;
}

static void emit_tc_begin(struct hookchain_jit *jit, unsigned int index)
{
	emit(jit,
	     BPF_MOV64_REG(BPF_REG_1, REG_SKB),
	     BPF_MOV64_REG(BPF_REG_2, REG_RUN),
	     BPF_LD_POINTER(BPF_REG_3, jit->pipeline->slots[index].tc.qdisc));
	emit_call(jit, PTR_IF(IS_ENABLED(CONFIG_NET_CLS_ACT), hookchain_tc_begin));
	emit_stop_if(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_0, 0, 0), index, STUB_BEFORE);
	jit->state.tc = true;
}

/* Bring the packet into the state that slot @index needs. */
static void emit_state(struct hookchain_jit *jit, unsigned int index,
		       const struct hookchain_jit_state *want)
{
	bool begin = want->tc && !jit->state.tc;

	if (!want->pointers || begin)
		emit_drop_pointers(jit);
	if (begin)
		emit_tc_begin(jit, index);

	emit_tag(jit, want->tag);
	emit_nf_skip_egress(jit, want->nf_skip_egress);
	emit_mac(jit, want->mac);
	if (want->pointers && !jit->state.pointers)
		emit_pointers(jit, want->saved);
}

static void emit_return(struct hookchain_jit *jit, unsigned int stop)
{
	emit_state(jit, 0, &hookchain_jit_plain);
	emit(jit, BPF_MOV32_IMM(BPF_REG_0, stop), BPF_EXIT_INSN());
}

/* cls_bpf passes these results on, and takes any other as "go on". */
static void emit_cls_bpf_stub(struct hookchain_jit *jit, unsigned int back)
{
	static const int actions[] = {
		TC_ACT_OK, TC_ACT_SHOT, TC_ACT_REDIRECT, TC_ACT_STOLEN, TC_ACT_TRAP,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(actions); i++)
		emit(jit, BPF_JMP32_IMM(BPF_JEQ, BPF_REG_0, actions[i], ARRAY_SIZE(actions) - i));
	emit_goto(jit, back);
	emit(jit,
	     BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, CB(qdisc_skb_cb, tc_classid)),
	     BPF_STX_MEM(BPF_W, REG_RUN, BPF_REG_1, RUN(tc_result.classid)));
}

static void emit_stub(struct hookchain_jit *jit, const struct hookchain_jit_mark *stub)
{
	bool ran = stub->type != STUB_BEFORE;

	land(jit, stub->at);
	jit->state = stub->state;

	if (stub->type == STUB_CLS_BPF)
		emit_cls_bpf_stub(jit, stub->at + 1);
	if (stub->type == STUB_MATCH)
		emit(jit, BPF_MOV32_IMM(BPF_REG_0, 1));
	if (ran)
		emit(jit, BPF_STX_MEM(BPF_W, REG_RUN, BPF_REG_0, RUN(result)));

	emit_return(jit, stub->index << HOOKCHAIN_STOP_SHIFT |
			 (ran ? HOOKCHAIN_STOP_RESULT : HOOKCHAIN_STOP_BEFORE));
}

static void emit_stubs(struct hookchain_jit *jit)
{
	const struct hookchain_jit_state state = jit->state;
	unsigned int i;

	for (i = 0; i < jit->nr_stubs; i++)
		emit_stub(jit, &jit->stubs[i]);
	jit->nr_stubs = 0;
	jit->state = state;
}

static void emit_stop_unless(struct hookchain_jit *jit, unsigned int index, int go_on,
			     enum hookchain_stub_type type)
{
	emit_stop_if(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_0, go_on, 0), index, type);
}

static void emit_cls_bpf(struct hookchain_jit *jit, unsigned int index, const struct bpf_prog *prog,
			 u16 classid)
{
	unsigned int untyped, stamped;

	emit(jit, BPF_ST_MEM(BPF_H, REG_SKB, CB(qdisc_skb_cb, tc_classid), classid));
	emit_call_prog(jit, prog);

	/* A packet with no timestamp is left with no timestamp type. */
	emit(jit,
	     BPF_LDX_MEM(BPF_B, BPF_REG_1, REG_SKB, SKB_BF_MONO_TC_OFFSET),
	     BPF_ALU32_IMM(BPF_AND, BPF_REG_1, SKB_TSTAMP_TYPE_MASK));
	untyped = emit_jump(jit, BPF_JMP32_IMM(BPF_JEQ, BPF_REG_1, 0, 0));
	emit(jit, BPF_LDX_MEM(BPF_DW, BPF_REG_1, REG_SKB, SKB(tstamp)));
	stamped = emit_jump(jit, BPF_JMP_IMM(BPF_JNE, BPF_REG_1, 0, 0));
	emit_set_bits(jit, SKB_BF_MONO_TC_OFFSET, SKB_TSTAMP_TYPE_MASK, false);
	land(jit, untyped);
	land(jit, stamped);

	emit_stop_unless(jit, index, TC_ACT_UNSPEC, STUB_CLS_BPF);
}

static void emit_classify(struct hookchain_jit *jit, unsigned int index, const void *function,
			  const void *argument)
{
	emit(jit,
	     BPF_MOV64_REG(BPF_REG_1, REG_SKB),
	     BPF_LD_POINTER(BPF_REG_2, argument),
	     BPF_MOV64_REG(BPF_REG_3, REG_RUN),
	     BPF_ALU64_IMM(BPF_ADD, BPF_REG_3, RUN(tc_result)));
	emit_call(jit, function);
	emit_stop_if(jit, BPF_JMP32_IMM(BPF_JSGE, BPF_REG_0, 0, 0), index, STUB_RESULT);
}

static const struct bpf_prog *hookchain_jit_direct_prog(const struct hookchain_jit *jit,
							unsigned int index, u32 *classid)
{
	if (!IS_ENABLED(CONFIG_NET_CLS_ACT) || jit->pipeline->slots[index].op != HOOKCHAIN_OP_TC)
		return NULL;

	return hookchain_tc_direct_prog(jit->pipeline->layout->rows[index].entry, classid);
}

static void emit_tc(struct hookchain_jit *jit, unsigned int index)
{
	const struct tcf_proto *tp = jit->pipeline->slots[index].tc.tp;
	bool any = tp->protocol == htons(ETH_P_ALL);
	const struct bpf_prog *prog;
	unsigned int other = 0;
	u32 classid;

	/* As skb_protocol() has it. An action may have changed it. */
	if (!any) {
		emit(jit,
		     BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, SKB(protocol)),
		     BPF_LDX_MEM(BPF_W, BPF_REG_2, REG_SKB, SKB(vlan_all)),
		     BPF_JMP32_IMM(BPF_JEQ, BPF_REG_2, 0, 1),
		     BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, SKB(vlan_proto)));
		other = emit_jump(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_1,
						     (__force u16)tp->protocol, 0));
	}

	prog = hookchain_jit_direct_prog(jit, index, &classid);
	if (prog)
		emit_cls_bpf(jit, index, prog, classid);
	else
		emit_classify(jit, index, tp->classify, tp);

	if (!any)
		land(jit, other);
}

static void emit_filter(struct hookchain_jit *jit, unsigned int index)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[index];
	const struct bpf_prog *prog = hookchain_filter_prog(slot->filter, jit->point->dev);

	if (!prog) {
		jit->failed = true;
		return;
	}

	emit(jit, BPF_MOV64_REG(BPF_REG_1, REG_SKB), BPF_LD_POINTER(BPF_REG_2, slot->filter));
	emit_call(jit, hookchain_filter_pick);
	emit(jit, BPF_LD_POINTER(BPF_REG_1, prog));
	emit_stop_if(jit, BPF_JMP_REG(BPF_JNE, BPF_REG_0, BPF_REG_1, 0), index, STUB_BEFORE);

	emit_call_prog(jit, prog);
	if (!slot->observer)
		emit_stop_unless(jit, index, 0, STUB_MATCH);
}

static void emit_slot(struct hookchain_jit *jit, unsigned int index)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[index];

	BUILD_BUG_ON(TCX_NEXT != TC_ACT_UNSPEC);

	switch (slot->op) {
	case HOOKCHAIN_OP_TCX:
	case HOOKCHAIN_OP_BPF:
		emit_call_prog(jit, slot->prog);
		if (!slot->observer)
			emit_stop_unless(jit, index, TCX_NEXT, STUB_RESULT);
		break;
	case HOOKCHAIN_OP_TC:
		emit_tc(jit, index);
		break;
	case HOOKCHAIN_OP_TC_SPAN:
		emit_classify(jit, index, PTR_IF(IS_ENABLED(CONFIG_NET_CLS_ACT), hookchain_tc_span),
			      slot->tc.span);
		break;
	case HOOKCHAIN_OP_NFT:
		emit(jit,
		     BPF_LD_POINTER(BPF_REG_1, slot->nft.priv),
		     BPF_MOV64_REG(BPF_REG_2, REG_SKB),
		     BPF_LD_POINTER(BPF_REG_3, &jit->pipeline->nf_state));
		emit_call(jit, slot->nft.hook);
		emit_stop_unless(jit, index, NF_ACCEPT, STUB_RESULT);
		break;
	case HOOKCHAIN_OP_FILTER:
		emit_filter(jit, index);
		break;
	case HOOKCHAIN_OP_MODULE:
		emit(jit,
		     BPF_LD_POINTER(BPF_REG_1, slot->module.priv),
		     BPF_MOV64_REG(BPF_REG_2, REG_SKB));
		emit_call(jit, slot->module.fn);
		emit_stop_unless(jit, index, HOOKCHAIN_VERDICT_CONT, STUB_RESULT);
		break;
	default:
		jit->failed = true;
	}
}

static struct hookchain_jit_state hookchain_jit_needs(struct hookchain_jit *jit, unsigned int index)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[index];
	struct hookchain_jit_state want = hookchain_jit_plain;
	const struct bpf_prog *prog;
	u32 classid;

	if (slot->op == HOOKCHAIN_OP_FILTER) {
		want.mac = true;
		want.pointers = jit->state.pointers;
		return want;
	}

	prog = slot->op == HOOKCHAIN_OP_TCX || slot->op == HOOKCHAIN_OP_BPF ?
	       slot->prog : hookchain_jit_direct_prog(jit, index, &classid);

	want.tc = hookchain_slot_is_tc(slot);
	jit->after_tc |= want.tc;
	want.tag = jit->pipeline->tagged ? slot->tag : UNKNOWN;
	want.nf_skip_egress = hookchain_slot_skips_nf_egress(slot);
	want.mac = prog;
	want.pointers = prog && (jit->state.pointers || !bpf_prog_was_classic(prog));
	want.saved = jit->after_tc;
	if (want.tc && !jit->state.tc && prog && bpf_prog_was_classic(prog))
		want.pointers = false;

	return want;
}

static void emit_step(struct hookchain_jit *jit, unsigned int index)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[index];
	struct hookchain_jit_state want;
	unsigned int over;

	/* A slot adds at most two stubs, and each start at most one. */
	if (jit->nr_stubs > MAX_STUBS - HOOKCHAIN_MAX_RESUMABLE - 2) {
		over = emit_jump(jit, BPF_JMP32_A(0));
		emit_stubs(jit);
		land(jit, over);
	}

	if (!slot->off) {
		want = hookchain_jit_needs(jit, index);
		emit_state(jit, index, &want);
	}

	if (index && slot->resumable) {
		/* A run that starts here may have skipped the tc slots before. */
		jit->state.tc &= !slot->off && hookchain_slot_is_tc(slot);
		jit->starts[jit->nr_starts++] = hookchain_jit_mark(jit, index, 0);
	}

	if (!slot->off)
		emit_slot(jit, index);
}

/* R1 holds the index of the slot to start at. */
static void emit_starts(struct hookchain_jit *jit)
{
	const struct hookchain_jit_mark *start;
	unsigned int i, other = 0;

	for (i = 0; i < jit->nr_starts; i++) {
		start = &jit->starts[i];
		if (i + 1 < jit->nr_starts)
			other = emit_jump(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_1, start->index, 0));

		jit->state = hookchain_jit_plain;
		emit_state(jit, start->index, &start->state);
		emit_goto(jit, start->at);

		if (i + 1 < jit->nr_starts)
			land(jit, other);
	}
}

static bool hookchain_jit_has_starts(const struct hookchain_pipeline *pipeline)
{
	unsigned int i;

	for (i = 1; i < pipeline->len; i++)
		if (pipeline->slots[i].resumable)
			return true;

	return false;
}

static void emit_pipeline(struct hookchain_jit *jit)
{
	const struct hookchain_pipeline *pipeline = jit->pipeline;
	bool has_starts = hookchain_jit_has_starts(pipeline);
	unsigned int i, elsewhere = 0;

	jit->len = 0;
	jit->nr_starts = 0;
	jit->after_tc = false;
	jit->state = hookchain_jit_plain;

	/* With nft there to be skipped, a packet that has the bit set does not start here. */
	if (jit->point->id == HOOKCHAIN_POINT_EGRESS && pipeline->path_skip[HOOKCHAIN_PATH_REDIRECT])
		jit->state.nf_skip_egress = 0;

	emit(jit, BPF_MOV64_REG(REG_SKB, BPF_REG_1), BPF_MOV64_REG(REG_RUN, BPF_REG_2));
	if (has_starts) {
		emit(jit,
		     BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_RUN, RUN(progress.start)),
		     BPF_JMP32_IMM(BPF_JEQ, BPF_REG_1, 0, 1));
		elsewhere = emit_jump(jit, BPF_JMP32_A(0));
	}

	for (i = 0; i < pipeline->len; i++)
		emit_step(jit, i);
	emit_return(jit, 0);

	if (has_starts) {
		land(jit, elsewhere);
		emit_starts(jit);
	}
	emit_stubs(jit);
}

static struct bpf_prog *hookchain_jit_generate(struct hookchain_jit *jit)
{
	struct bpf_prog *prog;
	int err = 0;

	emit_pipeline(jit);
	prog = jit->failed ? NULL : bpf_prog_alloc(bpf_prog_size(jit->len), 0);
	if (!prog)
		return NULL;

	jit->insns = prog->insnsi;
	emit_pipeline(jit);

	/* Without a type it would count as classic BPF. */
	prog->type = BPF_PROG_TYPE_SCHED_CLS;
	prog->len = jit->len;
	prog->aux->stack_depth = jit->after_tc ? STACK_DEPTH : 0;
	strscpy(prog->aux->name, "hookchain");

	if (!jit->failed)
		prog = bpf_prog_select_runtime(prog, &err);
	if (!err && prog->jited)
		return prog;

	bpf_prog_free(prog);

	return NULL;
}

/* On any failure the pipeline goes on running in the C loop. */
void hookchain_jit_compile(const struct hookchain_point *point)
{
	struct hookchain_pipeline *pipeline = point->pipeline;
	struct hookchain_jit *jit = kvzalloc(sizeof(*jit), GFP_KERNEL);
	struct bpf_prog *prog;

	lockdep_assert_held(&hookchain_mutex);

	if (!jit)
		return;

	jit->point = point;
	jit->pipeline = pipeline;
	prog = hookchain_jit_generate(jit);
	kvfree(jit);
	if (!prog)
		return;

	bpf_prog_kallsyms_add(prog);
	pipeline->layout->code = prog;
	/* Pairs with the call through the pointer that hookchain_code() read. */
	smp_store_release(&pipeline->code, prog->bpf_func);
}

static void hookchain_jit_free(struct rcu_head *rcu)
{
	bpf_prog_free(container_of(rcu, struct bpf_prog_aux, rcu)->prog);
}

void hookchain_jit_discard(struct hookchain_pipeline *pipeline)
{
	struct bpf_prog *prog = pipeline->layout->code;

	lockdep_assert_held(&hookchain_mutex);

	if (!prog)
		return;

	WRITE_ONCE(pipeline->code, NULL);
	pipeline->layout->code = NULL;
	call_rcu(&prog->aux->rcu, hookchain_jit_free);
}
