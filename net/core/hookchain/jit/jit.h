/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that generate a pipeline's code share. */
#ifndef _HOOKCHAIN_JIT_H
#define _HOOKCHAIN_JIT_H

#include <net/hookchain_emit.h>

#include "core.h"

#define REG_SKB		BPF_REG_6
#define REG_RUN		BPF_REG_7	/* only with tc: the JIT saves each register in use */

#define SKB(field)	offsetof(struct sk_buff, field)
#define RUN(field)	offsetof(struct hookchain_run, field)
#define SKB_CLASSID	(SKB(cb) + offsetof(struct qdisc_skb_cb, tc_classid))

struct hookchain_bit {
	int offset;
	u8 mask;
};

/* A bit-field has no offsetof(). */
#define SKB_BIT(field) ({ \
	static const struct sk_buff __probe = { .field = 1 }; \
	const u8 *__byte = memchr_inv(&__probe, 0, sizeof(__probe)); \
	(struct hookchain_bit){ __byte - (const u8 *)&__probe, *__byte }; \
})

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
	STUB_ACTION,	/* R0 holds the result of a matchall filter's action */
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
	struct hookchain_emitter out;
	const struct hookchain_pipeline *pipeline;
	const struct net_device *dev;
	bool ingress;
	bool flagged;	/* packets may have bypass flags */
	bool after_tc;
	struct hookchain_jit_state state;
	unsigned int nr_stubs, nr_starts;
	struct hookchain_jit_stub stubs[MAX_STUBS];
	struct hookchain_jit_start starts[HOOKCHAIN_MAX_RESUMABLE];
};

/* For what exists only with tc, and is reached only then. */
#define TC_FUNCTION(function)	PTR_IF(IS_ENABLED(CONFIG_NET_CLS_ACT), function)

/* jit_state.c */
void hookchain_emit_bits(struct hookchain_jit *jit, int offset, u8 mask, bool set);
void hookchain_emit_state(struct hookchain_jit *jit, unsigned int index,
			  struct hookchain_jit_state want);

/* jit_stub.c */
void hookchain_emit_branch(struct hookchain_jit *jit, struct bpf_insn jump, unsigned int index,
			   enum hookchain_stub_type type);
void hookchain_emit_count(struct hookchain_jit *jit, const void __percpu *counts, int counter);
void hookchain_emit_end(struct hookchain_jit *jit);
void hookchain_emit_stubs(struct hookchain_jit *jit);

/* jit_tc.c */
void hookchain_emit_tc(struct hookchain_jit *jit, unsigned int index);
void hookchain_emit_action_end(struct hookchain_jit *jit, unsigned int index);

static inline const struct hookchain_entry *hookchain_jit_entry(const struct hookchain_jit *jit,
								unsigned int index)
{
	return jit->pipeline->layout->rows[index].entry;
}

static inline void emit_call_prog(struct hookchain_jit *jit, const struct bpf_prog *prog)
{
	jit->out.failed |= !prog->jited;
	emit(jit, BPF_MOV64_REG(BPF_REG_1, REG_SKB));
	emit_call(jit, prog->bpf_func);
}

static inline void emit_stop_unless(struct hookchain_jit *jit, unsigned int index, int go_on,
				    enum hookchain_stub_type type)
{
	hookchain_emit_branch(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_0, go_on, 0), index, type);
}

#endif /* _HOOKCHAIN_JIT_H */
