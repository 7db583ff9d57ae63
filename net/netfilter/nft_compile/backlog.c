// SPDX-License-Identifier: GPL-2.0
/* When chains are compiled. */

#include "chain.h"

/* Changes come in bursts. Wait for a lull, but not for ever. */
#define NFT_COMPILE_LULL	(HZ / 50)
#define NFT_COMPILE_PATIENCE	HZ

/* A set whose elements have changed may change again. For this long it is not copied. */
#define NFT_COMPILE_CALM	(5 * HZ)

/* The wait after a failure, and how often it doubles. */
#define NFT_COMPILE_RETRY	(60 * HZ)
#define NFT_COMPILE_BACKOFF	10U

/* Commits wait while a chain is compiled, so its namespace then rests this many times as long. */
#define NFT_COMPILE_REST	10

static u64 nft_backlog_due(const struct nft_backlog *backlog)
{
	return list_empty(&backlog->chains) ? U64_MAX : backlog->due;
}

static void nft_backlog_schedule(struct nft_compile_net *cn)
{
	u64 due = min3(nft_backlog_due(&cn->changed), nft_backlog_due(&cn->calming),
		       nft_backlog_due(&cn->failed));

	if (due != U64_MAX)
		mod_delayed_work(cn->pool->queue, &cn->work,
				 max_t(s64, max(due, cn->rested) - get_jiffies_64(), 0));
}

static void nft_backlog_defer(struct nft_backlog *backlog, struct nft_device_chain *chain,
			      unsigned long delay)
{
	if (list_empty(&backlog->chains))
		backlog->due = get_jiffies_64() + delay;
	list_add_tail(&chain->backlog, &backlog->chains);
}

/* Make the chain run as the sysctl says. */
static void nft_backlog_serve(struct nft_device_chain *chain)
{
	struct nft_compile_net *cn = chain->owner;
	enum nft_engine engine = nft_compile_engine(cn);

	list_del_init(&chain->backlog);
	if (engine == NFT_ENGINE_INTERPRETER)
		nft_chain_withdraw(chain);
	else if (!nft_chain_compile(chain, engine))
		nft_backlog_defer(&cn->failed, chain, NFT_COMPILE_RETRY << cn->retries);
	else if (chain->busy)
		nft_backlog_defer(&cn->calming, chain, NFT_COMPILE_CALM);
}

/* Do so now, with copies of all the sets that can have one. */
void nft_backlog_settle(struct nft_device_chain *chain)
{
	if (chain->engine == nft_compile_engine(chain->owner) && !chain->busy)
		return;

	chain->busy = 0;
	nft_backlog_serve(chain);
	nft_backlog_schedule(chain->owner);
}

/* Compile again the chains that have a busy set which has stopped changing. */
static void nft_backlog_calm(struct nft_compile_net *cn)
{
	struct nft_device_chain *chain, *next;

	list_for_each_entry_safe(chain, next, &cn->calming.chains, backlog) {
		if (chain->busy & ~cn->stirred)
			list_move_tail(&chain->backlog, &cn->changed.chains);
		chain->busy &= cn->stirred;
	}
	cn->stirred = 0;
	cn->calming.due = get_jiffies_64() + NFT_COMPILE_CALM;
}

static void nft_backlog_serve_one(struct nft_compile_net *cn)
{
	u64 start = get_jiffies_64(), end;

	if (nft_backlog_due(&cn->calming) <= start)
		nft_backlog_calm(cn);
	if (nft_backlog_due(&cn->failed) <= start) {
		list_splice_tail_init(&cn->failed.chains, &cn->changed.chains);
		cn->retries = min(cn->retries + 1, NFT_COMPILE_BACKOFF);
	}
	if (nft_backlog_due(&cn->changed) > start || cn->rested > start)
		return;

	nft_backlog_serve(list_first_entry(&cn->changed.chains, struct nft_device_chain, backlog));

	end = get_jiffies_64();
	cn->rested = end + NFT_COMPILE_REST * (end - start);
}

static void nft_backlog_work(struct work_struct *work)
{
	struct nft_compile_net *cn = container_of(work, struct nft_compile_net, work.work);
	struct mutex *commit_mutex = &nft_pernet(cn->net)->commit_mutex;

	/* Other namespaces are behind this one in the queue. */
	if (!mutex_trylock(commit_mutex)) {
		queue_delayed_work(cn->pool->queue, &cn->work, NFT_COMPILE_LULL);
		return;
	}

	nft_backlog_serve_one(cn);
	nft_backlog_schedule(cn);
	mutex_unlock(commit_mutex);
}

/* The chain has lost its program, or is new. nft_backlog_commit() follows. */
void nft_backlog_add(struct nft_device_chain *chain)
{
	struct nft_compile_net *cn = chain->owner;

	if (list_empty(&cn->changed.chains))
		cn->deadline = get_jiffies_64() + NFT_COMPILE_PATIENCE;
	list_move_tail(&chain->backlog, &cn->changed.chains);
}

/* A commit to @table, or to several if that is NULL, may have cured its failures. */
void nft_backlog_cure(struct nft_compile_net *cn, const struct nft_table *table)
{
	struct nft_device_chain *chain, *next;

	list_for_each_entry_safe(chain, next, &cn->failed.chains, backlog)
		if (!table || chain->base.chain.table == table)
			nft_backlog_add(chain);

	if (list_empty(&cn->failed.chains))
		cn->retries = 0;
}

/* The lull begins anew. */
void nft_backlog_commit(struct nft_compile_net *cn)
{
	cn->changed.due = min(get_jiffies_64() + NFT_COMPILE_LULL, cn->deadline);
	nft_backlog_schedule(cn);
}

void nft_backlog_init(struct nft_compile_net *cn)
{
	INIT_DELAYED_WORK(&cn->work, nft_backlog_work);
	INIT_LIST_HEAD(&cn->changed.chains);
	INIT_LIST_HEAD(&cn->calming.chains);
	INIT_LIST_HEAD(&cn->failed.chains);
}
