// SPDX-License-Identifier: GPL-2.0
/* Turn a program into eBPF with direct calls, for the BPF JIT.
 *
 * The code does for each op what nft_run_from() does. It has only the fast paths: for
 * a load that is not linear, or an op that has no code, it hands the run over to that.
 *
 * No verifier sees it. It reads the packet only after checking the length.
 */

#include <linux/ip.h>

#include "native.h"

/* These keep the JIT's time and memory small, and a dispatch within a jump's reach. */
#define NFT_MAX_NATIVE_OPS	16000

/* A conditional jump surely reaches this many ops. */
#define NFT_NEAR_OPS		64

/* Call @function with the run as its first argument. */
void nft_emit_run_call(struct nft_jit *jit, const void *function)
{
	emit(jit,
	     BPF_MOV64_REG(BPF_REG_1, BPF_REG_FP),
	     BPF_ALU64_IMM(BPF_ADD, BPF_REG_1, RUN(pkt)));
	emit_call(jit, function);
}

/* Jump over what follows unless @jump would be taken. Returns it, for land(). */
static u32 nft_emit_unless(struct nft_jit *jit, struct bpf_insn jump)
{
	static const u8 opposite[] = {
		[BPF_JEQ >> 4] = BPF_JNE, [BPF_JNE >> 4] = BPF_JEQ,
		[BPF_JGT >> 4] = BPF_JLE, [BPF_JLE >> 4] = BPF_JGT,
		[BPF_JLT >> 4] = BPF_JGE, [BPF_JGE >> 4] = BPF_JLT,
		[BPF_JSLT >> 4] = BPF_JSGE,
	};

	jump.code ^= BPF_OP(jump.code) ^ opposite[BPF_OP(jump.code) >> 4];

	return emit_jump(jit, jump);
}

static void nft_emit_hand_over(struct nft_jit *jit, u32 pc)
{
	emit(jit, BPF_MOV32_IMM(BPF_REG_0, pc));
	emit_goto(jit, jit->hand_over);
}

void nft_emit_hand_over_if(struct nft_jit *jit, struct bpf_insn jump, u32 pc)
{
	u32 over = nft_emit_unless(jit, jump);

	nft_emit_hand_over(jit, pc);
	land(jit, over);
}

static u32 nft_label(const struct nft_jit *jit, u32 to, bool loaded)
{
	return loaded ? jit->labels.at[to].loaded : jit->labels.at[to].start;
}

/* Go to op @to; with @loaded, R0 holds what that would load. */
void nft_emit_edge(struct nft_jit *jit, u32 to, bool loaded)
{
	if (jit->labels.at[to].native)
		emit_goto(jit, nft_label(jit, to, loaded));
	else
		nft_emit_hand_over(jit, to);
}

void nft_emit_edge_if(struct nft_jit *jit, struct bpf_insn jump, u32 to, bool loaded)
{
	u32 over;

	if (jit->labels.at[to].native && to > jit->pc && to - jit->pc <= NFT_NEAR_OPS) {
		emit_jump_to(jit, jump, nft_label(jit, to, loaded));
		return;
	}

	over = nft_emit_unless(jit, jump);
	nft_emit_edge(jit, to, loaded);
	land(jit, over);
}

/* The last edge of an op. */
void nft_emit_next(struct nft_jit *jit, u32 to)
{
	if (to != jit->pc + 1 || !jit->labels.at[to].native)
		nft_emit_edge(jit, to, false);
}

/* A binary search for R0. */
void nft_emit_tree(struct nft_jit *jit, const struct nft_span *spans, u32 len, nft_leaf_fn *leaf)
{
	u32 half = len / 2, upper;

	if (len == 1) {
		leaf(jit, spans->value);
		return;
	}

	upper = emit_jump(jit, BPF_JMP32_IMM(BPF_JGE, BPF_REG_0, spans[half].start, 0));
	nft_emit_tree(jit, spans, half, leaf);
	land(jit, upper);
	nft_emit_tree(jit, spans + half, len - half, leaf);
}

