// SPDX-License-Identifier: GPL-2.0
/* Put lines into effect on a device, and take them off again. An attachment
 * becomes a bpf or module entry.
 */

#include "core.h"

static void hookchain_native_load(const struct hookchain_entry *entry, struct hookchain_slot *slot)
{
	const struct hookchain_line *line = entry->line;

	if (line->prog) {
		slot->op = hookchain_line_is_xdp(line) ? HOOKCHAIN_OP_XDP : HOOKCHAIN_OP_BPF;
		slot->prog = line->prog;
		slot->xdp_writes = !line->only_reads;
	} else if (line->filter) {
		slot->op = HOOKCHAIN_OP_FILTER;
		slot->filter = line->filter;
	} else {
		slot->op = HOOKCHAIN_OP_MODULE;
		slot->module.fn = line->hook->fn;
		slot->module.priv = line->hook->priv;
	}
}

static const struct bpf_prog *hookchain_native_prog(const struct hookchain_entry *entry)
{
	return entry->line->prog;
}

static void hookchain_native_release(struct hookchain_entry *entry)
{
	hookchain_line_put(entry->line);
}

const struct hookchain_kind_ops hookchain_native_ops = {
	.ok_skips	= HOOKCHAIN_KINDS_NATIVE,
	.load		= hookchain_native_load,
	.prog		= hookchain_native_prog,
	.release	= hookchain_native_release,
};

struct hookchain_entry *hookchain_line_entry(const struct hookchain_point *point,
					     const struct hookchain_line *line)
{
	struct hookchain_entry *entry;

	hookchain_for_each(entry, &point->entries)
		if (entry->line == line)
			return entry;

	return NULL;
}

static struct hookchain_placement *hookchain_line_placement(const struct hookchain_point *point,
							    const struct hookchain_line *line)
{
	struct hookchain_placement *placement;

	hookchain_for_each(placement, &point->placements)
		if (placement->line == line)
			return placement;

	return NULL;
}

int hookchain_deny_duplicate(const struct hookchain_line *line, struct netlink_ext_ack *extack)
{
	NL_SET_ERR_MSG_FMT(extack, "An entry named %.46s already exists", line->selector.glob);

	return -EEXIST;
}

/* Whether @line would rival @other, were it not for its device. */
bool hookchain_line_is_namesake(const struct hookchain_line *line, const void *other)
{
	const struct hookchain_line *model = other;

	return line->placement == model->placement &&
	       hookchain_selector_equal(&line->selector, &model->selector);
}

static bool hookchain_line_suits(const struct hookchain_line *line, const struct net_device *dev)
{
	if (line->filter)
		return hookchain_filter_prog(line->filter, dev);

	return !hookchain_line_is_xdp(line) || hookchain_dev_is_ether(dev);
}

static int hookchain_line_attach(struct hookchain_change *change, struct hookchain_point *point,
				 struct hookchain_line *line, struct hookchain_entry *old)
{
	struct hookchain_entry *entry;

	/* Two standing lines that meet on a new device both run. */
	if (!old && change->cause && hookchain_line_find(point, hookchain_line_is_namesake, line))
		return hookchain_deny_duplicate(line, change->extack);

	if (!hookchain_line_suits(line, point->dev)) {
		NL_SET_ERR_MSG_FMT(change->extack, "The %s has no meaning for the link type of %s",
				   line->filter ? "filter" : "XDP program", point->dev->name);
		return -EOPNOTSUPP;
	}

	entry = hookchain_entry_create(line->selector.kind, line->terms.level,
				       line->selector.glob, 0);
	if (!entry)
		return -ENOMEM;

	entry->line = hookchain_line_get(line);
	if (old)
		hookchain_entry_replace(change, point, entry, old);
	else
		hookchain_entry_add(change, point, entry, NULL);

	return 0;
}

/* Ordering would not honour these, so say so. */
static int hookchain_line_check_reach(struct hookchain_change *change,
				      const struct hookchain_point *point,
				      const struct hookchain_line *line)
{
	const struct hookchain_terms *terms = &line->terms;
	const struct hookchain_entry *entry = NULL;

	if (!change->cause || !terms->level)
		return 0;

	if (line->placement)
		entry = hookchain_point_match(point, &line->selector, terms->level);
	if (!entry && terms->position.where == HOOKCHAIN_WHERE_BEFORE)
		entry = hookchain_point_match(point, &terms->position.anchor, terms->level);
	if (!entry)
		return 0;

	NL_SET_ERR_MSG_FMT(change->extack, "%s:%.24s belongs to a more privileged user namespace",
			   hookchain_kind_names[entry->kind], entry->name);

	return -EPERM;
}

/* Stage @line on @dev, in the place of @old if that is there. */
int hookchain_line_apply(struct hookchain_change *change, struct net_device *dev,
			 struct hookchain_line *line, const struct hookchain_line *old)
{
	struct hookchain_point *point = hookchain_change_point(change, dev, line->point);
	int err;

	if (!point)
		return -ENOMEM;

	hookchain_quota_spend(change, point, line);
	err = hookchain_quota_check(change, line->terms.level) ?:
	      hookchain_line_check_reach(change, point, line) ?:
	      hookchain_guard_check(point, line, change->extack);
	if (err)
		return err;

	if (line->placement)
		return hookchain_placement_add(change, point, line,
					       old ? hookchain_line_placement(point, old) : NULL);

	return hookchain_line_attach(change, point, line,
				     old ? hookchain_line_entry(point, old) : NULL);
}

/* A line in effect on @point, which may be NULL, that passes @test. */
struct hookchain_line *hookchain_line_find(const struct hookchain_point *point,
					   hookchain_line_test_t *test, const void *context)
{
	const struct hookchain_placement *placement;
	const struct hookchain_entry *entry;

	if (!point)
		return NULL;

	hookchain_for_each(entry, &point->entries)
		if (entry->line && test(entry->line, context))
			return entry->line;

	hookchain_for_each(placement, &point->placements)
		if (test(placement->line, context))
			return placement->line;

	return NULL;
}

bool hookchain_line_is(const struct hookchain_line *line, const void *other)
{
	return line == other;
}

/* Stage the removal from @point, which may be NULL, of the lines that pass @test. */
void hookchain_lines_withdraw(struct hookchain_change *change, struct hookchain_point *point,
			      hookchain_line_test_t *test, const void *context)
{
	struct hookchain_placement *placement, *next_placement;
	struct hookchain_entry *entry, *next;

	if (!point)
		return;

	hookchain_quota_spend(change, point, NULL);
	hookchain_for_each_safe(entry, next, &point->entries)
		if (entry->line && test(entry->line, context))
			hookchain_entry_remove(change, point, entry);

	hookchain_for_each_safe(placement, next_placement, &point->placements)
		if (test(placement->line, context))
			hookchain_placement_remove(change, point, placement);
}

static bool hookchain_line_is_bound_to(const struct hookchain_line *line, const void *binder)
{
	return line->binder == binder;
}

/* Remove all that goes with @binder. Any standing lines among it are in @net. */
void hookchain_lines_unbind(struct net *net, const void *binder)
{
	struct hookchain_point *point;
	DEFINE_HOOKCHAIN_CHANGE(change);

	guard(hookchain_turn)(net);

	list_for_each_entry(point, &hookchain_points, node) {
		hookchain_lines_withdraw(&change, point, hookchain_line_is_bound_to, binder);
		cond_resched();
	}
	if (net)
		hookchain_standing_withdraw(&change, net, NULL, hookchain_line_is_bound_to, binder);

	hookchain_change_commit(&change, 0);
}
