/* SPDX-License-Identifier: GPL-2.0 */
/* How nf_tables talks to the compiler of device chains, net/netfilter/nft_compile. */
#ifndef _NET_NFT_COMPILE_H
#define _NET_NFT_COMPILE_H

#include <linux/bpf.h>
#include <net/netfilter/nf_tables_core.h>

struct nft_program;

/* The values of net.netfilter.nf_tables_compile. */
enum nft_engine {
	NFT_ENGINE_INTERPRETER,
	NFT_ENGINE_LOOKUP,
	NFT_ENGINE_NATIVE,
};

/**
 * struct nft_device_chain - a netdev or inet-ingress base chain
 * @base: the chain
 * @code: the native code of @program, or NULL
 * @program: the rules that the chain has now, compiled, or NULL
 * @owner: its namespace, from the commit that adds it to the one that deletes it
 * @memcg: who pays for compiling
 * @backlog: in one of @owner's lists, if it is to be compiled again
 * @watches: on the other chains, and the sets, that @program was made from
 * @nr_watches: how many
 * @engine: what @program was compiled for; the interpreter if there is none
 * @busy: a bit for each set whose elements have changed of late
 *
 * The commit mutex guards all but @code and @program, which packets read under RCU.
 */
struct nft_device_chain {
	struct nft_base_chain base;
	bpf_func_t code;
	struct nft_program __rcu *program;
	struct nft_compile_net *owner;
	struct mem_cgroup *memcg;
	struct list_head backlog;
	struct nft_watch *watches;
	unsigned int nr_watches;
	enum nft_engine engine;
	u64 busy;
};

static inline struct nft_device_chain *nft_device_chain(const struct nft_chain *chain)
{
	return container_of(nft_base_chain(chain), struct nft_device_chain, base);
}

static inline bool nft_is_device_chain(const struct nft_chain *chain)
{
	return nft_is_base_chain(chain) &&
	       nft_base_chain_netdev(chain->table->family, nft_base_chain(chain)->ops.hooknum);
}

static inline size_t nft_base_chain_size(int family, u32 hooknum)
{
	return IS_ENABLED(CONFIG_HOOKCHAIN) && nft_base_chain_netdev(family, hooknum) ?
	       sizeof(struct nft_device_chain) : sizeof(struct nft_base_chain);
}

#if IS_ENABLED(CONFIG_NF_TABLES)

unsigned int nft_program_run_netdev(const struct nft_program *program, struct sk_buff *skb,
				    const struct nf_hook_state *state);
unsigned int nft_program_run(const struct nft_program *program, const struct nft_pktinfo *pkt);

static __always_inline bool nft_may_run_compiled(const struct sk_buff *skb)
{
	if (!IS_ENABLED(CONFIG_HOOKCHAIN))
		return false;

	/* After one chain's new rules, never another's old. Pairs with nft_compile_commit(). */
	smp_rmb();

	return !static_branch_unlikely(&nft_trace_enabled) || !skb->nf_trace;
}

/* The hook of a netdev chain. Compiled rules parse the packet only if they need to. */
static __always_inline unsigned int nft_compile_do_netdev(void *priv, struct sk_buff *skb,
							  const struct nf_hook_state *state,
							  nf_hookfn *interpret)
{
	const struct nft_program *program;
	bpf_func_t code;

	if (!nft_may_run_compiled(skb))
		return interpret(priv, skb, state);

	code = READ_ONCE(nft_device_chain(priv)->code);
	if (likely(code))
		return code(skb, (const void *)state);

	program = rcu_dereference(nft_device_chain(priv)->program);

	return program ? nft_program_run_netdev(program, skb, state) : interpret(priv, skb, state);
}

/* nft_do_chain() for an inet-ingress chain. */
static __always_inline unsigned int nft_compile_do_chain(struct nft_pktinfo *pkt, void *priv)
{
	const struct nft_program *program;
	bpf_func_t code;

	if (!nft_may_run_compiled(pkt->skb))
		return nft_do_chain(pkt, priv);

	code = READ_ONCE(nft_device_chain(priv)->code);
	if (likely(code))
		return code(pkt->skb, (const void *)pkt);

	program = rcu_dereference(nft_device_chain(priv)->program);

	return program ? nft_program_run(program, pkt) : nft_do_chain(pkt, priv);
}

#endif /* CONFIG_NF_TABLES */

#ifdef CONFIG_HOOKCHAIN

int nft_compile_init(void);
void nft_compile_exit(void);
void nft_compile_commit(struct net *net, const struct list_head *batch);
void nft_compile_forget(struct net *net, const struct nft_set *set);
void nft_compile_release(struct nft_chain *chain);

#else

static inline int nft_compile_init(void)
{
	return 0;
}

static inline void nft_compile_exit(void) {}
static inline void nft_compile_commit(struct net *net, const struct list_head *batch) {}
static inline void nft_compile_forget(struct net *net, const struct nft_set *set) {}
static inline void nft_compile_release(struct nft_chain *chain) {}

#endif /* CONFIG_HOOKCHAIN */
#endif /* _NET_NFT_COMPILE_H */
