// SPDX-License-Identifier: GPL-2.0
/* The life of a compiled chain.
 *
 * A commit only withdraws the programs that it makes wrong, before its rules take effect.
 * That needs no memory and cannot fail. The interpreter serves until changes pause, and
 * a work item compiles the chain again.
 */

#include <linux/filter.h>
#include <linux/memcontrol.h>
#include <linux/rhashtable.h>
#include <linux/sched/mm.h>
#include <linux/sysctl.h>

#include "compile.h"

/* Changes come in bursts. Wait for a lull, but not for ever. */
#define NFT_COMPILE_LULL	(HZ / 50)
#define NFT_COMPILE_PATIENCE	HZ

/* Commits wait while a chain is compiled, so it then rests this many times as long. */
#define NFT_COMPILE_REST	10

/* A set whose elements have changed may change again. For this long it is not copied. */
#define NFT_COMPILE_CALM	(5 * HZ)

#define NFT_COMPILE_MAX_BYTES	SZ_128M

/* The programs of a pool take at most this fraction of the machine's memory. */
#define NFT_POOL_SHARE		8

/* Other user namespaces have their own, so they cannot starve the host's chains. */
struct nft_pool {
	struct workqueue_struct *queue;
	atomic64_t bytes;
};

struct nft_watch_key {
	const struct net *net;
	const void *object;
};

/* A change to a chain or set concerns this base chain. */
struct nft_watch {
	struct rhlist_head node;
	struct nft_watch_key key;
	struct nft_device_chain *chain;
};

/* Another namespace's lookup may be passing through them when they go. */
struct nft_watches {
	struct rcu_head rcu;
	unsigned int len;
	struct nft_watch at[];
};

static const struct rhashtable_params nft_watch_params = {
	.head_offset		= offsetof(struct nft_watch, node),
	.key_offset		= offsetof(struct nft_watch, key),
	.key_len		= sizeof(struct nft_watch_key),
	.automatic_shrinking	= true,
};

static struct rhltable nft_watch_table;
static struct nft_pool nft_pools[2];
static u8 nft_compile_mode = NFT_ENGINE_NATIVE;
static struct ctl_table_header *nft_compile_sysctl_header;

static bool nft_net_is_hosts(const struct net *net)
{
	return net->user_ns == &init_user_ns;
}

static struct nft_pool *nft_pool(const struct net *net)
{
	return &nft_pools[nft_net_is_hosts(net)];
}

static size_t nft_pool_room(const struct nft_pool *pool)
{
	s64 share = (s64)(totalram_pages() / NFT_POOL_SHARE) * PAGE_SIZE;

	return clamp_t(s64, share - atomic64_read(&pool->bytes), 0, NFT_COMPILE_MAX_BYTES);
}

/* JIT memory is scarce and global, so other user namespaces get none. */
static enum nft_engine nft_net_mode(const struct net *net)
{
	enum nft_engine mode = READ_ONCE(nft_compile_mode);

	if (IS_ENABLED(CONFIG_HOOKCHAIN_JIT) && nft_net_is_hosts(net))
		return mode;

	return mode == NFT_ENGINE_NATIVE ? NFT_ENGINE_LOOKUP : mode;
}

static void nft_program_free_rcu(struct rcu_head *rcu)
{
	nft_program_free(container_of(rcu, struct nft_program, rcu));
}

static void nft_chain_unwatch(struct nft_device_chain *chain)
{
	struct nft_watches *watches = chain->watches;

	if (!watches)
		return;

	while (watches->len)
		rhltable_remove(&nft_watch_table, &watches->at[--watches->len].node,
				nft_watch_params);
	kvfree_rcu(watches, rcu);
	chain->watches = NULL;
}

static int nft_chain_watch_one(struct nft_device_chain *chain, const void *object)
{
	struct nft_watch *watch = &chain->watches->at[chain->watches->len];
	int err;

	*watch = (struct nft_watch){ .key = { chain->net, object }, .chain = chain };
	err = rhltable_insert(&nft_watch_table, &watch->node, nft_watch_params);
	chain->watches->len += !err;
	cond_resched();

	return err;
}

/* After a failure too, since a change to what it read may cure that. */
static int nft_chain_watch(struct nft_device_chain *chain, const struct nft_compiler *c)
{
	const struct nft_program *program = c->program;
	const struct nft_mirror *mirror;
	int err = 0;
	u32 i;

	chain->watches = kvzalloc(struct_size(chain->watches, at,
					      program->chains.len + c->mirrors.len),
				  NFT_COMPILE_GFP);
	if (!chain->watches)
		return -ENOMEM;

	for (i = 1; i < program->chains.len && !err; i++)
		err = nft_chain_watch_one(chain, program->chains.at[i].chain);

	for (i = 0; i < c->mirrors.len && !err; i++) {
		mirror = &c->mirrors.at[i];
		if (!nft_set_is_anonymous(mirror->set) && (mirror->copied || mirror->reached))
			err = nft_chain_watch_one(chain, mirror->set);
	}

	return err;
}

