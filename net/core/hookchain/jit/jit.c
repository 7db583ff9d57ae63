// SPDX-License-Identifier: GPL-2.0
/* Turn a pipeline into straight-line eBPF with direct calls, for the BPF JIT.
 *
 * The code does what hookchain_call() does for one slot after another, but keeps
 * the packet in the state that BPF programs need from one of them to the next.
 * The straight line knows only each kind's "go on" result. Any other leads to a
 * stub (jit_stub.c).
 *
 * No verifier sees this code. It reads and writes only the skb, the run, the
 * counters and its own stack, at offsets that the compiler supplies.
 */

#include <linux/slab.h>
#include <net/pkt_cls.h>

#include "jit.h"

static void emit_filter(struct hookchain_jit *jit, unsigned int index)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[index];
	const struct bpf_prog *prog = hookchain_filter_prog(slot->filter, jit->dev);

	if (!prog) {
		jit->out.failed = true;
		return;
	}

	emit(jit, BPF_MOV64_REG(BPF_REG_1, REG_SKB), BPF_LD_POINTER(BPF_REG_2, slot->filter));
	emit_call(jit, hookchain_filter_pick);
	emit(jit, BPF_LD_POINTER(BPF_REG_1, prog));
	hookchain_emit_branch(jit, BPF_JMP_REG(BPF_JNE, BPF_REG_0, BPF_REG_1, 0), index,
			      STUB_BEFORE);

	emit_call_prog(jit, prog);
	if (!slot->observer)
		emit_stop_unless(jit, index, 0, STUB_RESULT);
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
	case HOOKCHAIN_OP_TC_SPAN:
		if (IS_ENABLED(CONFIG_NET_CLS_ACT))
			hookchain_emit_tc(jit, index);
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
	case HOOKCHAIN_OP_XDP:
		emit(jit,
		     BPF_MOV64_REG(BPF_REG_1, REG_SKB),
		     BPF_LD_POINTER(BPF_REG_2, jit->pipeline),
		     BPF_LD_POINTER(BPF_REG_3, slot));
		emit_call(jit, hookchain_xdp_call);
		emit_stop_unless(jit, index, HOOKCHAIN_VERDICT_CONT, STUB_RESULT);
		break;
	case HOOKCHAIN_OP_MODULE:
		emit(jit,
		     BPF_LD_POINTER(BPF_REG_1, slot->module.priv),
		     BPF_MOV64_REG(BPF_REG_2, REG_SKB));
		emit_call(jit, slot->module.fn);
		emit_stop_unless(jit, index, HOOKCHAIN_VERDICT_CONT, STUB_RESULT);
		break;
	default:
		jit->out.failed = true;
	}
}

static struct hookchain_jit_state hookchain_jit_needs(struct hookchain_jit *jit, unsigned int index)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[index];
	struct hookchain_jit_state want = PLAIN_STATE;
	const struct bpf_prog *prog = NULL;
	u32 classid;

	want.tag = jit->pipeline->tagged ? slot->tag : UNKNOWN;
	if (slot->op == HOOKCHAIN_OP_FILTER) {
		want.mac = true;
		want.pointers = jit->state.pointers;
		return want;
	}

	if (slot->op == HOOKCHAIN_OP_TCX || slot->op == HOOKCHAIN_OP_BPF)
		prog = slot->prog;
	else if (IS_ENABLED(CONFIG_NET_CLS_ACT) && slot->op == HOOKCHAIN_OP_TC)
		prog = hookchain_tc_direct_prog(hookchain_jit_entry(jit, index), &classid);

	want.tc = hookchain_slot_is_tc(slot);
	jit->after_tc |= want.tc;
	want.nf_skip_egress = hookchain_slot_skips_nf_egress(slot);
	want.mac = prog;
	want.pointers = prog && !bpf_prog_was_classic(prog);
	want.saved = jit->after_tc;

	return want;
}

