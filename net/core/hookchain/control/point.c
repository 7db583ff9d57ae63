// SPDX-License-Identifier: GPL-2.0
/* The lifetime of points, and what each shows to packets. */

#include <linux/slab.h>

#include "core.h"
#include "early.h"
#include "hooks.h"

LIST_HEAD(hookchain_points);

static const struct {
	struct static_key_false *key;
	size_t pipeline;	/* where a device has it */
} hookchain_sites[HOOKCHAIN_POINTS] = {
	[HOOKCHAIN_POINT_INGRESS] = {
		&hookchain_ingress_key, offsetof(struct net_device, hookchain_ingress)
	},
	[HOOKCHAIN_POINT_EGRESS] = {
		&hookchain_egress_key, offsetof(struct net_device, hookchain_egress)
	},
	[HOOKCHAIN_POINT_XMIT] = {
		&hookchain_xmit_key, offsetof(struct net_device, hookchain_xmit)
	},
	[HOOKCHAIN_POINT_EARLY] = {
		&hookchain_early_key, offsetof(struct net_device, hookchain_early)
	},
};

/* Packets that come late to early are found at ingress. */
void hookchain_key_get(enum hookchain_point_id id)
{
	if (id == HOOKCHAIN_POINT_EARLY)
		static_branch_inc(&hookchain_ingress_key);
	static_branch_inc(hookchain_sites[id].key);
}

void hookchain_key_put(enum hookchain_point_id id)
{
	static_branch_dec(hookchain_sites[id].key);
	if (id == HOOKCHAIN_POINT_EARLY)
		static_branch_dec(&hookchain_ingress_key);
}

struct hookchain_dev *hookchain_dev_get(struct net_device *dev)
{
	lockdep_assert_held(&hookchain_mutex);

	if (!dev->hookchain)
		dev->hookchain = kzalloc(sizeof(*dev->hookchain), GFP_KERNEL_ACCOUNT);

	return dev->hookchain;
}

/* Find or make a point. */
struct hookchain_point *hookchain_point_get(struct net_device *dev, enum hookchain_point_id id)
{
	struct hookchain_point *point = hookchain_point(dev, id);

	lockdep_assert_held(&hookchain_mutex);

	if (point)
		return point;

	point = hookchain_dev_get(dev) ? kzalloc(sizeof(*point), GFP_KERNEL_ACCOUNT) : NULL;
	if (!point)
		return NULL;

	point->dev = dev;
	point->id = id;
	INIT_LIST_HEAD(&point->entries);
	INIT_LIST_HEAD(&point->placements);
	INIT_LIST_HEAD(&point->tc_bindings);
	INIT_LIST_HEAD(&point->retired);
	INIT_LIST_HEAD(&point->upkeep);
	INIT_LIST_HEAD(&point->change.node);
	list_add_tail(&point->node, &hookchain_points);
	dev->hookchain->points[id] = point;
	hookchain_key_get(id);

	return point;
}

/* Free a point if nothing is left on it. */
void hookchain_point_put(struct hookchain_point *point)
{
	lockdep_assert_held(&hookchain_mutex);

	if (!list_empty(&point->entries) || !list_empty(&point->placements) ||
	    !list_empty(&point->tc_bindings) || WARN_ON_ONCE(point->pipeline))
		return;

	/* Retired pipelines stay linked to each other until they are freed. */
	list_del(&point->retired);
	list_del(&point->upkeep);
	list_del(&point->node);
	point->dev->hookchain->points[point->id] = NULL;
	hookchain_key_put(point->id);
	kfree(point);
}

/* How a point would run with @pipeline, which may be NULL. */
enum hookchain_mode hookchain_dev_mode(const struct net_device *dev, enum hookchain_point_id id,
				       const struct hookchain_pipeline *pipeline)
{
	const struct hookchain_point *point = hookchain_point(dev, id);

	if (dev->hookchain_unbound & BIT(id) ||
	    (point && (point->incomplete || !hookchain_terms_are_met(point, pipeline))))
		return HOOKCHAIN_MODE_CLOSED;

	return pipeline && hookchain_code(pipeline) ? HOOKCHAIN_MODE_JIT : HOOKCHAIN_MODE_LOOP;
}

static void hookchain_pipeline_switch_off_removed(struct hookchain_pipeline *pipeline)
{
	unsigned int i;

	for (i = 0; i < pipeline->len; i++)
		if (pipeline->layout->rows[i].entry->link.removed)
			WRITE_ONCE(pipeline->slots[i].off, true);
}

/* The one store that changes what packets meet. It cannot fail. */
void hookchain_dev_publish(struct net_device *dev, enum hookchain_point_id id)
{
	const struct hookchain_point *point = hookchain_point(dev, id);
	struct hookchain_pipeline __rcu **site = (void *)dev + hookchain_sites[id].pipeline;
	struct hookchain_pipeline *pipeline = point ? point->pipeline : NULL;

	lockdep_assert_held(&hookchain_mutex);

	/* A packet that got in before the point closes still meets what was required. */
	if (hookchain_dev_mode(dev, id, pipeline) == HOOKCHAIN_MODE_CLOSED)
		pipeline = &hookchain_closed;
	else if (pipeline && point->stale)
		hookchain_pipeline_switch_off_removed(pipeline);

	hookchain_guard_update(dev);
	rcu_assign_pointer(*site, pipeline);
}

/* Count a change to a point, for if-generation and for dumps under way. */
void hookchain_dev_advance(struct net_device *dev, enum hookchain_point_id id)
{
	if (dev->hookchain)
		dev->hookchain->generations[id]++;
	else
		dev->hookchain_generation++;
	hookchain_net(dev_net(dev))->generation++;
}
