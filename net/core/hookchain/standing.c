// SPDX-License-Identifier: GPL-2.0
/* Standing lines: attachments and placements for whichever devices have a name.
 *
 * A device that turns up cannot be refused, so if a line cannot be applied to it
 * the point is marked unbound, and drops every packet until a retry succeeds.
 * Each line holds the point's static key, for that to need no memory.
 */

#include <net/net_namespace.h>

#include "core.h"

bool hookchain_is_pattern(const char *dev)
{
	return strpbrk(dev, "*?[");
}

static void hookchain_standing_free(struct hookchain_line *line)
{
	list_del(&line->link.node);
	hookchain_key_put(line->point);
	hookchain_line_put(line);
}

static int hookchain_standing_apply(struct hookchain_change *change, struct net_device *dev,
				    struct hookchain_line *line, const struct hookchain_line *old)
{
	const struct hookchain_point *point = hookchain_point(dev, line->point);

	/* A device keeps a line when a less privileged user renames it. */
	if (!hookchain_dev_matches(dev, line->dev) &&
	    !(old && hookchain_line_find(point, hookchain_line_is, old)))
		return 0;

	return hookchain_line_apply(change, dev, line, old);
}

/* Stage @line, in the place of @old, which may be NULL or bound to a device. */
int hookchain_standing_add(struct hookchain_change *change, struct net *net,
			   struct hookchain_line *line, struct hookchain_line *old)
{
	struct hookchain_net *hn = hookchain_net(net);
	const struct hookchain_line *other;
	unsigned long ifindex = 0;
	unsigned int count = 0;
	struct net_device *dev;
	int err;

	hookchain_for_each(other, &hn->standing)
		count++;
	if (!(old && old->dev) && count >= HOOKCHAIN_MAX_STANDING) {
		NL_SET_ERR_MSG_FMT(change->extack, "A namespace holds at most %d standing lines",
				   HOOKCHAIN_MAX_STANDING);
		return -E2BIG;
	}

	for_each_netdev_dump(net, dev, ifindex) {
		err = hookchain_standing_apply(change, dev, line, old);
		if (err)
			return err;
		cond_resched();
	}

	if (old && !old->dev)
		old = NULL;

	change->standing = hn;
	hookchain_key_get(line->point);
	hookchain_link_add(change, &hookchain_line_get(line)->link,
			   old && !line->placement ? &old->link.node : &hn->standing);
	if (old && hookchain_link_replace(change, &line->link, &old->link))
		hookchain_standing_free(old);

	return 0;
}

/* Stage the removal of the lines in @net that pass @test, standing or on a device. */
void hookchain_standing_withdraw(struct hookchain_change *change, struct net *net,
				 hookchain_line_test_t *test, const void *context)
{
	struct hookchain_net *hn = hookchain_net(net);
	struct hookchain_line *line, *next;
	unsigned long ifindex = 0;
	struct net_device *dev;
	int id;

	for_each_netdev_dump(net, dev, ifindex) {
		for (id = 0; id < HOOKCHAIN_POINTS; id++)
			hookchain_lines_withdraw(change, hookchain_point(dev, id), test, context);
		cond_resched();
	}

	hookchain_for_each_safe(line, next, &hn->standing) {
		if (!test(line, context))
			continue;

		change->standing = hn;
		if (hookchain_link_remove(change, &line->link))
			hookchain_standing_free(line);
	}
}

static int hookchain_standing_bind_point(struct net_device *dev, enum hookchain_point_id id)
{
	struct hookchain_line *line;
	DEFINE_HOOKCHAIN_CHANGE(change);
	int err = 0;

	hookchain_for_each(line, &hookchain_net(dev_net(dev))->standing)
		if (!err && line->point == id && hookchain_dev_matches(dev, line->dev) &&
		    !hookchain_line_find(hookchain_point(dev, id), hookchain_line_is, line))
			err = hookchain_line_apply(&change, dev, line, NULL);

	return hookchain_change_commit(&change, err);
}

void hookchain_standing_mark(struct net_device *dev, enum hookchain_point_id id, bool unbound)
{
	struct hookchain_news news = { .dev = dev, .point = id };
	struct net *net = dev_net(dev);

	if (unbound == !!(dev->hookchain_unbound & BIT(id)))
		return;

	dev->hookchain_unbound ^= BIT(id);
	hookchain_dev_publish(dev, id);
	hookchain_dev_advance(dev, id);

	news.generation = hookchain_generation(dev, id);
	if (hookchain_nl_has_listeners(net))
		hookchain_nl_notify(&news, net);
}

/* Apply the lines that @dev's name calls for and that it lacks. */
void hookchain_standing_bind(struct net_device *dev)
{
	struct hookchain_net *hn = hookchain_net(dev_net(dev));
	int id;

	lockdep_assert_held(&hookchain_mutex);

	for (id = 0; id < HOOKCHAIN_POINTS; id++)
		hookchain_standing_mark(dev, id, hookchain_standing_bind_point(dev, id));

	if (dev->hookchain_unbound) {
		hn->unbound = true;
		queue_delayed_work(system_unbound_wq, &hn->rebind_work, HZ);
	}
}

static void hookchain_standing_rebind(struct hookchain_net *hn)
{
	unsigned long ifindex = 0;
	struct net_device *dev;

	if (!hn->unbound)
		return;

	hn->unbound = false;
	for_each_netdev_dump(hn->net, dev, ifindex) {
		if (dev->hookchain_unbound)
			hookchain_standing_bind(dev);
		cond_resched();
	}
}

static void hookchain_standing_rebind_work(struct work_struct *work)
{
	guard(mutex)(&hookchain_mutex);
	hookchain_standing_rebind(container_of(work, struct hookchain_net, rebind_work.work));
}

/* The last step of a change to the standing lines. */
void hookchain_standing_settle(struct hookchain_net *hn, bool commit)
{
	struct hookchain_line *line, *next;

	list_for_each_entry_safe(line, next, &hn->standing, link.node)
		if (hookchain_link_settle(&line->link, commit))
			hookchain_standing_free(line);

	if (commit) {
		hn->generation++;
		hookchain_standing_rebind(hn);
	}
}

void hookchain_standing_init(struct hookchain_net *hn)
{
	INIT_LIST_HEAD(&hn->standing);
	INIT_DELAYED_WORK(&hn->rebind_work, hookchain_standing_rebind_work);
}

/* The namespace has no devices or sockets left. */
void hookchain_standing_exit(struct hookchain_net *hn)
{
	struct hookchain_line *line, *next;

	cancel_delayed_work_sync(&hn->rebind_work);
	list_for_each_entry_safe(line, next, &hn->standing, link.node)
		hookchain_standing_free(line);
}
