// SPDX-License-Identifier: GPL-2.0
/* Follow devices as they come, go, move and change their names. */

#include <linux/glob.h>
#include <linux/rtnetlink.h>
#include <linux/user_namespace.h>

#include "core.h"

/* While a device is renamed it answers to both names. RTNL allows one at a time. */
static struct {
	const struct net_device *dev;
	char from[IFNAMSIZ];
	char to[IFNAMSIZ];
} hookchain_renaming;

bool hookchain_dev_matches(const struct net_device *dev, const char *pattern)
{
	lockdep_assert_held(&hookchain_mutex);

	if (dev != hookchain_renaming.dev)
		return glob_match(pattern, dev->name);

	return glob_match(pattern, hookchain_renaming.from) ||
	       glob_match(pattern, hookchain_renaming.to);
}

struct net_device *hookchain_dev_by_name(struct net *net, const char *name)
{
	lockdep_assert_held(&hookchain_mutex);
	guard(rcu)();

	return dev_get_by_name_rcu(net, name);
}

struct net_device *hookchain_dev_by_index(struct net *net, int ifindex)
{
	lockdep_assert_held(&hookchain_mutex);
	guard(rcu)();

	return dev_get_by_index_rcu(net, ifindex);
}

struct net_device *hookchain_dev_next(struct net *net, const char *pattern, unsigned long *ifindex)
{
	struct net_device *dev;

	cond_resched();

	if (!pattern || hookchain_is_pattern(pattern) || hookchain_renaming.dev ||
	    hookchain_net(net)->has_strays)
		return xa_find(&net->dev_by_index, ifindex, ULONG_MAX, XA_PRESENT);

	dev = *ifindex ? NULL : hookchain_dev_by_name(net, pattern);
	if (dev)
		*ifindex = dev->ifindex;

	return dev;
}

static void hookchain_dev_withdraw(struct net_device *dev, hookchain_line_test_t *test,
				   const void *context)
{
	DEFINE_HOOKCHAIN_CHANGE(change);
	int id;

	for (id = 0; id < HOOKCHAIN_POINTS; id++)
		hookchain_lines_withdraw(&change, hookchain_point(dev, id), test, context);
	hookchain_change_commit(&change, 0);
}

int hookchain_dev_rename_begin(struct net_device *dev, const char *name)
{
	ASSERT_RTNL();
	guard(mutex)(&hookchain_mutex);

	if (hookchain_dev_by_index(dev_net(dev), dev->ifindex) != dev)
		return 0;
	if (hookchain_guard_forbids_name(dev, name))
		return -EBUSY;

	hookchain_renaming.dev = dev;
	strscpy(hookchain_renaming.from, dev->name);
	strscpy(hookchain_renaming.to, name);
	hookchain_standing_bind(dev);

	return 0;
}

struct hookchain_renamer {
	const struct net_device *dev;
	int level;
};

/* Renaming a device is no way to shed what a more privileged namespace put on it. */
static bool hookchain_line_is_outgrown(const struct hookchain_line *line, const void *context)
{
	const struct hookchain_renamer *renamer = context;

	return line->dev && line->terms.level >= renamer->level &&
	       !hookchain_dev_matches(renamer->dev, line->dev);
}

static bool hookchain_line_has_strayed(const struct hookchain_line *line, const void *dev)
{
	return line->dev && !hookchain_dev_matches(dev, line->dev);
}

static void hookchain_dev_note_strays(const struct net_device *dev)
{
	int id;

	for (id = 0; id < HOOKCHAIN_POINTS; id++)
		if (hookchain_line_find(hookchain_point(dev, id), hookchain_line_has_strayed, dev))
			hookchain_net(dev_net(dev))->has_strays = true;
}

