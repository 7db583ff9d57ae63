/* SPDX-License-Identifier: GPL-2.0 */
/* Emitting eBPF. It is done twice: once to measure and find the labels, and once to write. */
#ifndef _HOOKCHAIN_JIT_H
#define _HOOKCHAIN_JIT_H

#include "core.h"

#define REG_SKB		BPF_REG_6
#define REG_RUN		BPF_REG_7

#define SKB(field)	offsetof(struct sk_buff, field)
#define RUN(field)	offsetof(struct hookchain_run, field)
#define SKB_CLASSID	(SKB(cb) + offsetof(struct qdisc_skb_cb, tc_classid))

/* The stack holds the part of tc's cb that a program's data pointers overlay. */
#define STACK_DEPTH	(2 * sizeof(u64))

/* Stubs follow their slots at most this many at a time, to be within a jump's reach. */
#define MAX_STUBS	128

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

/* As run.c has it between slots. */
#define PLAIN_STATE ((struct hookchain_jit_state){ .tag = UNKNOWN, .nf_skip_egress = UNKNOWN })

enum hookchain_stub_type {
	STUB_BEFORE,	/* the slot has not run, and needs the C loop */
	STUB_BYPASSED,	/* it is not to run, because of the packet's flags */
	STUB_RESULT,	/* R0 holds its result */
	STUB_CLS_BPF,	/* R0 holds the result of a cls_bpf filter's program */
};

/* A jump off the straight line, to code that is yet to be written. */
struct hookchain_jit_stub {
	unsigned int jump;
	unsigned int index;
	enum hookchain_stub_type type;
	struct hookchain_jit_state state;
};

/* A slot at which a stretch can begin. */
struct hookchain_jit_start {
	unsigned int index;
	unsigned int label;	/* in the straight line */
	unsigned int ramp;	/* takes a packet in the plain state there */
	struct hookchain_jit_state state;
};

struct hookchain_jit {
	const struct hookchain_pipeline *pipeline;
	const struct net_device *dev;
	bool ingress;
	bool flagged;	/* packets may have bypass flags */
	struct bpf_insn *insns;	/* NULL while measuring */
	unsigned int len;
	bool failed;
	bool after_tc;
	struct hookchain_jit_state state;
	unsigned int nr_stubs, nr_starts;
	struct hookchain_jit_stub stubs[MAX_STUBS];
	struct hookchain_jit_start starts[HOOKCHAIN_MAX_RESUMABLE];
};

static inline void emit_insns(struct hookchain_jit *jit, const struct bpf_insn *insns,
			      unsigned int count)
{
	if (jit->insns)
		memcpy(jit->insns + jit->len, insns, count * sizeof(*insns));
	jit->len += count;
}

#define emit(jit, ...) ({ \
	const struct bpf_insn __insns[] = { __VA_ARGS__ }; \
	emit_insns(jit, __insns, ARRAY_SIZE(__insns)); \
})

#define BPF_LD_POINTER(reg, pointer)	BPF_LD_IMM64(reg, (__force unsigned long)(pointer))

/* Returns where the jump is, for land(). */
static inline unsigned int emit_jump(struct hookchain_jit *jit, struct bpf_insn jump)
{
	emit(jit, jump);

	return jit->len - 1;
}

static inline void land(struct hookchain_jit *jit, unsigned int jump)
{
	int distance = jit->len - jump - 1;

	if (!jit->insns)
		return;

	if (jit->insns[jump].code == (BPF_JMP32 | BPF_JA))
		jit->insns[jump].imm = distance;
	else
		jit->failed |= check_add_overflow(distance, 0, &jit->insns[jump].off);
}

static inline void emit_goto(struct hookchain_jit *jit, unsigned int label)
{
	emit(jit, BPF_JMP32_A(label - jit->len - 1));
}

static inline void emit_call(struct hookchain_jit *jit, const void *function)
{
	long offset = function - (void *)__bpf_call_base;

	jit->failed |= offset != (s32)offset;
	emit(jit, BPF_RAW_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, offset));
}

/* For what exists only with tc, and is reached only then. */
#define TC_FUNCTION(function)	PTR_IF(IS_ENABLED(CONFIG_NET_CLS_ACT), function)

/* jit_state.c */
void hookchain_emit_bits(struct hookchain_jit *jit, int offset, u8 mask, bool set);
void hookchain_emit_state(struct hookchain_jit *jit, unsigned int index,
			  struct hookchain_jit_state want);

/* jit_stub.c */
void hookchain_emit_branch(struct hookchain_jit *jit, struct bpf_insn jump, unsigned int index,
			   enum hookchain_stub_type type);
void hookchain_emit_end(struct hookchain_jit *jit);
void hookchain_emit_stubs(struct hookchain_jit *jit);

#endif /* _HOOKCHAIN_JIT_H */
