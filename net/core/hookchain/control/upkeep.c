// SPDX-License-Identifier: GPL-2.0
/* Work that no change waits for: generating code for new pipelines, and
 * rebuilding those that there was no memory for.
 */

#include <linux/sysctl.h>
#include <net/net_namespace.h>

#include "core.h"

/* Changes come in bursts. Wait for a lull, but not for ever. */
#define HOOKCHAIN_LULL		(HZ / 50)
#define HOOKCHAIN_PATIENCE	HZ

static void hookchain_upkeep(struct work_struct *work);

static DECLARE_DELAYED_WORK(hookchain_upkeep_work, hookchain_upkeep);
static LIST_HEAD(hookchain_upkeep_points);
static unsigned long hookchain_upkeep_lull, hookchain_upkeep_deadline;
static u8 hookchain_jit_enabled = IS_ENABLED(CONFIG_HOOKCHAIN_JIT);

/* JIT memory is scarce and global, so other user namespaces use the C loop. */
static bool hookchain_point_wants_code(const struct hookchain_point *point)
{
	return hookchain_jit_enabled && point->pipeline && point->pipeline->len &&
	       !point->pipeline->code && dev_net(point->dev)->user_ns == &init_user_ns &&
	       !hookchain_trace_covers(point);
}

void hookchain_upkeep_queue(struct hookchain_point *point)
{
	lockdep_assert_held(&hookchain_mutex);

	if (!point->stale && !hookchain_point_wants_code(point))
		return;

	if (list_empty(&hookchain_upkeep_points))
		hookchain_upkeep_deadline = jiffies + HOOKCHAIN_PATIENCE;
	hookchain_upkeep_lull = jiffies + (point->stale ? HOOKCHAIN_PATIENCE : HOOKCHAIN_LULL);
	queue_delayed_work(system_unbound_wq, &hookchain_upkeep_work, HOOKCHAIN_LULL);

	list_move_tail(&point->upkeep, &hookchain_upkeep_points);
}

static void hookchain_upkeep_requeue(struct hookchain_point *point, bool discard)
{
	if (point->pipeline && (discard || hookchain_trace_covers(point)))
		hookchain_jit_discard(point->pipeline);
	hookchain_upkeep_queue(point);
}

static void hookchain_upkeep_queue_all(bool discard)
{
	struct hookchain_point *point;

	list_for_each_entry(point, &hookchain_points, node)
		hookchain_upkeep_requeue(point, discard);
}

/* What all generated code has assumed no longer holds. */
void hookchain_upkeep_regenerate(void)
{
	hookchain_upkeep_queue_all(true);
}

/* A trace has started or stopped in @net or, if that is NULL, everywhere. */
void hookchain_upkeep_review(struct net *net)
{
	unsigned long ifindex = 0;
	struct net_device *dev;
	int id;

	if (!net)
		hookchain_upkeep_queue_all(false);
	if (!net || net->user_ns != &init_user_ns)
		return;

	for_each_netdev_dump(net, dev, ifindex) {
		for (id = 0; id < HOOKCHAIN_POINTS; id++)
			if (hookchain_point(dev, id))
				hookchain_upkeep_requeue(hookchain_point(dev, id), false);
		cond_resched();
	}
}

static void hookchain_point_upkeep(struct hookchain_point *point)
{
	DEFINE_HOOKCHAIN_CHANGE(change);

	list_del_init(&point->upkeep);
	if (point->stale) {
		guard(hookchain_payer)(point);

		hookchain_change_touch(&change, point, HOOKCHAIN_NEED_TIDYING);
		hookchain_change_commit(&change, 0);
	} else if (hookchain_point_wants_code(point)) {
		hookchain_jit_compile(point);
	}
}

static void hookchain_upkeep(struct work_struct *work)
{
	LIST_HEAD(points);

	mutex_lock(&hookchain_mutex);
	if (time_before(jiffies, hookchain_upkeep_lull) &&
	    time_before(jiffies, hookchain_upkeep_deadline))
		queue_delayed_work(system_unbound_wq, &hookchain_upkeep_work, HOOKCHAIN_LULL);
	else
		list_splice_init(&hookchain_upkeep_points, &points);

	while (!list_empty(&points)) {
		hookchain_point_upkeep(list_first_entry(&points, struct hookchain_point, upkeep));

		mutex_unlock(&hookchain_mutex);
		cond_resched();
		mutex_lock(&hookchain_mutex);
	}
	mutex_unlock(&hookchain_mutex);
}

/* A write returns once every pipeline runs as it says. */
static int hookchain_jit_sysctl(const struct ctl_table *table, int write, void *buffer,
				size_t *len, loff_t *pos)
{
	int err;

	mutex_lock(&hookchain_mutex);
	err = proc_dou8vec_minmax(table, write, buffer, len, pos);
	if (!err && write) {
		hookchain_upkeep_queue_all(!hookchain_jit_enabled);
		hookchain_upkeep_deadline = jiffies;
	}
	mutex_unlock(&hookchain_mutex);

	if (!err && write)
		flush_delayed_work(&hookchain_upkeep_work);

	return err;
}

static struct ctl_table hookchain_sysctls[] = {
	{
		.procname	= "hookchain_jit",
		.data		= &hookchain_jit_enabled,
		.maxlen		= sizeof(hookchain_jit_enabled),
		.mode		= 0644,
		.proc_handler	= hookchain_jit_sysctl,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_ONE,
	},
};

int __init hookchain_upkeep_init(void)
{
	if (!IS_ENABLED(CONFIG_HOOKCHAIN_JIT) || !IS_ENABLED(CONFIG_SYSCTL))
		return 0;

	return register_net_sysctl(&init_net, "net/core", hookchain_sysctls) ? 0 : -ENOMEM;
}
