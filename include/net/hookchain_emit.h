/* SPDX-License-Identifier: GPL-2.0 */
/* Emitting eBPF for the JIT, with no verifier. It is done twice: once to measure
 * and find the labels, and once to write.
 */
#ifndef _NET_HOOKCHAIN_EMIT_H
#define _NET_HOOKCHAIN_EMIT_H

#include <linux/filter.h>

struct hookchain_emitter {
	struct bpf_insn *insns;	/* NULL while measuring */
	unsigned int len;
	unsigned int stack_depth;
	bool failed;
};

struct bpf_prog *hookchain_code_generate(struct hookchain_emitter *out, const char *name,
					 void (*pass)(struct hookchain_emitter *out));

static inline unsigned int hookchain_emit(struct hookchain_emitter *out,
					  const struct bpf_insn *insns, unsigned int count)
{
	if (out->insns)
		memcpy(out->insns + out->len, insns, count * sizeof(*insns));
	out->len += count;

	return out->len - count;
}

/* Point the jump at @jump to @label. */
static inline void hookchain_emit_aim(struct hookchain_emitter *out, unsigned int jump,
				      unsigned int label)
{
	int distance = label - jump - 1;

	if (!out->insns)
		return;

	if (out->insns[jump].code == (BPF_JMP32 | BPF_JA))
		out->insns[jump].imm = distance;
	else
		out->failed |= check_add_overflow(distance, 0, &out->insns[jump].off);
}

static inline void hookchain_emit_call(struct hookchain_emitter *out, const void *function)
{
	long offset = function - (void *)__bpf_call_base;

	out->failed |= offset != (s32)offset;
	hookchain_emit(out, &BPF_RAW_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, offset), 1);
}

/* These take any struct whose member "out" is the emitter. */
#define emit(jit, ...) ({ \
	const struct bpf_insn __insns[] = { __VA_ARGS__ }; \
	hookchain_emit(&(jit)->out, __insns, ARRAY_SIZE(__insns)); \
})

/* Returns where the jump is, for land(). */
#define emit_jump(jit, jump)		emit(jit, jump)
#define emit_jump_to(jit, jump, label)	hookchain_emit_aim(&(jit)->out, emit(jit, jump), label)
#define emit_goto(jit, label)		emit_jump_to(jit, BPF_JMP32_A(0), label)
#define emit_call(jit, function)	hookchain_emit_call(&(jit)->out, function)
#define land(jit, jump)			hookchain_emit_aim(&(jit)->out, jump, (jit)->out.len)

#define BPF_LD_POINTER(reg, pointer)	BPF_LD_IMM64(reg, (__force unsigned long)(pointer))

#endif /* _NET_HOOKCHAIN_EMIT_H */
