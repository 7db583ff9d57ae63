// SPDX-License-Identifier: GPL-2.0
/* Bound how long a container can hold hookchain_mutex, which RTNL waits for.
 *
 * Building a pipeline matches each selector against each entry, so a device weighs
 * that product. The devices of a container have a limit on their total weight, and
 * no change builds a pipeline twice. Staging has a limit on its own work.
 *
 * A container is a child of the initial user namespace, with all that is below it:
 * a device can take lines along from one of its network namespaces to another.
 * Anyone can make more of those, so all that one user other than root owns are one.
 */

#include <linux/slab.h>
#include <linux/user_namespace.h>
#include <linux/xarray.h>

#include "core.h"

/* Comparing this many bytes is one unit of work. */
#define HOOKCHAIN_UNIT_BYTES	32

/* An nft entry can get a name eight times as long as any other, by a rename that cannot fail. */
#define HOOKCHAIN_NFT_SIZE	8

/* A device's weight counts again for every so many nft entries. */
#define HOOKCHAIN_NFT_REBUILDS	4

/* Enough to take back, in one transaction, all that a container can have. */
#define HOOKCHAIN_MAX_WORK	(4 * HOOKCHAIN_MAX_WEIGHT)

/**
 * struct hookchain_quota - one container
 * @refs: from its network namespaces, and from its devices that weigh anything
 * @key: its owner, or the inode number of its topmost user namespace
 * @weight: of those devices
 * @turn: taken before hookchain_mutex, so that its requests are one waiter there
 */
struct hookchain_quota {
	unsigned int refs;
	unsigned int key;
	u64 weight;
	struct mutex turn; /* guards nothing: it is a queue */
};

static DEFINE_XARRAY_FLAGS(hookchain_quotas, XA_FLAGS_ACCOUNT);

static struct hookchain_quota *hookchain_quota_create(unsigned int key)
{
	struct hookchain_quota *quota = kzalloc(sizeof(*quota), GFP_KERNEL_ACCOUNT);

	if (!quota || xa_insert(&hookchain_quotas, key, quota, GFP_KERNEL_ACCOUNT)) {
		kfree(quota);
		return NULL;
	}

	quota->key = key;
	mutex_init(&quota->turn);

	return quota;
}

static void hookchain_quota_put(struct hookchain_quota *quota)
{
	lockdep_assert_held(&hookchain_mutex);

	if (quota && !--quota->refs) {
		xa_erase(&hookchain_quotas, quota->key);
		kfree(quota);
	}
}

int hookchain_quota_init(struct hookchain_net *hn)
{
	const struct user_namespace *top = hn->net->user_ns;
	unsigned int key;

	if (!top->parent)
		return 0;
	while (top->level > 1)
		top = top->parent;
	key = from_kuid(&init_user_ns, top->owner) ?: top->ns.inum;

	guard(mutex)(&hookchain_mutex);
	hn->quota = xa_load(&hookchain_quotas, key) ?: hookchain_quota_create(key);
	if (!hn->quota)
		return -ENOMEM;

	hn->quota->refs++;

	return 0;
}

void hookchain_quota_exit(struct hookchain_net *hn)
{
	if (!hn->quota)
		return;

	guard(mutex)(&hookchain_mutex);
	hookchain_quota_put(hn->quota);
}

/* Take hookchain_mutex for a request to @net, which may be NULL. Never under RTNL. */
struct hookchain_quota *hookchain_turn_begin(const struct net *net)
{
	struct hookchain_quota *quota = NULL;

	if (net && hookchain_level(net, NULL)) {
		quota = hookchain_net(net)->quota;
		mutex_lock(&quota->turn);
	}
	mutex_lock(&hookchain_mutex);

	return quota;
}

void hookchain_turn_end(struct hookchain_quota *quota)
{
	mutex_unlock(&hookchain_mutex);
	if (quota)
		mutex_unlock(&quota->turn);
}

/* A star that is not at the end makes a match start again at each byte of the name, and
 * each bracket may make it read the rest of the pattern.
 */
unsigned int hookchain_glob_weight(const char *glob)
{
	unsigned int len, brackets = 0;
	bool restarts = false;

	for (len = 0; glob && glob[len]; len++) {
		restarts |= glob[len] == '*' && glob[len + 1];
		brackets += glob[len] == '[';
	}

	return (1 + (restarts ? len : len / HOOKCHAIN_UNIT_BYTES)) * (1 + brackets);
}