void hookchain_dev_rename_end(struct net_device *dev)
{
	const struct hookchain_renamer renamer = { dev, hookchain_level(dev_net(dev), NULL) };

	guard(mutex)(&hookchain_mutex);

	if (hookchain_renaming.dev != dev)
		return;

	hookchain_renaming.dev = NULL;
	hookchain_dev_withdraw(dev, hookchain_line_is_outgrown, &renamer);
	hookchain_dev_note_strays(dev);
	if (dev->hookchain_unbound)
		hookchain_standing_bind(dev);
}

/* What a device brings from another namespace now answers to this one's admins. */
static void hookchain_point_adopt(struct hookchain_change *change, struct hookchain_point *point)
{
	struct net *net = dev_net(point->dev);
	struct hookchain_entry *entry;

	hookchain_for_each(entry, &point->entries)
		entry->level = min(entry->level, net->user_ns->level);
	if (point->pipeline)
		WRITE_ONCE(point->pipeline->nf_state.net, net);

	hookchain_change_touch(change, point, HOOKCHAIN_NEED_TIDYING);
}

/* The device is down until the caller drops RTNL, so no packet comes first. */
static void hookchain_dev_arrive(struct net_device *dev)
{
	DEFINE_HOOKCHAIN_CHANGE(change);
	int id;

	for (id = 0; id < HOOKCHAIN_POINTS; id++)
		if (hookchain_point(dev, id))
			hookchain_point_adopt(&change, hookchain_point(dev, id));
	hookchain_change_commit(&change, 0);

	hookchain_dev_note_strays(dev);
	hookchain_standing_bind(dev);
}

static bool hookchain_line_yields_to(const struct hookchain_line *line, const void *level)
{
	return line->terms.level >= *(const int *)level;
}

/* tcx and tc see to their own entries. Like a rename, a move is no way to
 * shed what a more privileged namespace put on the device.
 */
static void hookchain_dev_leave(struct net_device *dev)
{
	int id, level = 0;

	if (dev->reg_state == NETREG_REGISTERED)
		level = hookchain_level(dev_net(dev), NULL);

	hookchain_trace_dev_leave(dev);
	hookchain_dev_withdraw(dev, hookchain_line_yields_to, &level);
	for (id = 0; id < HOOKCHAIN_POINTS; id++)
		hookchain_standing_mark(dev, id, false);
	if (IS_ENABLED(CONFIG_NETFILTER))
		hookchain_nft_shed(dev);
}

static int hookchain_dev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);

	if (event != NETDEV_REGISTER && event != NETDEV_UNREGISTER)
		return NOTIFY_DONE;

	guard(mutex)(&hookchain_mutex);
	if (event == NETDEV_REGISTER)
		hookchain_dev_arrive(dev);
	else
		hookchain_dev_leave(dev);

	return NOTIFY_OK;
}

/* First in the chain: a later notifier may bring the new device up. */
struct notifier_block hookchain_dev_notifier = {
	.notifier_call	= hookchain_dev_event,
	.priority	= INT_MAX,
};

/* Remove the entries that pass @test, or with NULL all of them, in one change. */
void hookchain_dev_remove_entries(struct net_device *dev,
				  bool (*test)(const struct hookchain_entry *entry))
{
	struct hookchain_entry *entry, *next;
	struct hookchain_point *point;
	DEFINE_HOOKCHAIN_CHANGE(change);
	int id;

	for (id = 0; id < HOOKCHAIN_POINTS; id++) {
		point = hookchain_point(dev, id);
		if (!point)
			continue;

		hookchain_for_each_safe(entry, next, &point->entries)
			if (!test || test(entry))
				hookchain_entry_remove(&change, point, entry);
	}
	hookchain_change_commit(&change, 0);
}

/* Only a netfilter hook whose owner missed the device's going can still be here. */
void hookchain_dev_free(struct net_device *dev)
{
	if (!dev->hookchain)
		return;

	guard(mutex)(&hookchain_mutex);
	hookchain_dev_remove_entries(dev, NULL);
	kfree(dev->hookchain);
}
