// SPDX-License-Identifier: GPL-2.0
/* Give a base chain a program, and take it away. */

#include <linux/filter.h>
#include <linux/sched/mm.h>

#include "chain.h"

/* The programs of a pool take at most this fraction of the machine's memory. */
#define NFT_POOL_SHARE	8

static size_t nft_pool_room(const struct nft_pool *pool)
{
	s64 share = (s64)(totalram_pages() / NFT_POOL_SHARE) * PAGE_SIZE;

	return clamp_t(s64, share - atomic64_read(&pool->bytes), 0, pool->most_bytes);
}

static void nft_program_free_rcu(struct rcu_head *rcu)
{
	nft_program_free(container_of(rcu, struct nft_program, rcu));
}

void nft_chain_withdraw(struct nft_device_chain *chain)
{
	struct nft_compile_net *cn = chain->owner;
	struct nft_program *program;

	program = rcu_replace_pointer(chain->program, NULL,
				      lockdep_is_held(&nft_pernet(cn->net)->commit_mutex));
	WRITE_ONCE(chain->code, NULL);
	chain->engine = NFT_ENGINE_INTERPRETER;
	nft_watch_none(chain);
	if (!program)
		return;

	if (program->copies_sets && program->asks_sets)
		cn->mixed = get_state_synchronize_rcu();
	atomic64_sub(program->size, &cn->pool->bytes);
	call_rcu(&program->rcu, nft_program_free_rcu);
}

static void nft_chain_publish(struct nft_device_chain *chain, const struct nft_compiler *c)
{
	struct nft_program *program = c->program;

	program->size += nft_watch_size(c);
	atomic64_add(program->size, &chain->owner->pool->bytes);
	rcu_assign_pointer(chain->program, program);
	if (!program->native)
		return;

	/* Pairs with the call through the pointer that the hook read. */
	smp_store_release(&chain->code, program->native->bpf_func);
}

/* Replace the chain's program. Returns false if that leaves it to the interpreter. */
bool nft_chain_compile(struct nft_device_chain *chain, enum nft_engine engine)
{
	struct mem_cgroup *memcg = set_active_memcg(chain->memcg);
	const struct nft_pool *pool = chain->owner->pool;
	struct nft_compiler c = {
		.net = chain->owner->net,
		.native = engine == NFT_ENGINE_NATIVE,
		.busy = chain->busy,
		.left = nft_pool_room(pool),
		.time = pool->most_time,
	};
	bool done;

	nft_compile(&c, &chain->base.chain);
	nft_chain_withdraw(chain);
	done = !c.err && nft_watch_size(&c) <= c.left && !nft_watch_all(chain, &c);
	if (done) {
		nft_chain_publish(chain, &c);
		chain->engine = engine;
	} else {
		nft_watch_none(chain);
		nft_program_free(c.program);
	}
	nft_compiler_release(&c);
	set_active_memcg(memcg);

	return done;
}
