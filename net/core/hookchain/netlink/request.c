// SPDX-License-Identifier: GPL-2.0
/* Stage a transaction's operations, checking each against what is there. */

#include "netlink.h"

#define hookchain_deny(txn, err, format, ...) ({ \
	NL_SET_ERR_MSG_FMT((txn)->change.extack, format, ##__VA_ARGS__); \
	err; \
})

/* Passing this many standing lines by their keys is one unit of work. */
#define HOOKCHAIN_KEYS_PER_UNIT	32

/* What an operation refers to. Any part may be missing. */
struct hookchain_target {
	struct net_device *dev;
	struct hookchain_point *point;
	struct hookchain_line *old;
};

/* The standing line that a request would replace, even if it does not say "standing". */
static struct hookchain_line *hookchain_standing_rival(struct net *net,
						       const struct hookchain_request *request,
						       const struct hookchain_line *line)
{
	struct hookchain_line *other, model = *line;

	model.dev = request->dev;
	hookchain_line_rekey(&model);
	hookchain_for_each(other, &hookchain_net(net)->standing)
		if (hookchain_line_rivals(other, &model))
			return other;

	return NULL;
}

static struct hookchain_line *hookchain_point_rival(const struct hookchain_point *point,
						    const struct hookchain_line *line)
{
	const struct hookchain_placement *placement;
	const struct hookchain_entry *entry;
	struct hookchain_line model = *line;

	if (!point)
		return NULL;

	model.dev = NULL;
	hookchain_line_rekey(&model);
	if (line->placement) {
		hookchain_for_each(placement, &point->placements)
			if (hookchain_line_rivals(placement->line, &model))
				return placement->line;
	} else {
		hookchain_for_each(entry, &point->entries)
			if (entry->line && hookchain_line_rivals(entry->line, &model))
				return entry->line;
	}

	return NULL;
}

static int hookchain_check_generation(struct hookchain_transaction *txn,
				      const struct hookchain_request *request,
				      const struct net_device *dev)
{
	u64 generation;

	if (!request->has_generation)
		return 0;
	if (!dev)
		return hookchain_deny(txn, -EINVAL, "if-generation needs one device that exists");

	generation = hookchain_generation(dev, request->model.point);
	if (generation != request->generation)
		return hookchain_deny(txn, -ESTALE, "The generation is %llu, not %llu", generation,
				      request->generation);

	return 0;
}

static int hookchain_target_find(struct hookchain_transaction *txn,
				 const struct hookchain_request *request,
				 const struct hookchain_line *line, struct hookchain_target *target)
{
	struct net_device *dev = NULL;

	if (!request->dev)
		dev = hookchain_dev_by_index(txn->net, request->ifindex);
	else if (!hookchain_is_pattern(request->dev))
		dev = hookchain_dev_by_name(txn->net, request->dev);

	target->dev = dev;
	target->point = dev ? hookchain_point(dev, line->point) : NULL;
	hookchain_quota_spend(&txn->change, target->point, NULL);
	target->old = hookchain_point_rival(target->point, line);
	if (request->dev && (line->dev || !target->old))
		target->old = hookchain_standing_rival(txn->net, request, line) ?: target->old;

	if (!dev && !line->dev && !target->old) {
		if (!request->dev)
			return hookchain_deny(txn, -ENODEV, "There is no device with index %d",
					      request->ifindex);
		return hookchain_deny(txn, -ENODEV, "There is no device named %.50s", request->dev);
	}

	if (dev && line->dev && !hookchain_dev_matches(dev, line->dev))
		return hookchain_deny(txn, -EINVAL,
				      "standing needs the device's main name, not an alternative");

	return hookchain_check_generation(txn, request, dev);
}

static const char *hookchain_point_protector(const struct hookchain_point *point,
					     const struct hookchain_line *line)
{
	const struct hookchain_entry *entry = point ? hookchain_line_entry(point, line) : NULL;

	return entry ? hookchain_terms_protector(point, entry) : NULL;
}

static const char *hookchain_line_protector(struct net *net, const struct hookchain_target *target)
{
	const struct hookchain_line *line = target->old;
	unsigned long ifindex = 0;
	struct net_device *dev;

	if (line->placement)
		return NULL;
	if (!line->dev)
		return hookchain_point_protector(target->point, line);

	hookchain_for_each_dev(net, line->dev, dev, ifindex)
		if (hookchain_point_protector(hookchain_point(dev, line->point), line))
			return line->terms.owner;

	return line->terms.flags & HOOKCHAIN_FLAG_PROTECTED ? line->terms.owner : NULL;
}

static int hookchain_check_may_remove(struct hookchain_transaction *txn,
				      const struct hookchain_target *target, const char *owner)
{
	const char *protector = hookchain_line_protector(txn->net, target);

	if (target->old->terms.level < txn->level)
		return hookchain_deny(txn, -EPERM,
				      "It was installed from a more privileged user namespace");
	if (protector && strcmp(protector, owner))
		return hookchain_deny(txn, -EPERM, "The entry is protected by owner %.46s",
				      protector);

	return 0;
}