static void nft_chain_withdraw(struct nft_device_chain *chain)
{
	struct nft_program *program;

	program = rcu_replace_pointer(chain->program, NULL,
				      lockdep_is_held(&nft_pernet(chain->net)->commit_mutex));
	WRITE_ONCE(chain->code, NULL);
	chain->mode = NFT_ENGINE_INTERPRETER;
	nft_chain_unwatch(chain);
	if (!program)
		return;

	atomic64_sub(program->size, &nft_pool(chain->net)->bytes);
	call_rcu(&program->rcu, nft_program_free_rcu);
}

static void nft_chain_publish(struct nft_device_chain *chain, struct nft_program *program)
{
	atomic64_add(program->size, &nft_pool(chain->net)->bytes);
	rcu_assign_pointer(chain->program, program);
	if (!program->native)
		return;

	/* Pairs with the call through the pointer that the hook read. */
	smp_store_release(&chain->code, program->native->bpf_func);
}

/* On any failure the interpreter serves. */
static void nft_chain_compile(struct nft_device_chain *chain, enum nft_engine mode)
{
	struct mem_cgroup *memcg = set_active_memcg(chain->memcg);
	u64 start = get_jiffies_64(), end;
	struct nft_compiler c = {
		.net = chain->net,
		.native = mode == NFT_ENGINE_NATIVE,
		.busy = chain->busy,
		.left = nft_pool_room(nft_pool(chain->net)),
	};

	nft_compile(&c, &chain->base.chain);
	nft_chain_withdraw(chain);
	chain->mode = mode;
	if (c.program && !nft_chain_watch(chain, &c) && !c.err)
		nft_chain_publish(chain, c.program);
	else
		nft_program_free(c.program);
	nft_compiler_release(&c);
	set_active_memcg(memcg);

	end = get_jiffies_64();
	chain->rested = end + NFT_COMPILE_REST * (end - start);
}

/* Make the chain run as the sysctl says, with copies of all the sets that can have one. */
static void nft_chain_settle(struct nft_device_chain *chain)
{
	enum nft_engine mode = nft_net_mode(chain->net);
	bool done = chain->mode == mode && rcu_access_pointer(chain->program) && !chain->busy;

	chain->busy = 0;
	if (mode == NFT_ENGINE_INTERPRETER)
		nft_chain_withdraw(chain);
	else if (!done)
		nft_chain_compile(chain, mode);
}

static void nft_chain_queue(struct nft_device_chain *chain, unsigned long delay)
{
	s64 rest = chain->rested - get_jiffies_64();

	mod_delayed_work(nft_pool(chain->net)->queue, &chain->work, max_t(s64, rest, delay));
}

static void nft_chain_work(struct work_struct *work)
{
	struct nft_device_chain *chain = container_of(work, struct nft_device_chain, work.work);
	struct net *net = chain->net;
	enum nft_engine mode;

	/* Its holder may be waiting for this work. */
	if (!mutex_trylock(&nft_pernet(net)->commit_mutex)) {
		queue_delayed_work(nft_pool(net)->queue, &chain->work, NFT_COMPILE_LULL);
		return;
	}

	mode = nft_net_mode(net);
	if (chain->seq != net->nft.base_seq && time_is_after_jiffies64(chain->deadline)) {
		chain->seq = net->nft.base_seq;
		nft_chain_queue(chain, NFT_COMPILE_LULL);
	} else if (chain->busy && chain->mode == NFT_ENGINE_INTERPRETER && chain->mode != mode) {
		nft_chain_compile(chain, mode);
		nft_chain_queue(chain, NFT_COMPILE_CALM);
	} else {
		nft_chain_settle(chain);
	}
	mutex_unlock(&nft_pernet(net)->commit_mutex);
}

static void nft_chain_changed(struct nft_device_chain *chain)
{
	if (chain->mode == NFT_ENGINE_INTERPRETER && delayed_work_pending(&chain->work))
		return;

	nft_chain_withdraw(chain);
	if (nft_net_mode(chain->net) == NFT_ENGINE_INTERPRETER)
		return;

	chain->seq = chain->net->nft.base_seq + 1;
	chain->deadline = get_jiffies_64() + NFT_COMPILE_PATIENCE;
	nft_chain_queue(chain, NFT_COMPILE_LULL);
}

static struct nft_device_chain *nft_watcher(const struct nft_watch_key *key)
{
	struct rhlist_head *list;

	guard(rcu)();
	list = rhltable_lookup(&nft_watch_table, key, nft_watch_params);

	return list ? container_of(list, struct nft_watch, node)->chain : NULL;
}

static void nft_tell_watchers(struct net *net, const void *chain_or_set, u64 busy)
{
	const struct nft_watch_key key = { net, chain_or_set };
	struct nft_device_chain *chain;

	while ((chain = nft_watcher(&key))) {
		chain->busy |= busy;
		nft_chain_changed(chain);
	}
}

/* Withdraw the programs that were made from a chain or set. */
void nft_compile_forget(struct net *net, const void *chain_or_set)
{
	nft_tell_watchers(net, chain_or_set, 0);
}

