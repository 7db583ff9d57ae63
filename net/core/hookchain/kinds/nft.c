// SPDX-License-Identifier: GPL-2.0
/* nft entries follow a device's netfilter hooks. They are told apart by their
 * ops, since a chain and the one that replaces it are hooked at the same time.
 */

#include <linux/export.h>
#include <net/netfilter/nft_compile.h>

#include "core.h"

/* Room for any name, so that following a rename needs no memory. */
#define HOOKCHAIN_NFT_NAME_SIZE	(sizeof("netdev//") + 2 * (NFT_NAME_MAXLEN - 1))

static void hookchain_nft_load(const struct hookchain_entry *entry, struct hookchain_slot *slot)
{
	slot->op = HOOKCHAIN_OP_NFT;
	slot->nft.hook = entry->nft.ops->hook;
	slot->nft.priv = entry->nft.ops->priv;
}

static void hookchain_nft_release(struct hookchain_entry *entry)
{
	if (entry->pending)
		list_del(&entry->nft.pending);
}

static enum hookchain_engine hookchain_nft_engine(const struct hookchain_entry *entry)
{
	const struct nf_hook_ops *ops = entry->nft.ops;
	const struct nft_device_chain *chain;

	if (ops->hook_ops_type != NF_HOOK_OP_NF_TABLES)
		return HOOKCHAIN_ENGINE_STOCK;

	chain = nft_device_chain(ops->priv);
	if (READ_ONCE(chain->code))
		return HOOKCHAIN_ENGINE_NATIVE;
	if (rcu_access_pointer(chain->program))
		return HOOKCHAIN_ENGINE_LOOKUP;

	return HOOKCHAIN_ENGINE_STOCK;
}

const struct hookchain_kind_ops hookchain_nft_ops = {
	.skipped_on	= BIT(HOOKCHAIN_PATH_REDIRECT) | BIT(HOOKCHAIN_PATH_XSK) |
			  BIT(HOOKCHAIN_PATH_IFB),
	.load		= hookchain_nft_load,
	.engine		= hookchain_nft_engine,
	.release	= hookchain_nft_release,
};

static const char *hookchain_nft_family(const struct nft_table *table)
{
	switch (table->family) {
	case NFPROTO_NETDEV:
		return "netdev";
	case NFPROTO_IPV4:
		return "ip";
	case NFPROTO_IPV6:
		return "ip6";
	default:
		return "inet";
	}
}

static bool hookchain_nft_is_nf_tables(const struct nf_hook_ops *ops)
{
	return ops->hook_ops_type == NF_HOOK_OP_NF_TABLES ||
	       ops->hook_ops_type == NF_HOOK_OP_NFT_FT;
}

/* nf_tables holds its commit mutex, so the names stand still. */
static void hookchain_nft_name(char *name, const struct nf_hook_ops *ops)
{
	const struct nft_flowtable *flowtable;
	const struct nft_chain *chain;

	if (ops->hook_ops_type == NF_HOOK_OP_NF_TABLES) {
		chain = ops->priv;
		snprintf(name, HOOKCHAIN_NFT_NAME_SIZE, "%s/%s/%s",
			 hookchain_nft_family(chain->table), chain->table->name, chain->name);
	} else if (ops->hook_ops_type == NF_HOOK_OP_NFT_FT) {
		flowtable = container_of(ops->priv, struct nft_flowtable, data);
		snprintf(name, HOOKCHAIN_NFT_NAME_SIZE, "%s/%s/%s",
			 hookchain_nft_family(flowtable->table), flowtable->table->name,
			 flowtable->name);
	} else if (IS_ENABLED(CONFIG_KALLSYMS)) {
		/* Cut off " [module]". */
		snprintf(name, HOOKCHAIN_NFT_NAME_SIZE, "%ps", ops->hook);
		*strchrnul(name, ' ') = '\0';
	}
}

struct hookchain_entry *hookchain_nft_find(const struct hookchain_point *point,
					   const struct nf_hook_ops *ops)
{
	struct hookchain_entry *entry;

	if (!point)
		return NULL;

	hookchain_for_each(entry, &point->entries)
		if (entry->kind == HOOKCHAIN_KIND_NFT && entry->nft.ops == ops)
			return entry;

	return NULL;
}

/* At equal priority, the newer hook runs first. */
static struct hookchain_entry *hookchain_nft_successor(const struct hookchain_point *point,
						       int priority)
{
	struct hookchain_entry *entry;

	hookchain_for_each(entry, &point->entries)
		if (entry->kind == HOOKCHAIN_KIND_NFT && !entry->leaving &&
		    entry->nft.ops->priority >= priority)
			return entry;

	return NULL;
}