/* The host's own selectors are free. */
static unsigned int hookchain_line_weight(const struct hookchain_line *line)
{
	const struct hookchain_position *position = &line->terms.position;

	if (!line->terms.level)
		return 0;

	return (line->placement ? hookchain_glob_weight(line->selector.glob) : 1) +
	       (position->anchor.glob ? hookchain_glob_weight(position->anchor.glob) : 0) +
	       hookchain_position_is_relative(position);
}

struct hookchain_load {
	u64 size;	/* of the hooks, filters and lines */
	u64 lines;	/* the lines' weight */
	u64 nft;	/* how many nft entries there are */
};

static void hookchain_load_add(struct hookchain_load *load, const struct hookchain_point *point)
{
	const struct hookchain_placement *placement;
	const struct hookchain_entry *entry;

	if (!point)
		return;

	load->size += point->nr_placements;
	if (IS_ENABLED(CONFIG_NET_CLS_ACT))
		load->size += hookchain_tc_count(point);
	hookchain_for_each(placement, &point->placements)
		load->lines += hookchain_line_weight(placement->line);
	hookchain_for_each(entry, &point->entries) {
		if (entry->kind != HOOKCHAIN_KIND_TC)
			load->size += entry->kind == HOOKCHAIN_KIND_NFT ? HOOKCHAIN_NFT_SIZE : 1;
		load->nft += entry->kind == HOOKCHAIN_KIND_NFT;
		load->lines += entry->line ? hookchain_line_weight(entry->line) : 0;
	}
}

/* The points are taken together because a placement at early reaches into ingress.
 * nf_tables adds and removes hooks one by one, each with a pipeline, and all under
 * its commit mutex. RTNL waits for that too, when a device goes.
 */
static u64 hookchain_dev_weight(const struct net_device *dev)
{
	struct hookchain_load load = {};
	int id;

	for (id = 0; id < HOOKCHAIN_POINTS; id++)
		hookchain_load_add(&load, hookchain_point(dev, id));

	return load.size * (1 + load.lines) * (1 + load.nft / HOOKCHAIN_NFT_REBUILDS);
}

/* A device that is being freed may have outlived its namespace. */
static struct hookchain_quota *hookchain_dev_quota(const struct net_device *dev)
{
	return dev->reg_state > NETREG_UNREGISTERING ? NULL : hookchain_net(dev_net(dev))->quota;
}

/* Weigh a device that has, or had, a point. Returns whether it has grown. */
bool hookchain_quota_update(const struct net_device *dev)
{
	struct hookchain_quota *quota = hookchain_dev_quota(dev), *old = dev->hookchain->quota;
	struct hookchain_dev *state = dev->hookchain;
	u64 before = state->weight;

	if (old)
		old->weight -= before;

	state->weight = quota ? hookchain_dev_weight(dev) : 0;
	state->quota = state->weight ? quota : NULL;
	if (state->quota) {
		quota->weight += state->weight;
		quota->refs++;
	}
	hookchain_quota_put(old);

	return state->weight > before;
}

/* May a device in @net stay as it has grown? A full container does not keep the host
 * out, but a worker has the host's privilege without being the host.
 */
int hookchain_quota_admit(const struct net *net, struct netlink_ext_ack *extack)
{
	if (hookchain_net(net)->quota->weight <= HOOKCHAIN_MAX_WEIGHT ||
	    (!hookchain_level(net, NULL) && !current_work()))
		return 0;

	NL_SET_ERR_MSG_FMT(extack, "A user namespace's entries times selectors come to at most %d",
			   HOOKCHAIN_MAX_WEIGHT);

	return -E2BIG;
}

/* Count a walk through @point, which may be NULL, on behalf of @line, which may be too. */
void hookchain_quota_spend(struct hookchain_change *change, const struct hookchain_point *point,
			   const struct hookchain_line *line)
{
	struct hookchain_load load = { .size = 1 };

	if (point && hookchain_dev_quota(point->dev))
		hookchain_load_add(&load, point);

	change->work += line ? load.size * hookchain_line_weight(line) : load.size + load.lines;
}

/* May someone at @level go on staging? */
int hookchain_quota_check(const struct hookchain_change *change, int level)
{
	if (!level || change->work <= HOOKCHAIN_MAX_WORK)
		return 0;

	NL_SET_ERR_MSG(change->extack, "This is too much for one transaction of a user namespace");

	return -E2BIG;
}
