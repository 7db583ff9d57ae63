// SPDX-License-Identifier: GPL-2.0
/* The life of a change: stage, prepare, and then publish or undo.
 *
 * Staging marks entries and placements as added or removed in their lists.
 * Preparing builds each point's next pipeline, and is the last step that can fail.
 * A change that only removes does not fail even then: the old pipeline stays,
 * with those slots switched off, until upkeep.c can replace it. If it might let
 * through what the next would not, the point is closed meanwhile.
 */

#include <linux/slab.h>

#include "core.h"

void hookchain_change_touch(struct hookchain_change *change, struct hookchain_point *point,
			    enum hookchain_need need)
{
	lockdep_assert_held(&hookchain_mutex);

	if (change->deriving)
		return;
	if (list_empty(&point->change.node))
		list_add_tail(&point->change.node, &change->points);
	if (need == HOOKCHAIN_NEED_BUILDING)
		point->change.cause = change->cause;
	point->change.need = max(point->change.need, need);
}

/* The point that something is about to be added to. */
struct hookchain_point *hookchain_change_point(struct hookchain_change *change,
					       struct net_device *dev, enum hookchain_point_id id)
{
	struct hookchain_point *point = hookchain_point_get(dev, id);

	if (point)
		hookchain_change_touch(change, point, HOOKCHAIN_NEED_BUILDING);

	return point;
}

static bool hookchain_link_is_new(const struct hookchain_link *link)
{
	return link->added && link->event == HOOKCHAIN_EVENT_ADD;
}

void hookchain_link_add(struct hookchain_change *change, struct hookchain_link *link,
			struct list_head *before)
{
	*link = (struct hookchain_link){
		.added = true,
		.derived = change->deriving,
		.event = HOOKCHAIN_EVENT_ADD,
	};
	list_add_tail(&link->node, before);
}

/* Returns true if nobody will miss the member, so that the caller frees it now. */
bool hookchain_link_remove(struct hookchain_change *change, struct hookchain_link *link)
{
	link->removed = true;
	link->derived = change->deriving;
	if (hookchain_link_is_new(link))
		return true;

	link->event = HOOKCHAIN_EVENT_REMOVE;

	return false;
}

/* Remove @old in favour of @link, which has been added. Returns as for a removal. */
bool hookchain_link_replace(struct hookchain_change *change, struct hookchain_link *link,
			    struct hookchain_link *old)
{
	if (!hookchain_link_remove(change, old))
		link->event = HOOKCHAIN_EVENT_UPDATE;
	old->event = HOOKCHAIN_NO_EVENT;

	return old->added;
}

/* Close a link's part in a change. Returns true if the caller is to free the member. */
bool hookchain_link_settle(struct hookchain_link *link, bool commit)
{
	if (commit ? link->removed : link->added)
		return true;

	link->added = false;
	link->removed = false;
	link->derived = false;
	link->event = HOOKCHAIN_NO_EVENT;

	return false;
}

/* @before is NULL for the end of the entry's kind. */
void hookchain_entry_add(struct hookchain_change *change, struct hookchain_point *point,
			 struct hookchain_entry *entry, struct hookchain_entry *before)
{
	hookchain_change_touch(change, point, HOOKCHAIN_NEED_BUILDING);
	hookchain_link_add(change, &entry->link, before ? &before->link.node : &point->entries);
}

void hookchain_entry_replace(struct hookchain_change *change, struct hookchain_point *point,
			     struct hookchain_entry *entry, struct hookchain_entry *old)
{
	hookchain_change_touch(change, point, HOOKCHAIN_NEED_BUILDING);
	hookchain_entry_inherit(entry, old);
	hookchain_link_add(change, &entry->link, &old->link.node);
	if (hookchain_link_replace(change, &entry->link, &old->link))
		hookchain_entry_release(old);
}

void hookchain_entry_remove(struct hookchain_change *change, struct hookchain_point *point,
			    struct hookchain_entry *entry)
{
	hookchain_change_touch(change, point, HOOKCHAIN_NEED_TIDYING);
	if (hookchain_link_remove(change, &entry->link))
		hookchain_entry_release(entry);
}

/* Announce that an entry was changed in place. */
void hookchain_entry_update(struct hookchain_change *change, struct hookchain_point *point,
			    struct hookchain_entry *entry, enum hookchain_need need)
{
	hookchain_change_touch(change, point, need);
	entry->link.event = HOOKCHAIN_EVENT_UPDATE;
}

static void hookchain_placement_free(struct hookchain_placement *placement)
{
	list_del(&placement->link.node);
	hookchain_line_put(placement->line);
	kfree(placement);
}

int hookchain_placement_add(struct hookchain_change *change, struct hookchain_point *point,
			    struct hookchain_line *line, struct hookchain_placement *old)
{
	struct hookchain_placement *placement, *older;

	if (!old && point->nr_placements >= HOOKCHAIN_MAX_PLACEMENTS) {
		NL_SET_ERR_MSG_FMT(change->extack, "A point holds at most %d placements",
				   HOOKCHAIN_MAX_PLACEMENTS);
		return -E2BIG;
	}