static struct hookchain_entry *hookchain_nft_create(struct hookchain_point *point,
						    const struct nf_hook_ops *ops, int level,
						    bool pending)
{
	struct hookchain_entry *entry;

	entry = hookchain_entry_create(HOOKCHAIN_KIND_NFT, level, "hook", HOOKCHAIN_NFT_NAME_SIZE);
	if (!entry)
		return NULL;

	entry->nft.ops = ops;
	entry->nft.point = point;
	entry->pending = pending;
	if (pending)
		list_add_tail(&entry->nft.pending, &hookchain_net(dev_net(ops->dev))->nft_pending);

	return entry;
}

/* An entry for the same hook at another point. It follows the hook as @origin does. */
struct hookchain_entry *hookchain_nft_clone(const struct hookchain_entry *origin,
					    struct hookchain_point *point)
{
	struct hookchain_entry *entry;

	entry = hookchain_nft_create(point, origin->nft.ops, origin->level, origin->pending);
	if (entry) {
		strscpy(entry->name, origin->name, HOOKCHAIN_NFT_NAME_SIZE);
		entry->leaving = origin->leaving;
	}

	return entry;
}

static int hookchain_nft_stage(struct hookchain_change *change, const struct nf_hook_ops *ops,
			       bool ingress)
{
	struct hookchain_point *point;
	struct hookchain_entry *entry;

	point = hookchain_change_point(change, ops->dev, hookchain_point_id(ingress));
	if (!point)
		return -ENOMEM;

	entry = hookchain_nft_create(point, ops, hookchain_level(dev_net(ops->dev), NULL),
				     hookchain_nft_is_nf_tables(ops));
	if (!entry)
		return -ENOMEM;

	hookchain_nft_name(entry->name, ops);
	hookchain_entry_add(change, point, entry, hookchain_nft_successor(point, ops->priority));

	return 0;
}

int hookchain_nft_register(const struct nf_hook_ops *ops, bool ingress)
{
	DEFINE_HOOKCHAIN_CHANGE(change);

	guard(mutex)(&hookchain_mutex);

	return hookchain_change_commit(&change, hookchain_nft_stage(&change, ops, ingress));
}

static bool hookchain_entry_is_nf_tables(const struct hookchain_entry *entry)
{
	return entry->kind == HOOKCHAIN_KIND_NFT && hookchain_nft_is_nf_tables(entry->nft.ops);
}

/* nf_tables is about to take all its hooks off a device or namespace that is going. It does
 * so one by one, under locks that everybody needs, which would mean a pipeline for each.
 */
void hookchain_nft_shed(struct net_device *dev)
{
	hookchain_dev_remove_entries(dev, hookchain_entry_is_nf_tables);
}

void hookchain_nft_unregister(const struct nf_hook_ops *ops, bool ingress)
{
	struct hookchain_point *point;
	struct hookchain_entry *entry;
	DEFINE_HOOKCHAIN_CHANGE(change);

	guard(mutex)(&hookchain_mutex);

	point = hookchain_point(ops->dev, hookchain_point_id(ingress));
	entry = hookchain_nft_find(point, ops);
	if (!entry) {
		WARN_ON_ONCE(!hookchain_nft_is_nf_tables(ops));
		return;
	}

	if (hookchain_nft_is_nf_tables(ops) && !check_net(dev_net(ops->dev))) {
		hookchain_nft_shed(ops->dev);
		return;
	}

	hookchain_entry_remove(&change, point, entry);
	hookchain_change_commit(&change, 0);
}

/* Have @update stage a change to each of a chain's entries. A dormant chain has none. */
static void hookchain_nft_update(struct hookchain_change *change, const struct nft_chain *chain,
				 void (*update)(struct hookchain_change *change,
						struct hookchain_entry *entry))
{
	struct hookchain_entry *entry;
	const struct nft_hook *hook;
	int id;

	list_for_each_entry(hook, &nft_base_chain(chain)->hook_list, list) {
		for (id = 0; id < HOOKCHAIN_POINTS; id++) {
			entry = hookchain_nft_find(hookchain_point(hook->ops.dev, id), &hook->ops);
			if (entry)
				update(change, entry);
		}
	}
}

static void hookchain_nft_follow_name(struct hookchain_change *change,
				      struct hookchain_entry *entry)
{
	char name[HOOKCHAIN_NFT_NAME_SIZE];

	hookchain_nft_name(name, entry->nft.ops);
	if (!strcmp(name, entry->name))
		return;

	strscpy(entry->name, name, HOOKCHAIN_NFT_NAME_SIZE);
	hookchain_entry_update(change, entry->nft.point, entry, HOOKCHAIN_NEED_REVIEW);
}