/* If the header is too short, the run goes on at @pc without native code. */
static void nft_emit_locate(struct nft_jit *jit, u32 pc)
{
	int len = jit->network_end > NFT_SURE_NETWORK_LEN ? REG_NETWORK_LEN : BPF_REG_2;

	BUILD_BUG_ON(!__same_type(sk_buff_data_t, u32));

	if (!jit->network_end)
		return;

	emit(jit,
	     BPF_LDX_MEM(BPF_DW, REG_NETWORK, REG_SKB, SKB(head)),
	     BPF_LDX_MEM(BPF_H, BPF_REG_1, REG_SKB, SKB(network_header)),
	     BPF_LDX_MEM(BPF_W, len, REG_SKB, SKB(tail)),
	     BPF_ALU64_REG(BPF_ADD, REG_NETWORK, BPF_REG_1),
	     BPF_ALU32_REG(BPF_SUB, len, BPF_REG_1));
	nft_emit_hand_over_if(jit, BPF_JMP32_IMM(BPF_JSLT, len, NFT_SURE_NETWORK_LEN, 0), pc);
}

static void nft_emit_parse(struct nft_jit *jit)
{
	u32 parsed;

	emit(jit, BPF_LDX_MEM(BPF_B, BPF_REG_1, BPF_REG_FP, RUN(parsed)));
	parsed = emit_jump(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_1, 0, 0));
	nft_emit_run_call(jit, nft_run_parse);
	land(jit, parsed);
}

/* BH is off in a pipeline, so nothing else on this CPU counts meanwhile. */
static void nft_emit_counter(struct nft_jit *jit, const struct nft_counter_percpu_priv *priv)
{
	emit(jit,
	     BPF_LD_POINTER(BPF_REG_1, priv->counter),
	     BPF_MOV64_PERCPU_REG(BPF_REG_1, BPF_REG_1),
	     BPF_LDX_MEM(BPF_W, BPF_REG_2, REG_SKB, SKB(len)),
	     BPF_LDX_MEM(BPF_DW, BPF_REG_3, BPF_REG_1, offsetof(struct nft_counter, bytes)),
	     BPF_ALU64_REG(BPF_ADD, BPF_REG_3, BPF_REG_2),
	     BPF_STX_MEM(BPF_DW, BPF_REG_1, BPF_REG_3, offsetof(struct nft_counter, bytes)),
	     BPF_LDX_MEM(BPF_DW, BPF_REG_3, BPF_REG_1, offsetof(struct nft_counter, packets)),
	     BPF_ALU64_IMM(BPF_ADD, BPF_REG_3, 1),
	     BPF_STX_MEM(BPF_DW, BPF_REG_1, BPF_REG_3, offsetof(struct nft_counter, packets)));
}

static void nft_emit_eval(struct nft_jit *jit, const struct nft_expr *expr)
{
	bool inlined = !expr->ops->eval || expr->ops == &nft_payload_fast_ops;

	emit(jit,
	     BPF_ST_MEM(BPF_W, BPF_REG_FP, RUN(regs.verdict.code), NFT_CONTINUE),
	     BPF_LD_POINTER(BPF_REG_1, expr),
	     BPF_MOV64_REG(BPF_REG_2, BPF_REG_FP),
	     BPF_ALU64_IMM(BPF_ADD, BPF_REG_2, RUN(regs)),
	     BPF_MOV64_REG(BPF_REG_3, BPF_REG_FP),
	     BPF_ALU64_IMM(BPF_ADD, BPF_REG_3, RUN(pkt)));
	emit_call(jit, inlined ? (void *)nft_expr_eval : (void *)expr->ops->eval);
	emit(jit, BPF_LDX_MEM(BPF_W, BPF_REG_0, BPF_REG_FP, RUN(regs.verdict.code)));
}