/* Leave the straight line if slot @index is not simply to be called. */
static void emit_checks(struct hookchain_jit *jit, unsigned int index)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[index];

	if (jit->flagged && slot->bypassed_by) {
		emit(jit, BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, SKB(hookchain_bypass)));
		hookchain_emit_branch(jit, BPF_JMP32_IMM(BPF_JSET, BPF_REG_1, slot->bypassed_by, 0),
				      index, STUB_BYPASSED);
	}

	if (slot->off)
		return;

	if (slot->bypass.mask) {
		hookchain_emit_branch(jit, BPF_JMP_A(0), index, STUB_BEFORE);
	} else if (slot->wary) {
		emit(jit, BPF_MOV64_REG(BPF_REG_1, REG_SKB));
		emit_call(jit, hookchain_skb_is_plain);
		emit(jit, BPF_ALU32_IMM(BPF_AND, BPF_REG_0, 1));
		hookchain_emit_branch(jit, BPF_JMP32_IMM(BPF_JEQ, BPF_REG_0, 0, 0), index,
				      STUB_BEFORE);
	}
}

static void emit_step(struct hookchain_jit *jit, unsigned int index)
{
	const struct hookchain_slot *slot = &jit->pipeline->slots[index];
	struct hookchain_jit_start *start;
	unsigned int over;

	/* A slot adds at most five stubs, and each ramp at most three. */
	if (jit->nr_stubs > MAX_STUBS - 3 * HOOKCHAIN_MAX_RESUMABLE - 5) {
		over = emit_jump(jit, BPF_JMP32_A(0));
		hookchain_emit_stubs(jit);
		land(jit, over);
	}

	emit_checks(jit, index);
	if (!slot->off)
		hookchain_emit_state(jit, index, hookchain_jit_needs(jit, index));

	if (index && slot->resumable) {
		/* A run that starts here may have skipped the tc slots before. */
		jit->state.tc &= !slot->off && hookchain_slot_is_tc(slot);
		start = &jit->starts[jit->nr_starts++];
		start->index = index;
		start->label = jit->out.len;
		start->state = jit->state;
	}

	if (!slot->off)
		emit_slot(jit, index);
}

/* R1 holds the index of the slot to start at. */
static void emit_ramps(struct hookchain_jit *jit)
{
	struct hookchain_jit_start *start;
	unsigned int i, other = 0;

	for (i = 0; i < jit->nr_starts; i++) {
		start = &jit->starts[i];
		if (i + 1 < jit->nr_starts)
			other = emit_jump(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_1, start->index, 0));

		start->ramp = jit->out.len;
		jit->state = PLAIN_STATE;
		emit_checks(jit, start->index);
		hookchain_emit_state(jit, start->index, start->state);
		emit_goto(jit, start->label);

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

static void emit_pipeline(struct hookchain_emitter *out)
{
	struct hookchain_jit *jit = container_of(out, struct hookchain_jit, out);
	const struct hookchain_pipeline *pipeline = jit->pipeline;
	bool has_starts = hookchain_jit_has_starts(pipeline);
	unsigned int i, elsewhere = 0;

	jit->nr_starts = 0;
	jit->after_tc = false;
	jit->state = PLAIN_STATE;
	jit->state.nf_skip_egress = 1;	/* by hookchain_code_call() */

	emit(jit, BPF_MOV64_REG(REG_SKB, BPF_REG_1));
	if (pipeline->has_tc)
		emit(jit, BPF_MOV64_REG(REG_RUN, BPF_REG_2));
	if (has_starts) {
		emit(jit,
		     BPF_LDX_MEM(BPF_H, BPF_REG_1, BPF_REG_2, RUN(progress.start)),
		     BPF_JMP32_IMM(BPF_JEQ, BPF_REG_1, 0, 1));
		elsewhere = emit_jump(jit, BPF_JMP32_A(0));
	}

	for (i = 0; i < pipeline->len; i++)
		emit_step(jit, i);
	hookchain_emit_end(jit);

	if (has_starts) {
		land(jit, elsewhere);
		emit_ramps(jit);
	}
	hookchain_emit_stubs(jit);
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

	jit->dev = point->dev;
	jit->ingress = hookchain_point_receives(point->id);
	jit->flagged = static_key_enabled(&hookchain_bypass_key);
	jit->pipeline = pipeline;
	prog = hookchain_code_generate(&jit->out, "hookchain", emit_pipeline);
	kvfree(jit);
	if (!prog)
		return;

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