/* @chain has been updated, perhaps with a new name. */
void hookchain_nft_rename(struct nft_chain *chain)
{
	DEFINE_HOOKCHAIN_CHANGE(change);

	if (!nft_is_device_chain(chain))
		return;

	guard(mutex)(&hookchain_mutex);
	hookchain_nft_update(&change, chain, hookchain_nft_follow_name);
	hookchain_change_commit(&change, 0);
}
EXPORT_SYMBOL_GPL(hookchain_nft_rename);

/* nf_tables would do this only after unhooking the chains that these replace. A
 * new chain has a genmask, and may get its policy from a later update.
 */
static void hookchain_nft_set_drop_policies(const struct list_head *batch)
{
	struct nft_trans *trans;

	list_for_each_entry(trans, batch, list)
		if (trans->msg_type == NFT_MSG_NEWCHAIN && nft_trans_chain(trans)->genmask &&
		    nft_trans_chain_policy(trans) == NF_DROP &&
		    nft_is_device_chain(nft_trans_chain(trans)))
			WRITE_ONCE(nft_base_chain(nft_trans_chain(trans))->policy, NF_DROP);
}

static bool hookchain_nft_has_pending(const struct hookchain_point *point)
{
	const struct hookchain_entry *entry;

	hookchain_for_each(entry, &point->entries)
		if (entry->kind == HOOKCHAIN_KIND_NFT && entry->pending)
			return true;

	return false;
}

static void hookchain_nft_mark_leaving(struct hookchain_change *change,
				       struct hookchain_entry *entry)
{
	struct hookchain_point *point = entry->nft.point;

	entry->leaving = true;
	if (hookchain_terms_require(point) || hookchain_nft_has_pending(point))
		hookchain_change_touch(change, point, HOOKCHAIN_NEED_TIDYING);
}

/* A packet that meets a new chain before the old one can find both empty. Avoid that
 * where it can be done without changing the order of the chains that have rules,
 * before the commit or after it.
 */
static void hookchain_nft_hand_over(struct hookchain_point *point)
{
	struct hookchain_entry *entry, *next, *first_new = NULL;

	hookchain_for_each_safe(entry, next, &point->entries) {
		if (entry->kind != HOOKCHAIN_KIND_NFT)
			continue;

		if (entry->leaving && first_new)
			list_move_tail(&entry->link.node, &first_new->link.node);
		else if (!entry->leaving)
			first_new = entry->pending ? first_new ?: entry : NULL;
	}
}

static bool hookchain_nft_deletes_chain(struct nft_trans *trans)
{
	return (trans->msg_type == NFT_MSG_DELCHAIN || trans->msg_type == NFT_MSG_DESTROYCHAIN) &&
	       !nft_trans_chain_update(trans) &&
	       nft_is_device_chain(nft_trans_chain(trans));
}

/* The chains that @batch deletes are about to lose their rules, and be unhooked later. */
void hookchain_nft_commit_begin(const struct list_head *batch)
{
	bool changed = false, required = false;
	DEFINE_HOOKCHAIN_CHANGE(change);
	struct hookchain_point *point;
	struct nft_trans *trans;

	list_for_each_entry(trans, batch, list)
		if (hookchain_nft_deletes_chain(trans))
			break;
	if (list_entry_is_head(trans, batch, list))
		return;

	mutex_lock(&hookchain_mutex);
	list_for_each_entry_from(trans, batch, list)
		if (hookchain_nft_deletes_chain(trans))
			hookchain_nft_update(&change, nft_trans_chain(trans),
					     hookchain_nft_mark_leaving);
	list_for_each_entry(point, &change.points, change.node) {
		hookchain_nft_hand_over(point);
		required |= hookchain_terms_require(point);
		changed = true;
	}
	hookchain_change_commit(&change, 0);
	if (changed)
		hookchain_drain_note();
	mutex_unlock(&hookchain_mutex);

	if (changed)
		hookchain_drain();

	/* Here a moment of dropping too much is better than one of dropping too little. */
	if (required)
		hookchain_nft_set_drop_policies(batch);
}
EXPORT_SYMBOL_GPL(hookchain_nft_commit_begin);

/* The chains that @batch hooked have just got their rules. */
void hookchain_nft_commit(struct net *net, const struct list_head *batch)
{
	struct list_head *pending = &hookchain_net(net)->nft_pending;
	struct hookchain_entry *entry, *next;
	DEFINE_HOOKCHAIN_CHANGE(change);

	/* Only the holder of the commit mutex adds to the list. */
	if (list_empty(pending))
		return;

	hookchain_nft_set_drop_policies(batch);

	guard(mutex)(&hookchain_mutex);
	list_for_each_entry_safe(entry, next, pending, nft.pending) {
		list_del(&entry->nft.pending);
		entry->pending = false;
		hookchain_entry_update(&change, entry->nft.point, entry, HOOKCHAIN_NEED_NOTHING);
	}
	hookchain_change_commit(&change, 0);
}
EXPORT_SYMBOL_GPL(hookchain_nft_commit);
