// SPDX-License-Identifier: GPL-2.0
/* Take a base chain, and the chains that it reaches, through the stages. */

#include <linux/filter.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "compile.h"

/* Any DECLARE_NFT_VEC(). */
struct nft_vec {
	void *at;
	u32 len, room;
};

static int nft_vec_grow(struct nft_compiler *c, struct nft_vec *vec, size_t need, size_t size)
{
	size_t room = max3(need, (size_t)vec->room * 2, (size_t)8);
	void *at;

	if (room - vec->room > c->left / size)
		return -E2BIG;

	at = kvmalloc(room * size, NFT_COMPILE_GFP);
	if (!at)
		return -ENOMEM;

	if (vec->at)
		memcpy(at, vec->at, vec->len * size);
	kvfree(vec->at);
	c->left -= (room - vec->room) * size;
	vec->at = at;
	vec->room = room;

	return 0;
}

void *__nft_vec_add(struct nft_compiler *c, void *any, size_t count, size_t size)
{
	struct nft_vec *vec = any;

	if (!c->err && (!vec->at || count > vec->room - vec->len))
		c->err = nft_vec_grow(c, vec, size_add(vec->len, count), size);
	if (c->err)
		return NULL;

	vec->len += count;

	return memset(vec->at + (vec->len - count) * size, 0, count * size);
}

void __nft_vec_free(struct nft_compiler *c, void *any, size_t size)
{
	struct nft_vec *vec = any;

	kvfree(vec->at);
	c->left += vec->room * size;
	*vec = (struct nft_vec){};
}

/* Between steps: let others run, and give up if it is time. */
void nft_compile_pause(struct nft_compiler *c)
{
	cond_resched();
	if (!c->err && (time_is_before_jiffies(c->deadline) || fatal_signal_pending(current)))
		c->err = -ETIME;
}

bool nft_compile_remember(struct nft_compiler *c, struct xarray *handles, u64 handle, u32 place)
{
	/* Handles may be far apart, and then each takes a node. */
	size_t cost = sizeof(struct xa_node);

	if (!c->err && (overflows_type(handle, unsigned long) || c->left < cost))
		c->err = -E2BIG;
	if (c->err)
		return false;

	c->left -= cost;
	c->err = xa_insert_bh(handles, handle, xa_mk_value(place), NFT_COMPILE_GFP);

	return !c->err;
}

/* Have @chain compiled too. Returns its number. */
u32 nft_compile_reach(struct nft_compiler *c, const struct nft_chain *chain)
{
	struct nft_program *program = c->program;
	long known = nft_handle_find(&program->handles, chain->handle);
	u32 place = program->chains.len;

	if (known >= 0)
		return known;

	if (nft_compile_remember(c, &program->handles, chain->handle, place))
		nft_vec_push(c, &program->chains, (struct nft_program_chain){ .chain = chain });

	return place;
}

static const struct nft_rule_dp *nft_chain_rules(struct net *net, const struct nft_chain *chain)
{
	const struct nft_rule_blob *blob;

	blob = rcu_dereference_protected(net->nft.gencursor ? chain->blob_gen_1 : chain->blob_gen_0,
					 lockdep_is_held(&nft_pernet(net)->commit_mutex));

	return (const struct nft_rule_dp *)blob->data;
}

static void nft_compile_chain(struct nft_compiler *c, u32 place)
{
	struct nft_program *program = c->program;
	const struct nft_rule_dp *rule;
	u32 root;

	c->rules.len = 0;
	c->tests.len = 0;
	rule = nft_chain_rules(c->net, program->chains.at[place].chain);
	for (; !rule->is_last && !c->err; rule = nft_rule_next(rule)) {
		nft_decode(c, rule);
		nft_compile_pause(c);
	}
	nft_compile_pause(c);
	if (c->err)
		return;

	root = nft_index(c);
	program->chains.at[place].start = program->ops.len;
	if (!c->err)
		nft_lower(c, root, !place);
}

static void nft_compile_link(struct nft_program *program)
{
	struct nft_op *op;

	for (op = program->ops.at; op < program->ops.at + program->ops.len; op++)
		if (op->calls)
			op->yes = program->chains.at[op->yes].start;
}

static void nft_compile_free_scratch(struct nft_compiler *c)
{
	nft_vec_free(c, &c->rules);
	nft_vec_free(c, &c->tests);
	nft_vec_free(c, &c->verdicts);
	nft_vec_free(c, &c->spans);
}

/* The caller sets the namespace, the engine and the limits. Even after a failure, it must
 * free any program and release the compiler.
 */
void nft_compile(struct nft_compiler *c, const struct nft_chain *base)
{
	struct nft_program *program = kzalloc(sizeof(*program), NFT_COMPILE_GFP);
	size_t limit = c->left;
	u32 place;

	xa_init_flags(&c->handles, XA_FLAGS_ACCOUNT | XA_FLAGS_LOCK_BH);
	c->deadline = jiffies + c->time;
	c->program = program;
	if (!program) {
		c->err = -ENOMEM;
		return;
	}

	xa_init_flags(&program->handles, XA_FLAGS_ACCOUNT | XA_FLAGS_LOCK_BH);
	nft_vec_push(c, &program->ops, (struct nft_op){ .type = NFT_OP_RESULT });
	nft_vec_push(c, &program->ops, (struct nft_op){ .type = NFT_OP_RETURN });
	nft_compile_reach(c, base);
	for (place = 0; place < program->chains.len && !c->err; place++)
		nft_compile_chain(c, place);
	nft_compile_free_scratch(c);
	if (c->err)
		return;

	nft_compile_link(program);
	nft_thread(program);
	if (IS_ENABLED(CONFIG_HOOKCHAIN_JIT) && c->native)
		nft_native(c);

	program->size = sizeof(*program) + limit - c->left;
	if (program->native)
		program->size += program->native->pages * PAGE_SIZE + program->native->jited_len;
}

void nft_compiler_release(struct nft_compiler *c)
{
	nft_vec_free(c, &c->mirrors);
	xa_destroy(&c->handles);
}

void nft_program_free(struct nft_program *program)
{
	if (!program)
		return;

	if (program->native)
		bpf_prog_free(program->native);
	kvfree(program->ops.at);
	kvfree(program->words.at);
	kvfree(program->tables.at);
	kvfree(program->nodes.at);
	kvfree(program->starts.at);
	kvfree(program->chains.at);
	xa_destroy(&program->handles);
	kfree(program);
}
