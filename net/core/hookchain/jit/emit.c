// SPDX-License-Identifier: GPL-2.0
/* Hand emitted eBPF to the JIT. */

#include <linux/export.h>
#include <net/hookchain_emit.h>

/* Blinding constants takes time that grows with the square of the length. */
#define HOOKCHAIN_MAX_BLINDED	8192

/**
 * hookchain_code_generate - make native code
 * @out: a zeroed emitter
 * @name: for kallsyms
 * @pass: emits the code; it is called twice, and must emit as much each time
 *
 * Return: a JITed program, to be freed with bpf_prog_free(), or NULL.
 */
struct bpf_prog *hookchain_code_generate(struct hookchain_emitter *out, const char *name,
					 void (*pass)(struct hookchain_emitter *out))
{
	gfp_t gfp = __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	struct bpf_prog *prog;
	int err = 0;

	pass(out);
	prog = out->failed ? NULL : bpf_prog_alloc(bpf_prog_size(out->len), gfp);
	if (!prog)
		return NULL;

	out->insns = prog->insnsi;
	out->len = 0;
	pass(out);

	/* Without a type it would count as classic BPF. */
	prog->type = BPF_PROG_TYPE_SCHED_CLS;
	prog->len = out->len;
	prog->aux->stack_depth = out->stack_depth;
	strscpy(prog->aux->name, name);

	/* The constants are not the caller's, so its capabilities excuse nothing. */
	prog->blinding_requested = prog->jit_requested && READ_ONCE(bpf_jit_harden);

	if (!out->failed && (!prog->blinding_requested || prog->len <= HOOKCHAIN_MAX_BLINDED))
		prog = bpf_prog_select_runtime(prog, &err);
	if (err || !prog->jited) {
		bpf_prog_free(prog);
		return NULL;
	}

	bpf_prog_kallsyms_add(prog);

	return prog;
}
EXPORT_SYMBOL_GPL(hookchain_code_generate);