	placement = kmalloc(sizeof(*placement), GFP_KERNEL_ACCOUNT);
	if (!placement)
		return -ENOMEM;

	placement->line = hookchain_line_get(line);
	list_for_each_entry_reverse(older, &point->placements, link.node)
		if (older->line->seq < line->seq)
			break;
	hookchain_link_add(change, &placement->link, older->link.node.next);
	point->nr_placements += !old;
	if (old && hookchain_link_replace(change, &placement->link, &old->link))
		hookchain_placement_free(old);

	return 0;
}

void hookchain_placement_remove(struct hookchain_change *change, struct hookchain_point *point,
				struct hookchain_placement *placement)
{
	const struct hookchain_terms *terms = &placement->line->terms;
	bool excuses = terms->flags & (HOOKCHAIN_FLAG_DISABLED | HOOKCHAIN_FLAG_OBSERVER) ||
		       terms->bypass.flags || terms->has_on_ok;

	hookchain_change_touch(change, point,
			       excuses ? HOOKCHAIN_NEED_REVIEW : HOOKCHAIN_NEED_TIDYING);
	point->nr_placements--;
	if (hookchain_link_remove(change, &placement->link))
		hookchain_placement_free(placement);
}

static void hookchain_point_forget_derived(struct hookchain_point *point)
{
	struct hookchain_entry *entry, *next;

	list_for_each_entry_safe(entry, next, &point->entries, link.node)
		if (entry->link.derived && hookchain_link_settle(&entry->link, false))
			hookchain_entry_release(entry);
}

static int hookchain_point_prepare(struct hookchain_change *change, struct hookchain_point *point)
{
	bool must = point->change.need == HOOKCHAIN_NEED_BUILDING;
	struct hookchain_pipeline *next;
	int err = 0;

	if (IS_ENABLED(CONFIG_NET_CLS_ACT)) {
		change->deriving = true;
		err = hookchain_tc_derive(change, point);
		change->deriving = false;
	}

	next = err ? ERR_PTR(err) :
	       hookchain_pipeline_build(point, point->change.cause, must ? change->extack : NULL);
	if (IS_ERR(next)) {
		hookchain_point_forget_derived(point);
		return must ? PTR_ERR(next) : 0;
	}

	point->change.next = next;
	point->change.built = true;

	return 0;
}

/* What one device loses may make room for what another gains. */
static int hookchain_change_charge(struct hookchain_change *change)
{
	const struct hookchain_point *point, *grown = NULL;
	int err;

	list_for_each_entry(point, &change->points, change.node)
		if (point->change.need == HOOKCHAIN_NEED_BUILDING &&
		    hookchain_quota_update(point->dev))
			grown = point;
	if (!grown)
		return 0;

	list_for_each_entry(point, &change->points, change.node)
		if (point->change.need != HOOKCHAIN_NEED_BUILDING)
			hookchain_quota_update(point->dev);

	err = hookchain_quota_admit(dev_net(grown->dev), change->extack);
	if (err)
		change->cause = grown->change.cause;

	return err;
}

int hookchain_change_prepare(struct hookchain_change *change)
{
	int err = hookchain_change_charge(change);
	struct hookchain_point *point;

	if (IS_ENABLED(CONFIG_NETFILTER))
		err = err ?: hookchain_promote_derive(change);
	if (err)
		return err;

	list_for_each_entry(point, &change->points, change.node) {
		if (point->change.need == HOOKCHAIN_NEED_NOTHING)
			continue;

		/* Only a request can be given up. */
		err = point->change.cause && fatal_signal_pending(current) ?
		      -EINTR : hookchain_point_prepare(change, point);
		if (err) {
			change->cause = point->change.cause;
			return err;
		}
		cond_resched();
	}

	return 0;
}

static int hookchain_link_report(const struct hookchain_link *link, struct hookchain_news *news,
				 hookchain_tell_t *tell, void *context)
{
	if (link->event == HOOKCHAIN_NO_EVENT)
		return 0;

	news->event = link->event;

	return tell(news, context);
}

/* Tell what a prepared change does to a point. */
int hookchain_point_report(const struct hookchain_point *point, hookchain_tell_t *tell,
			   void *context)
{
	const struct hookchain_placement *placement;
	struct hookchain_news news = {
		.dev = point->dev,
		.point = point->id,
		.generation = hookchain_generation(point->dev, point->id) + 1,
	};
	int err = 0;

	list_for_each_entry(placement, &point->placements, link.node) {
		news.line = placement->line;
		err = err ?: hookchain_link_report(&placement->link, &news, tell, context);
	}

	news.line = NULL;
	list_for_each_entry(news.entry, &point->entries, link.node)
		err = err ?: hookchain_link_report(&news.entry->link, &news, tell, context);

	return err;
}