static void nft_chain_adopt(struct net *net, struct nft_device_chain *chain)
{
	chain->net = net;
	chain->memcg = get_mem_cgroup_from_mm(current->mm);
	chain->rested = get_jiffies_64();
	INIT_DELAYED_WORK(&chain->work, nft_chain_work);
}

/* For a chain that is going. If no commit has said so, the commit mutex is held. */
void nft_compile_release(struct nft_chain *any)
{
	struct nft_device_chain *chain;

	if (!nft_is_device_chain(any) || !nft_device_chain(any)->net)
		return;

	chain = nft_device_chain(any);
	disable_delayed_work_sync(&chain->work);
	nft_chain_withdraw(chain);
	mem_cgroup_put(chain->memcg);
	chain->net = NULL;
}

static void nft_commit_touch(struct net *net, struct nft_chain *chain)
{
	if (!nft_is_base_chain(chain))
		nft_compile_forget(net, chain);
	else if (nft_is_device_chain(chain) && nft_device_chain(chain)->net)
		nft_chain_changed(nft_device_chain(chain));
}

static void nft_commit_one(struct net *net, struct nft_trans *trans)
{
	switch (trans->msg_type) {
	case NFT_MSG_NEWCHAIN:
		if (!nft_trans_chain_update(trans) && nft_is_device_chain(nft_trans_chain(trans)))
			nft_chain_adopt(net, nft_device_chain(nft_trans_chain(trans)));
		nft_commit_touch(net, nft_trans_chain(trans));
		break;
	case NFT_MSG_DELCHAIN:
	case NFT_MSG_DESTROYCHAIN:
		if (nft_trans_chain_update(trans))
			break;
		nft_compile_forget(net, nft_trans_chain(trans));
		nft_compile_release(nft_trans_chain(trans));
		break;
	case NFT_MSG_NEWRULE:
	case NFT_MSG_DELRULE:
	case NFT_MSG_DESTROYRULE:
		nft_commit_touch(net, nft_trans_rule_chain(trans));
		break;
	case NFT_MSG_NEWSETELEM:
	case NFT_MSG_DELSETELEM:
	case NFT_MSG_DESTROYSETELEM:
		nft_tell_watchers(net, nft_trans_elem_set(trans),
				  nft_set_bit(nft_trans_elem_set(trans)));
		break;
	}
}

/* @batch can no longer fail, and is about to take effect. */
void nft_compile_commit(struct net *net, const struct list_head *batch)
{
	struct nft_trans *trans;

	list_for_each_entry(trans, batch, list)
		if (trans->table->family == NFPROTO_NETDEV || trans->table->family == NFPROTO_INET)
			nft_commit_one(net, trans);

	/* Before the new generation. Pairs with nft_may_run_compiled(). */
	smp_wmb();
}

static void nft_net_compile(struct net *net)
{
	struct nftables_pernet *nft_net = nft_pernet(net);
	struct nft_table *table;
	struct nft_chain *chain;

	guard(mutex)(&nft_net->commit_mutex);
	list_for_each_entry(table, &nft_net->tables, list)
		list_for_each_entry(chain, &table->chains, list)
			if (nft_is_device_chain(chain))
				nft_chain_settle(nft_device_chain(chain));
}

/* A write returns once every chain runs as it says. */
static int nft_compile_sysctl(const struct ctl_table *table, int write, void *buffer, size_t *len,
			      loff_t *pos)
{
	int err = proc_dou8vec_minmax(table, write, buffer, len, pos);
	struct net *net;

	if (err || !write)
		return err;

	guard(rwsem_read)(&net_rwsem);
	for_each_net(net)
		nft_net_compile(net);

	return 0;
}

static struct ctl_table nft_compile_sysctls[] = {
	{
		.procname	= "nf_tables_compile",
		.data		= &nft_compile_mode,
		.maxlen		= sizeof(nft_compile_mode),
		.mode		= 0644,
		.proc_handler	= nft_compile_sysctl,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_TWO,
	},
};

/* Before the namespaces' state goes. nft_compile_exit() comes after their chains have. */
void nft_compile_stop(void)
{
	unregister_net_sysctl_table(nft_compile_sysctl_header);
}

void nft_compile_exit(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(nft_pools); i++)
		if (nft_pools[i].queue)
			destroy_workqueue(nft_pools[i].queue);
	rhltable_destroy(&nft_watch_table);
}

int __init nft_compile_init(void)
{
	int err = rhltable_init(&nft_watch_table, &nft_watch_params);

	if (err)
		return err;

	nft_pools[false].queue = alloc_ordered_workqueue("nft_compile_userns", 0);
	nft_pools[true].queue = alloc_ordered_workqueue("nft_compile", 0);
	if (nft_pools[false].queue && nft_pools[true].queue) {
		nft_compile_sysctl_header = register_net_sysctl(&init_net, "net/netfilter",
								nft_compile_sysctls);
		if (nft_compile_sysctl_header || !IS_ENABLED(CONFIG_SYSCTL))
			return 0;
	}

	nft_compile_exit();

	return -ENOMEM;
}