static void nft_emit_expr(struct nft_jit *jit, const struct nft_op *op)
{
	u32 ended;

	if (op->expr->ops->eval == nft_counter_eval) {
		nft_emit_counter(jit, nft_expr_priv(op->expr));
		nft_emit_next(jit, op->yes);
		return;
	}

	nft_emit_eval(jit, op->expr);
	nft_emit_edge_if(jit, BPF_JMP32_IMM(BPF_JEQ, BPF_REG_0, NFT_CONTINUE, 0), op->yes, false);
	nft_emit_edge_if(jit, BPF_JMP32_IMM(BPF_JEQ, BPF_REG_0, NFT_BREAK, 0), op->no, false);

	emit(jit, BPF_LD_POINTER(BPF_REG_2, jit->program), BPF_MOV32_IMM(BPF_REG_3, op->no));
	nft_emit_run_call(jit, nft_run_follow);
	nft_emit_edge_if(jit, BPF_JMP32_IMM(BPF_JEQ, BPF_REG_0, NFT_PC_RESULT, 0), NFT_PC_RESULT,
			 false);

	/* These two may come after a chain that the interpreter ran, and that moved the headers. */
	if (op->dynamic) {
		ended = emit_jump(jit, BPF_JMP32_IMM(BPF_JEQ, BPF_REG_0, op->no, 0));
		emit(jit, BPF_JMP32_IMM(BPF_JEQ, BPF_REG_0, NFT_PC_RETURN, 1));
		emit_goto(jit, jit->dispatch);
		land(jit, ended);
	}
	emit_goto(jit, jit->hand_over);
}

static void nft_emit_verdict(struct nft_jit *jit, u32 verdict)
{
	if (verdict == NF_DROP) {
		emit(jit, BPF_MOV64_REG(BPF_REG_1, REG_SKB));
		emit_call(jit, nft_run_drop);
	} else {
		emit(jit, BPF_MOV32_IMM(BPF_REG_0, verdict));
	}
	emit(jit, BPF_EXIT_INSN());
}

/* A commit that changes the policy or adds counters withdraws the program. */
static void nft_emit_policy(struct nft_jit *jit)
{
	const struct nft_chain *chain = jit->program->chains.at[0].chain;

	if (!READ_ONCE(nft_base_chain(chain)->stats)) {
		nft_emit_verdict(jit, nft_base_chain(chain)->policy);
		return;
	}

	emit(jit, BPF_LD_POINTER(BPF_REG_2, chain));
	nft_emit_run_call(jit, nft_do_policy);
	emit(jit, BPF_EXIT_INSN());
}

/* Turn the depth in R1 into a base for RUN(stack). */
static void nft_emit_stack_slot(struct nft_jit *jit)
{
	emit(jit,
	     BPF_ALU64_IMM(BPF_LSH, BPF_REG_1, ilog2(sizeof(u32))),
	     BPF_ALU64_REG(BPF_ADD, BPF_REG_1, BPF_REG_FP));
}

static void nft_emit_jump(struct nft_jit *jit, const struct nft_op *op)
{
	emit(jit, BPF_LDX_MEM(BPF_B, BPF_REG_1, BPF_REG_FP, RUN(depth)));
	nft_emit_hand_over_if(jit, BPF_JMP32_IMM(BPF_JGE, BPF_REG_1, NFT_JUMP_STACK_SIZE, 0),
			      jit->pc);
	emit(jit,
	     BPF_MOV32_REG(BPF_REG_2, BPF_REG_1),
	     BPF_ALU32_IMM(BPF_ADD, BPF_REG_2, 1),
	     BPF_STX_MEM(BPF_B, BPF_REG_FP, BPF_REG_2, RUN(depth)));
	nft_emit_stack_slot(jit);
	emit(jit, BPF_ST_MEM(BPF_W, BPF_REG_1, RUN(stack), op->no));
	nft_emit_next(jit, op->yes);
}