/* And what it does to the standing lines. */
int hookchain_standing_report(const struct hookchain_net *hn, hookchain_tell_t *tell, void *context)
{
	struct hookchain_news news = {};
	int err = 0;

	list_for_each_entry(news.line, &hn->standing, link.node) {
		news.point = news.line->point;
		err = err ?: hookchain_link_report(&news.line->link, &news, tell, context);
	}

	return err;
}

static void hookchain_point_swap(struct hookchain_point *point)
{
	struct hookchain_pipeline *old = point->pipeline;

	if (point->change.built) {
		point->pipeline = point->change.next;
		point->stale = point->change.lacks_twin;
		point->incomplete = false;
	} else if (point->change.need != HOOKCHAIN_NEED_NOTHING) {
		point->stale = true;
		if (point->change.need == HOOKCHAIN_NEED_REVIEW && !list_empty(&point->placements))
			point->incomplete = true;
		if (old)
			hookchain_jit_discard(old);
	}

	if (point->pipeline && point->pipeline->layout->sets_flags)
		hookchain_bypass_arm();
	if (point->pipeline && point->pipeline->stamp)
		WRITE_ONCE(point->dev->hookchain->stamp, point->pipeline->stamp);
	if (IS_ENABLED(CONFIG_NETFILTER) && point->id == HOOKCHAIN_POINT_EARLY)
		hookchain_promote_hand_back(point->dev);
	hookchain_dev_publish(point->dev, point->id);
	if (hookchain_terms_require(point))
		hookchain_drain_note();

	if (old && old != point->pipeline)
		hookchain_pipeline_retire(point, old);
	if (point->change.need != HOOKCHAIN_NEED_NOTHING)
		hookchain_upkeep_queue(point);
}

static int hookchain_tell_nobody(const struct hookchain_news *news, void *context)
{
	return 1;
}

bool hookchain_point_has_news(const struct hookchain_point *point)
{
	return hookchain_point_report(point, hookchain_tell_nobody, NULL);
}

/* A device that is being freed may have outlived its namespace. */
static void hookchain_point_announce(struct hookchain_point *point)
{
	struct net *net = dev_net(point->dev);

	if (point->dev->reg_state > NETREG_UNREGISTERING)
		return;

	if (hookchain_nl_has_listeners(net))
		hookchain_point_report(point, hookchain_nl_notify, net);
	hookchain_dev_advance(point->dev, point->id);
}

/* A whole change, for an entry that was changed in place, in a way that no pipeline shows. */
void hookchain_entry_announce(struct hookchain_point *point, struct hookchain_entry *entry)
{
	lockdep_assert_held(&hookchain_mutex);

	entry->link.event = HOOKCHAIN_EVENT_UPDATE;
	hookchain_point_announce(point);
	entry->link.event = HOOKCHAIN_NO_EVENT;
	cond_resched();
}

static void hookchain_point_settle(struct hookchain_point *point, bool commit)
{
	struct hookchain_placement *placement, *next_placement;
	struct hookchain_entry *entry, *next;

	if (!commit && point->change.next)
		hookchain_pipeline_free(point->change.next);

	list_for_each_entry_safe(entry, next, &point->entries, link.node)
		if (hookchain_link_settle(&entry->link, commit))
			hookchain_entry_release(entry);

	point->nr_placements = 0;
	list_for_each_entry_safe(placement, next_placement, &point->placements, link.node) {
		if (hookchain_link_settle(&placement->link, commit))
			hookchain_placement_free(placement);
		else
			point->nr_placements++;
	}
	hookchain_quota_update(point->dev);

	list_del(&point->change.node);
	memset(&point->change, 0, sizeof(point->change));
	INIT_LIST_HEAD(&point->change.node);
	hookchain_point_put(point);
}

static void hookchain_change_settle(struct hookchain_change *change, bool commit)
{
	struct hookchain_point *point, *next;

	list_for_each_entry_safe(point, next, &change->points, change.node) {
		hookchain_point_settle(point, commit);
		cond_resched();
	}

	if (change->standing)
		hookchain_standing_settle(change->standing, commit);
}

/* The swaps come first, to be close in time. */
static void hookchain_change_publish(struct hookchain_change *change)
{
	struct hookchain_net *hn = change->standing;
	struct hookchain_point *point;

	list_for_each_entry(point, &change->points, change.node)
		hookchain_point_swap(point);

	if (hn && hookchain_nl_has_listeners(hn->net))
		hookchain_standing_report(hn, hookchain_nl_notify, hn->net);

	list_for_each_entry(point, &change->points, change.node) {
		if (hookchain_point_has_news(point))
			hookchain_point_announce(point);
		cond_resched();
	}
}

/* End a change: undo it if @err is set, or else put into effect what was prepared. */
int hookchain_change_finish(struct hookchain_change *change, int err)
{
	if (!err)
		hookchain_change_publish(change);
	hookchain_change_settle(change, !err);

	return err;
}

/* Prepare and finish a change whose staging ended with @err. */
int hookchain_change_commit(struct hookchain_change *change, int err)
{
	return hookchain_change_finish(change, err ?: hookchain_change_prepare(change));
}
