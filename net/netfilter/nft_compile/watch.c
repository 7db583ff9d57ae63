// SPDX-License-Identifier: GPL-2.0
/* Which base chains have a program that was made from a given chain or set. */

#include <linux/rhashtable.h>

#include "chain.h"

struct nft_watch_key {
	const struct net *net;
	const void *object;
};

/* It lasts while it has watches. Other namespaces' lookups may pass through it. */
struct nft_watched {
	struct rhash_head node;
	struct nft_watch_key key;
	struct list_head watches;
	struct rcu_head rcu;
};

struct nft_watch {
	struct list_head node;
	struct nft_watched *watched;
	struct nft_device_chain *chain;
};

static const struct rhashtable_params nft_watched_params = {
	.head_offset		= offsetof(struct nft_watched, node),
	.key_offset		= offsetof(struct nft_watched, key),
	.key_len		= sizeof(struct nft_watch_key),
	.automatic_shrinking	= true,
};

static struct rhashtable nft_watched_table;

static struct nft_watched *nft_watched_find(const struct net *net, const void *object)
{
	const struct nft_watch_key key = { net, object };

	return rhashtable_lookup_fast(&nft_watched_table, &key, nft_watched_params);
}

static struct nft_watched *nft_watched_create(const struct net *net, const void *object)
{
	struct nft_watched *watched = kzalloc(sizeof(*watched), NFT_COMPILE_GFP);

	if (!watched)
		return NULL;

	watched->key = (struct nft_watch_key){ net, object };
	INIT_LIST_HEAD(&watched->watches);
	if (!rhashtable_insert_fast(&nft_watched_table, &watched->node, nft_watched_params))
		return watched;

	kfree(watched);

	return NULL;
}

static int nft_watch_one(struct nft_device_chain *chain, const void *object)
{
	struct nft_watch *watch = &chain->watches[chain->nr_watches];
	const struct net *net = chain->owner->net;

	watch->watched = nft_watched_find(net, object) ?: nft_watched_create(net, object);
	if (!watch->watched)
		return -ENOMEM;

	watch->chain = chain;
	list_add(&watch->node, &watch->watched->watches);
	chain->nr_watches++;
	cond_resched();

	return 0;
}

static size_t nft_watch_count(const struct nft_compiler *c)
{
	return c->program->chains.len + c->mirrors.len;
}

/* At most this much memory goes to watching what @c read. */
size_t nft_watch_size(const struct nft_compiler *c)
{
	return nft_watch_count(c) *
	       (sizeof(struct nft_watch) + sizeof(struct nft_watched) + 2 * sizeof(void *));
}

/* After a failure some watches remain. */
int nft_watch_all(struct nft_device_chain *chain, const struct nft_compiler *c)
{
	const struct nft_program *program = c->program;
	const struct nft_mirror *mirror;
	int err = 0;
	u32 i;

	chain->watches = kvcalloc(nft_watch_count(c), sizeof(*chain->watches), NFT_COMPILE_GFP);
	if (!chain->watches)
		return -ENOMEM;

	for (i = 1; i < program->chains.len && !err; i++)
		err = nft_watch_one(chain, program->chains.at[i].chain);

	for (i = 0; i < c->mirrors.len && !err; i++) {
		mirror = &c->mirrors.at[i];
		if (!nft_set_is_anonymous(mirror->set) && (mirror->copied || mirror->reached))
			err = nft_watch_one(chain, mirror->set);
	}

	return err;
}

void nft_watch_none(struct nft_device_chain *chain)
{
	struct nft_watch *watch;

	while (chain->nr_watches) {
		watch = &chain->watches[--chain->nr_watches];
		list_del(&watch->node);
		if (list_empty(&watch->watched->watches)) {
			rhashtable_remove_fast(&nft_watched_table, &watch->watched->node,
					       nft_watched_params);
			kfree_rcu(watch->watched, rcu);
		}
		cond_resched();
	}

	kvfree(chain->watches);
	chain->watches = NULL;
}

/* Any one of them, or NULL. */
struct nft_device_chain *nft_watcher(const struct net *net, const void *chain_or_set)
{
	struct nft_watched *watched = nft_watched_find(net, chain_or_set);

	return watched ? list_first_entry(&watched->watches, struct nft_watch, node)->chain : NULL;
}

int __init nft_watch_init(void)
{
	return rhashtable_init(&nft_watched_table, &nft_watched_params);
}

void nft_watch_exit(void)
{
	rhashtable_destroy(&nft_watched_table);
}
