// SPDX-License-Identifier: GPL-2.0
/* Bound how long a container can hold hookchain_mutex, which RTNL waits for.
 *
 * Building a pipeline matches each selector against each entry, so a device weighs
 * that product. The devices of a container have a limit on their total weight, and
 * no change builds a pipeline twice. Staging has the same limit on its own work.
 *
 * A container is a child of the initial user namespace, with all that is below it:
 * a device can take lines along from one of its network namespaces to another.
 */

#include <linux/slab.h>
#include <linux/user_namespace.h>
#include <linux/xarray.h>

#include "core.h"

/* Comparing this many bytes is one unit of work. */
#define HOOKCHAIN_UNIT_BYTES	32

/* An nft entry can get a name eight times as long as any other, by a rename that cannot fail. */
#define HOOKCHAIN_NFT_SIZE	8

/**
 * struct hookchain_quota - one container
 * @refs: from its network namespaces, and from its devices that weigh anything
 * @inum: of its topmost user namespace
 * @weight: of those devices
 * @turn: taken before hookchain_mutex, so that its requests are one waiter there
 */
struct hookchain_quota {
	unsigned int refs;
	unsigned int inum;
	u64 weight;
	struct mutex turn;
};

static DEFINE_XARRAY_FLAGS(hookchain_quotas, XA_FLAGS_ACCOUNT);

static struct hookchain_quota *hookchain_quota_create(unsigned int inum)
{
	struct hookchain_quota *quota = kzalloc(sizeof(*quota), GFP_KERNEL_ACCOUNT);

	if (!quota || xa_insert(&hookchain_quotas, inum, quota, GFP_KERNEL_ACCOUNT)) {
		kfree(quota);
		return NULL;
	}

	quota->inum = inum;
	mutex_init(&quota->turn);

	return quota;
}

static void hookchain_quota_put(struct hookchain_quota *quota)
{
	lockdep_assert_held(&hookchain_mutex);

	if (quota && !--quota->refs) {
		xa_erase(&hookchain_quotas, quota->inum);
		kfree(quota);
	}
}

int hookchain_quota_init(struct hookchain_net *hn)
{
	const struct user_namespace *top = hn->net->user_ns;

	if (!top->parent)
		return 0;
	while (top->level > 1)
		top = top->parent;

	guard(mutex)(&hookchain_mutex);
	hn->quota = xa_load(&hookchain_quotas, top->ns.inum) ?:
		    hookchain_quota_create(top->ns.inum);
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

/* A star that is not at the end makes a match start again at each byte of the name. */
unsigned int hookchain_glob_weight(const char *glob)
{
	size_t len = strlen(glob ?: "");

	return 1 + (len && memchr(glob, '*', len - 1) ? len : len / HOOKCHAIN_UNIT_BYTES);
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

/* Returns how many hooks, filters and lines @point has, and adds its lines' weight to @lines. */
static u64 hookchain_point_size(const struct hookchain_point *point, u64 *lines)
{
	const struct hookchain_placement *placement;
	const struct hookchain_entry *entry;
	u64 size;

	if (!point)
		return 0;

	size = point->nr_placements + point->nr_tc_filters;
	hookchain_for_each(placement, &point->placements)
		*lines += hookchain_line_weight(placement->line);
	hookchain_for_each(entry, &point->entries) {
		if (entry->kind != HOOKCHAIN_KIND_TC)
			size += entry->kind == HOOKCHAIN_KIND_NFT ? HOOKCHAIN_NFT_SIZE : 1;
		*lines += entry->line ? hookchain_line_weight(entry->line) : 0;
	}

	return size;
}

/* The points are taken together because a placement at early reaches into ingress. */
static u64 hookchain_dev_weight(const struct net_device *dev)
{
	u64 size = 0, lines = 1;
	int id;

	for (id = 0; id < HOOKCHAIN_POINTS; id++)
		size += hookchain_point_size(hookchain_point(dev, id), &lines);

	return size * lines;
}

/* A device that is being freed may have outlived its namespace. */
static struct hookchain_quota *hookchain_dev_quota(const struct net_device *dev)
{
	return dev->reg_state > NETREG_UNREGISTERING ? NULL : hookchain_net(dev_net(dev))->quota;
}

/* Bring the account up to date for a device that has, or had, a point. */
void hookchain_quota_update(const struct net_device *dev)
{
	struct hookchain_quota *quota = hookchain_dev_quota(dev), *old = dev->hookchain->quota;
	struct hookchain_dev *state = dev->hookchain;

	if (old)
		old->weight -= state->weight;

	state->weight = quota ? hookchain_dev_weight(dev) : 0;
	state->quota = state->weight ? quota : NULL;
	if (state->quota) {
		quota->weight += state->weight;
		quota->refs++;
	}
	hookchain_quota_put(old);
}

/* The same, after an addition that can be taken back. A full container does not
 * keep the host out, but a worker has the host's privilege without being the host.
 */
int hookchain_quota_charge(const struct net_device *dev, struct netlink_ext_ack *extack)
{
	const struct hookchain_dev *state = dev->hookchain;
	u64 before = state->weight;

	hookchain_quota_update(dev);
	if (state->weight <= before || state->quota->weight <= HOOKCHAIN_MAX_WEIGHT ||
	    (!hookchain_level(dev_net(dev), NULL) && !current_work()))
		return 0;

	NL_SET_ERR_MSG_FMT(extack, "A user namespace's entries times selectors come to at most %d",
			   HOOKCHAIN_MAX_WEIGHT);

	return -E2BIG;
}

/* Count a walk through @point, which may be NULL, on behalf of @line, which may be too. */
void hookchain_quota_spend(struct hookchain_change *change, const struct hookchain_point *point,
			   const struct hookchain_line *line)
{
	u64 size = 1, unused = 0;

	if (point && hookchain_dev_quota(point->dev))
		size += hookchain_point_size(point, &unused);

	change->work += size * (line ? hookchain_line_weight(line) : 1);
}

/* May someone at @level go on staging? */
int hookchain_quota_check(const struct hookchain_change *change, int level)
{
	if (!level || change->work <= HOOKCHAIN_MAX_WEIGHT)
		return 0;

	NL_SET_ERR_MSG(change->extack, "This is too much for one transaction of a user namespace");

	return -E2BIG;
}
