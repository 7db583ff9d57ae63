/* SPDX-License-Identifier: GPL-2.0 */
/* The life of a compiled chain.
 *
 * A commit only withdraws the programs that it makes wrong, before its rules take effect
 * (commit.c, with watch.c). That needs no memory and cannot fail. The interpreter serves
 * until changes pause, and a work item (backlog.c) compiles the chain again (chain.c).
 *
 * A namespace's commit mutex guards all of its state.
 */
#ifndef _NFT_COMPILE_CHAIN_H
#define _NFT_COMPILE_CHAIN_H

#include "compile.h"

/**
 * struct nft_pool - what namespaces share; the host's are apart, so others cannot starve them
 * @queue: compiles one chain at a time
 * @bytes: that their programs hold
 * @most_bytes: for one base chain
 * @most_time: for that, during which its commits and the removal of its devices wait
 * @engine: the best that they get
 */
struct nft_pool {
	struct workqueue_struct *queue;
	atomic64_t bytes;
	size_t most_bytes;
	unsigned long most_time;
	enum nft_engine engine;
};

/* Chains that wait to be compiled. */
struct nft_backlog {
	struct list_head chains;
	u64 due;
};

/**
 * struct nft_compile_net - a namespace's chains
 * @net: the namespace
 * @pool: its pool
 * @work: compiles them
 * @changed: due after a lull
 * @calming: compiled without copies of their busy sets
 * @failed: due ever more rarely, and after a commit to their table
 * @stirred: the nft_set_bit() of each set that has changed since @calming was last due
 * @retries: how often @failed has been due since a commit emptied it
 * @deadline: when @changed stops waiting for a lull
 * @rested: when @work may compile again
 * @mixed: a grace period after which no withdrawn program mixes sets with copies of sets
 */
struct nft_compile_net {
	struct net *net;
	struct nft_pool *pool;
	struct delayed_work work;
	struct nft_backlog changed, calming, failed;
	u64 stirred;
	unsigned int retries;
	u64 deadline;
	u64 rested;
	unsigned long mixed;
};

/* main.c */
struct nft_compile_net *nft_compile_net(const struct net *net);
enum nft_engine nft_compile_engine(const struct nft_compile_net *cn);

/* chain.c */
bool nft_chain_compile(struct nft_device_chain *chain, enum nft_engine engine);
void nft_chain_withdraw(struct nft_device_chain *chain);

/* backlog.c */
void nft_backlog_init(struct nft_compile_net *cn);
void nft_backlog_add(struct nft_device_chain *chain);
void nft_backlog_cure(struct nft_compile_net *cn, const struct nft_table *table);
void nft_backlog_commit(struct nft_compile_net *cn);
void nft_backlog_settle(struct nft_device_chain *chain);

/* watch.c */
int nft_watch_init(void);
void nft_watch_exit(void);
size_t nft_watch_size(const struct nft_compiler *c);
int nft_watch_all(struct nft_device_chain *chain, const struct nft_compiler *c);
void nft_watch_none(struct nft_device_chain *chain);
struct nft_device_chain *nft_watcher(const struct net *net, const void *chain_or_set);

#endif /* _NFT_COMPILE_CHAIN_H */