static void hookchain_target_withdraw(struct hookchain_transaction *txn,
				      const struct hookchain_target *target)
{
	const struct hookchain_line *old = target->old;

	if (old->dev)
		hookchain_standing_withdraw(&txn->change, txn->net, old->dev, hookchain_line_is,
					    old);
	else
		hookchain_lines_withdraw(&txn->change, target->point, hookchain_line_is, old);
}

static int hookchain_deny_missing(struct hookchain_transaction *txn,
				  const struct hookchain_point *point,
				  const struct hookchain_line *line)
{
	const struct hookchain_line *standing;

	standing = hookchain_line_find(point, hookchain_line_is_namesake, line);
	if (standing)
		return hookchain_deny(txn, -ENOENT, "It comes from the standing line for %.40s",
				      standing->dev);
	if (line->placement)
		return hookchain_deny(txn, -ENOENT, "There is no placement with that selector");

	return hookchain_deny(txn, -ENOENT, "There is no bpf entry named %.50s",
			      line->selector.glob);
}

static int hookchain_stage_removal(struct hookchain_transaction *txn,
				   const struct hookchain_request *request)
{
	const struct hookchain_line *line = &request->model;
	struct hookchain_target target;
	int err;

	err = hookchain_target_find(txn, request, line, &target);
	if (err)
		return err;
	if (!target.old)
		return hookchain_deny_missing(txn, target.point, line);

	err = hookchain_check_may_remove(txn, &target, line->terms.owner);
	if (err)
		return err;

	txn->detaches |= !line->placement;
	hookchain_target_withdraw(txn, &target);

	return 0;
}

/* Settle what a line takes over from the one that it replaces, if any. */
static int hookchain_line_succeed(struct hookchain_transaction *txn,
				  const struct hookchain_request *request,
				  struct hookchain_line *line,
				  const struct hookchain_target *target)
{
	const struct hookchain_line *old = target->old;
	int err;

	if (old && request->action == HOOKCHAIN_ACTION_ATTACH)
		return hookchain_deny_duplicate(line, txn->change.extack);

	err = old ? hookchain_check_may_remove(txn, target, line->terms.owner) : 0;

	/* An option that it takes over may not suit its program. */
	return err ?: hookchain_line_inherit(line, old) ?:
	       hookchain_line_check(line, txn->change.extack);
}

static int hookchain_stage_addition(struct hookchain_transaction *txn,
				    const struct hookchain_request *request,
				    struct hookchain_line *line)
{
	struct hookchain_target target;
	int err;

	if (line->terms.flags & HOOKCHAIN_FLAG_BOUND)
		line->binder = txn->binder;

	err = hookchain_target_find(txn, request, line, &target) ?:
	      hookchain_line_succeed(txn, request, line, &target);
	if (err)
		return err;

	/* If this transaction made it, the old line could go as soon as it is replaced. */
	if (target.old)
		hookchain_line_get(target.old);

	if (line->dev)
		err = hookchain_standing_add(&txn->change, txn->net, line, target.old);
	else
		err = hookchain_line_apply(&txn->change, target.dev, line, target.old);

	if (target.old)
		hookchain_line_put(target.old);

	return err;
}

/* What a more privileged namespace installed under the same owner's name is not ours. */
static bool hookchain_line_is_flushed(const struct hookchain_line *line, const void *context)
{
	const struct hookchain_terms *terms = context;

	return !line->hook && line->terms.level >= terms->level &&
	       !strcmp(line->terms.owner, terms->owner);
}

static int hookchain_stage(struct hookchain_transaction *txn, const struct nlattr *op)
{
	struct hookchain_request request;
	struct hookchain_line *line;
	int err;

	err = hookchain_request_parse(txn, op, &request);
	if (err)
		return err;

	if (request.action == HOOKCHAIN_ACTION_FLUSH) {
		txn->detaches = true;
		hookchain_standing_withdraw(&txn->change, txn->net, NULL, hookchain_line_is_flushed,
					    &request.model.terms);
		return 0;
	}

	if (!hookchain_action_adds(request.action))
		return hookchain_stage_removal(txn, &request);

	line = list_first_entry(&txn->lines, struct hookchain_line, link.node);
	list_del(&line->link.node);
	err = hookchain_stage_addition(txn, &request, line);
	hookchain_line_put(line);

	return err;
}

static int hookchain_stage_all(struct hookchain_transaction *txn)
{
	const struct nlattr *op;
	int rem, err;

	hookchain_for_each_op(op, txn, rem) {
		txn->change.cause = op;
		err = hookchain_quota_check(&txn->change, txn->level) ?: hookchain_stage(txn, op);
		txn->change.work += hookchain_net(txn->net)->nr_standing / HOOKCHAIN_KEYS_PER_UNIT;
		if (err == -ENODEV && txn->skip_missing)
			txn->change.extack->_msg = NULL;
		else if (err)
			return err;

		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}

	return 0;
}

/* The caller then finishes the change. */
int hookchain_transaction_prepare(struct hookchain_transaction *txn)
{
	int err;

	lockdep_assert_held(&hookchain_mutex);

	err = hookchain_stage_all(txn) ?: hookchain_change_prepare(&txn->change);
	if (err)
		NL_SET_BAD_ATTR(txn->change.extack, txn->change.cause);

	return err;
}
