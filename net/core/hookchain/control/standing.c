// SPDX-License-Identifier: GPL-2.0
/* Standing lines: attachments and placements for whichever devices have a name.
 *
 * A device that turns up cannot be refused, so if a line cannot be applied to it
 * the point is marked unbound, and drops every packet until a retry succeeds.
 * Each line holds the point's static key, for that to need no memory.
 */

#include <net/net_namespace.h>

#include "core.h"

/* After retrying a container's devices, rest this many times as long. */
#define HOOKCHAIN_REBIND_REST	20

bool hookchain_is_pattern(const char *dev)
{
	return strpbrk(dev, "*?[");
}

static void hookchain_standing_free(struct hookchain_line *line)
{
	list_del(&line->link.node);
	if (!line->link.added)
		hookchain_key_put(line->point);
	hookchain_line_put(line);
}

static int hookchain_standing_apply(struct hookchain_change *change, struct net_device *dev,
				    struct hookchain_line *line, const struct hookchain_line *old)
{
	const struct hookchain_point *point = hookchain_point(dev, line->point);

	if (line->terms.level)
		change->work += hookchain_glob_weight(line->dev);
	if (old)
		hookchain_quota_spend(change, point, NULL);
	if (hookchain_quota_check(change, line->terms.level))
		return -E2BIG;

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
	unsigned long ifindex = 0;
	struct net_device *dev;
	int err;

	if (!(old && old->dev) && hn->nr_standing >= HOOKCHAIN_MAX_STANDING) {
		NL_SET_ERR_MSG_FMT(change->extack, "A namespace holds at most %d standing lines",
				   HOOKCHAIN_MAX_STANDING);
		return -E2BIG;
	}

	hookchain_for_each_dev(net, line->dev, dev, ifindex) {
		err = hookchain_standing_apply(change, dev, line, old);
		if (err)
			return err;
	}

	if (old && !old->dev)
		old = NULL;

	change->standing = hn;
	hn->nr_standing += !old;
	hookchain_link_add(change, &hookchain_line_get(line)->link,
			   old && !line->placement ? &old->link.node : &hn->standing);
	if (old && hookchain_link_replace(change, &line->link, &old->link))
		hookchain_standing_free(old);

	return 0;
}

/* Stage the removal of the lines in @net that pass @test, standing or on a device.
 * If they all stand for one name or pattern, that is @pattern.
 */
void hookchain_standing_withdraw(struct hookchain_change *change, struct net *net,
				 const char *pattern, hookchain_line_test_t *test,
				 const void *context)
{
	struct hookchain_net *hn = hookchain_net(net);
	struct hookchain_line *line, *next;
	unsigned long ifindex = 0;
	struct net_device *dev;
	int id;

	hookchain_for_each_dev(net, pattern, dev, ifindex) {
		for (id = 0; id < HOOKCHAIN_POINTS; id++)
			hookchain_lines_withdraw(change, hookchain_point(dev, id), test, context);
		change->work++;
	}

	hookchain_for_each_safe(line, next, &hn->standing) {
		if (!test(line, context))
			continue;

		change->standing = hn;
		hn->nr_standing--;
		if (hookchain_link_remove(change, &line->link))
			hookchain_standing_free(line);
	}
}

static int hookchain_standing_bind_point(struct net_device *dev, enum hookchain_point_id id)
{
	struct hookchain_line *line;
	DEFINE_HOOKCHAIN_CHANGE(change);
	int err = 0;

	hookchain_for_each(line, &hookchain_net(dev_net(dev))->standing) {
		if (err || line->point != id)
			continue;

		change.work += line->terms.level ? hookchain_glob_weight(line->dev) : 0;
		err = hookchain_quota_check(&change, line->terms.level);
		if (!err && hookchain_dev_matches(dev, line->dev) &&
		    !hookchain_line_find(hookchain_point(dev, id), hookchain_line_is, line))
			err = hookchain_line_apply(&change, dev, line, NULL);
	}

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

/* Retry the next unbound device from @ifindex on. Returns false if there is none. */
static bool hookchain_standing_rebind_next(struct hookchain_net *hn, unsigned long *ifindex)
{
	struct net_device *dev;

	hookchain_for_each_dev(hn->net, NULL, dev, *ifindex) {
		if (dev->hookchain_unbound) {
			hookchain_standing_bind(dev);
			++*ifindex;
			return true;
		}
	}

	return false;
}

/* The line whose cgroup pays for a retry: the least privileged, if there is any. */
static const struct hookchain_line *hookchain_standing_payer(const struct hookchain_net *hn)
{
	const struct hookchain_line *line, *payer = NULL;

	hookchain_for_each(line, &hn->standing)
		if (!payer || line->terms.level >= payer->terms.level)
			payer = line;

	return payer;
}

static bool hookchain_standing_rebind_one(struct hookchain_net *hn, unsigned long *ifindex)
{
	guard(mutex)(&hookchain_mutex);
	guard(hookchain_payer)(hookchain_standing_payer(hn));

	if (!*ifindex)
		hn->unbound = false;

	return hookchain_standing_rebind_next(hn, ifindex);
}

static void hookchain_standing_rebind_work(struct work_struct *work)
{
	struct hookchain_net *hn = container_of(work, struct hookchain_net, rebind_work.work);
	unsigned long ifindex = 0, start = jiffies;

	while (hookchain_standing_rebind_one(hn, &ifindex))
		cond_resched();

	/* A container can keep any number of its devices unbound. */
	if (hn->quota && READ_ONCE(hn->unbound))
		mod_delayed_work(system_unbound_wq, &hn->rebind_work,
				 HZ + HOOKCHAIN_REBIND_REST * (jiffies - start));
}

/* The last step of a change to the standing lines. */
void hookchain_standing_settle(struct hookchain_net *hn, bool commit)
{
	struct hookchain_line *line, *next;
	unsigned long ifindex = 0;

	list_for_each_entry(line, &hn->standing, link.node)
		if (commit && line->link.added && !line->link.removed)
			hookchain_key_get(line->point);
	list_for_each_entry_safe(line, next, &hn->standing, link.node)
		if (hookchain_link_settle(&line->link, commit))
			hookchain_standing_free(line);
	hn->nr_standing = list_count_nodes(&hn->standing);
	if (!commit)
		return;

	hn->generation++;
	if (!hn->unbound)
		return;
	if (hn->quota) {
		if (!hookchain_level(hn->net, NULL))
			mod_delayed_work(system_unbound_wq, &hn->rebind_work, 0);
		return;
	}

	hn->unbound = false;
	while (hookchain_standing_rebind_next(hn, &ifindex))
		;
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