/* It goes on into the dispatch. */
static void nft_emit_return(struct nft_jit *jit)
{
	u32 nested;

	emit(jit, BPF_LDX_MEM(BPF_B, BPF_REG_1, BPF_REG_FP, RUN(depth)));
	nested = emit_jump(jit, BPF_JMP32_IMM(BPF_JNE, BPF_REG_1, 0, 0));
	nft_emit_policy(jit);
	land(jit, nested);
	emit(jit,
	     BPF_ALU32_IMM(BPF_SUB, BPF_REG_1, 1),
	     BPF_STX_MEM(BPF_B, BPF_REG_FP, BPF_REG_1, RUN(depth)));
	nft_emit_stack_slot(jit);
	emit(jit, BPF_LDX_MEM(BPF_W, BPF_REG_0, BPF_REG_1, RUN(stack)));
}

static void nft_emit_search(struct nft_jit *jit, const struct nft_op *op)
{
	emit(jit,
	     BPF_LD_POINTER(BPF_REG_2, jit->program),
	     BPF_MOV32_IMM(BPF_REG_3, op->search.root),
	     BPF_MOV32_IMM(BPF_REG_4, op->search.from));
	nft_emit_run_call(jit, nft_run_search);
}

static void nft_emit_gate(struct nft_jit *jit)
{
	emit(jit,
	     BPF_LDX_MEM(BPF_W, BPF_REG_0, BPF_REG_FP, RUN(candidate)),
	     BPF_JMP32_IMM(BPF_JGE, BPF_REG_0, jit->pc, 1));
	emit_goto(jit, jit->dispatch);
}

static void nft_emit_op(struct nft_jit *jit, u32 pc)
{
	const struct nft_op *op = &jit->program->ops.at[pc];

	jit->pc = pc;
	jit->labels.at[pc].start = jit->out.len;
	if (op->parses && !jit->parsed)
		nft_emit_parse(jit);

	switch (op->type) {
	case NFT_OP_RANGE:
		return nft_emit_range(jit, op);
	case NFT_OP_MEMBER:
	case NFT_OP_BRANCH:
		return nft_emit_key(jit, op);
	case NFT_OP_EXPR:
		return nft_emit_expr(jit, op);
	case NFT_OP_JUMP:
		return nft_emit_jump(jit, op);
	case NFT_OP_RETURN:
		return nft_emit_return(jit);
	case NFT_OP_VERDICT:
		return nft_emit_verdict(jit, op->verdict);
	case NFT_OP_POLICY:
		return nft_emit_policy(jit);
	case NFT_OP_RESULT:
		emit(jit, BPF_LDX_MEM(BPF_W, BPF_REG_0, BPF_REG_FP, RUN(result)), BPF_EXIT_INSN());
		return;
	case NFT_OP_REFRESH:
		nft_emit_run_call(jit, nft_run_refresh);
		nft_emit_locate(jit, op->yes);
		break;
	case NFT_OP_SEARCH:
		nft_emit_search(jit, op);
		break;
	case NFT_OP_GATE:
		nft_emit_gate(jit);
		break;
	case NFT_OP_GOTO:
		break;
	}
	nft_emit_next(jit, op->yes);
}

/* R1 holds the skb, and R2 the parsed packet or else the hook's state. */
static void nft_emit_prologue(struct nft_jit *jit)
{
	/* One store clears these, and the depth between them. */
	BUILD_BUG_ON(RUN(visits) != RUN(parsed) + (int)sizeof(u32));
	BUILD_BUG_ON(offsetof(struct nft_run, pkt) || sizeof(struct nft_run) > MAX_BPF_STACK);

	jit->out.stack_depth = sizeof(struct nft_run);
	emit(jit, BPF_MOV64_REG(REG_SKB, BPF_REG_1));
	if (jit->parsed)
		nft_emit_run_call(jit, nft_run_adopt);
	else
		emit(jit,
		     BPF_STX_MEM(BPF_DW, BPF_REG_FP, BPF_REG_1, RUN(pkt.skb)),
		     BPF_STX_MEM(BPF_DW, BPF_REG_FP, BPF_REG_2, RUN(pkt.state)),
		     BPF_ST_MEM(BPF_DW, BPF_REG_FP, RUN(parsed), 0));
	nft_emit_locate(jit, NFT_PC_START);
}

