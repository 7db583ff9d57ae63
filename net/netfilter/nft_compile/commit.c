// SPDX-License-Identifier: GPL-2.0
/* What nf_tables tells the compiler. */

#include <linux/memcontrol.h>

#include "chain.h"

/* Whoever changed a chain last pays for its next program. */
static void nft_chain_changed(struct nft_device_chain *chain)
{
	if (current->mm) {
		mem_cgroup_put(chain->memcg);
		chain->memcg = get_mem_cgroup_from_mm(current->mm);
	}

	nft_chain_withdraw(chain);
	nft_backlog_add(chain);
}

static void nft_tell_watchers(struct net *net, const void *chain_or_set, u64 busy)
{
	struct nft_device_chain *chain;

	while ((chain = nft_watcher(net, chain_or_set))) {
		chain->busy |= busy;
		nft_chain_changed(chain);
	}
}

/* Withdraw the programs that have a copy of @set. */
void nft_compile_forget(struct net *net, const struct nft_set *set)
{
	if (!nft_watcher(net, set))
		return;

	nft_tell_watchers(net, set, 0);
	nft_backlog_commit(nft_compile_net(net));
}

static void nft_chain_adopt(struct net *net, struct nft_device_chain *chain)
{
	chain->owner = nft_compile_net(net);
	INIT_LIST_HEAD(&chain->backlog);
}

/* For a chain that is going. If no commit has said so, the commit mutex is held. */
void nft_compile_release(struct nft_chain *any)
{
	struct nft_device_chain *chain;

	if (!nft_is_device_chain(any) || !nft_device_chain(any)->owner)
		return;

	chain = nft_device_chain(any);
	nft_chain_withdraw(chain);
	list_del(&chain->backlog);
	mem_cgroup_put(chain->memcg);
	chain->owner = NULL;
}

static void nft_commit_touch(struct net *net, struct nft_chain *chain)
{
	if (!nft_is_base_chain(chain))
		nft_tell_watchers(net, chain, 0);
	else if (nft_is_device_chain(chain) && nft_device_chain(chain)->owner)
		nft_chain_changed(nft_device_chain(chain));
}

/* Returns whether it changes the elements of a set that packets may be using. */
static bool nft_commit_one(struct net *net, struct nft_trans *trans)
{
	const struct nft_set *set;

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
		nft_tell_watchers(net, nft_trans_chain(trans), 0);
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
		set = nft_trans_elem_set(trans);
		nft_compile_net(net)->stirred |= nft_set_bit(set);
		nft_tell_watchers(net, set, nft_set_bit(set));
		return nft_is_active(net, set);
	}

	return false;
}

/* @batch can no longer fail, and is about to take effect. */
void nft_compile_commit(struct net *net, const struct list_head *batch)
{
	struct nft_compile_net *cn = nft_compile_net(net);
	bool several = false, elements = false;
	const struct nft_table *table = NULL;
	struct nft_trans *trans;

	list_for_each_entry(trans, batch, list) {
		if (trans->table->family != NFPROTO_NETDEV && trans->table->family != NFPROTO_INET)
			continue;

		several |= table && table != trans->table;
		table = trans->table;
		elements |= nft_commit_one(net, trans);
	}
	if (!table)
		return;

	/* A key that moves between two sets must not be missed in the new one that it has
	 * left and then in an old copy of the one that it has joined.
	 */
	if (elements)
		cond_synchronize_rcu(cn->mixed);
	nft_backlog_cure(cn, several ? NULL : table);
	nft_backlog_commit(cn);

	/* Before the new generation. Pairs with nft_may_run_compiled(). */
	smp_wmb();
}