static void nft_emit_target(struct nft_jit *jit, u32 pc)
{
	emit_goto(jit, jit->labels.at[pc].native ? jit->labels.at[pc].start : jit->hand_over);
}

static void nft_emit_program(struct hookchain_emitter *out)
{
	struct nft_jit *jit = container_of(out, struct nft_jit, out);
	u32 pc;

	nft_emit_prologue(jit);
	for (pc = NFT_PC_START; pc < jit->labels.len; pc++) {
		if (jit->labels.at[pc].native)
			nft_emit_op(jit, pc);
		cond_resched();
	}

	nft_emit_op(jit, NFT_PC_RESULT);
	nft_emit_op(jit, NFT_PC_RETURN);
	jit->dispatch = out->len;
	nft_emit_tree(jit, jit->targets.at, jit->targets.len, nft_emit_target);

	jit->hand_over = out->len;
	emit(jit, BPF_LD_POINTER(BPF_REG_2, jit->program), BPF_MOV32_REG(BPF_REG_3, BPF_REG_0));
	nft_emit_run_call(jit, nft_run_from);
	emit(jit, BPF_EXIT_INSN());
}

static void nft_jit_note_word(struct nft_jit *jit, const struct nft_word *word)
{
	if (word->source == NFT_SOURCE_NETWORK)
		jit->network_end = max_t(u32, jit->network_end, word->end);

	/* What comes before a linear network header is linear. */
	if (word->source == NFT_SOURCE_LINK)
		jit->network_end = max(jit->network_end, 1U);
}

/* Returns whether the op can lead to any chain. */
static bool nft_jit_note_op(struct nft_jit *jit, u32 pc)
{
	const struct nft_program *program = jit->program;
	const struct nft_op *op = &program->ops.at[pc];
	u32 i;

	if (op->type == NFT_OP_RANGE)
		nft_jit_note_word(jit, &op->range.word);
	if (op->type == NFT_OP_MEMBER || op->type == NFT_OP_BRANCH)
		for (i = 0; i < op->key.len; i++)
			nft_jit_note_word(jit, &program->words.at[op->key.words + i]);
	if (op->type == NFT_OP_JUMP || op->dynamic)
		jit->labels.at[op->no].target = true;
	if (op->entered)
		jit->labels.at[pc].target = true;

	return op->dynamic;
}

/* Choose the ops that get code, and list those that the dispatch must know. */
static void nft_jit_plan(struct nft_compiler *c, struct nft_jit *jit)
{
	const struct nft_program *program = jit->program;
	struct nft_label *labels = jit->labels.at;
	bool dynamic = false, covered = true;
	u32 pc, i, count = 0;

	for (pc = 0; pc < program->ops.len; pc++) {
		labels[pc].native = !program->ops.at[pc].cold && count++ < NFT_MAX_NATIVE_OPS;
		dynamic |= nft_jit_note_op(jit, pc);
	}
	for (i = 1; dynamic && i < program->chains.len; i++)
		labels[program->chains.at[i].start].target = true;

	/* One entry serves the targets in a row that have no code. */
	for (pc = 0; pc < program->ops.len; pc++) {
		if (!labels[pc].target)
			continue;
		if (labels[pc].native || covered)
			nft_vec_push(c, &jit->targets, (struct nft_span){ pc, pc });
		covered = labels[pc].native;
	}
	if (!jit->targets.len)
		nft_vec_push(c, &jit->targets, (struct nft_span){ NFT_PC_RETURN, NFT_PC_RETURN });
}

/* On any failure the program does without. */
void nft_native(struct nft_compiler *c)
{
	struct nft_program *program = c->program;
	struct nft_jit jit = {
		.program = program,
		.parsed = program->chains.at[0].chain->table->family == NFPROTO_INET,
	};

	if (nft_vec_add(c, &jit.labels, program->ops.len))
		nft_jit_plan(c, &jit);
	if (!c->err)
		program->native = hookchain_code_generate(&jit.out, "nft_chain", nft_emit_program);

	nft_vec_free(c, &jit.labels);
	nft_vec_free(c, &jit.targets);
	c->err = 0;
}
