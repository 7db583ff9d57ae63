// SPDX-License-Identifier: GPL-2.0
/* Write pipelines, standing lines and changes as messages. */

#include "../../dev.h"
#include "netlink.h"

/* What there is to say about an entry, or about a standing attachment. */
struct hookchain_entry_view {
	u64 id;
	enum hookchain_kind kind;
	const char *name;
	struct hookchain_terms terms;
	const struct bpf_prog *prog;
	const char *origin;
	enum hookchain_engine engine;
	const struct hookchain_tally *tally;	/* if its counters are wanted */
	const struct hookchain_point *point;	/* if its details are, with its slot */
	const struct hookchain_pipeline *pipeline;
	unsigned int index;
	char label[HOOKCHAIN_LABEL_SIZE];
};

static void hookchain_view_entry(struct hookchain_entry_view *view,
				 const struct hookchain_point *point,
				 const struct hookchain_entry *entry)
{
	const struct hookchain_kind_ops *ops = hookchain_kinds[entry->kind];

	*view = (struct hookchain_entry_view){
		.id = entry->tally->id,
		.kind = entry->kind,
		.prog = ops->prog ? ops->prog(entry) : NULL,
		.origin = entry->line ? entry->line->origin : NULL,
		.engine = ops->engine ? ops->engine(entry) : 0,
	};
	view->name = hookchain_entry_name(entry, view->label);

	hookchain_terms_resolve(point, entry, &view->terms);
	if (entry->pending)
		view->terms.flags |= HOOKCHAIN_FLAG_PENDING;
}

static int hookchain_put_string(struct sk_buff *skb, int type, const char *string)
{
	return string ? nla_put_string(skb, type, string) : 0;
}

static int hookchain_put_selector(struct sk_buff *skb, int type,
				  const struct hookchain_selector *selector)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	return hookchain_nest_end(skb, nest, !nest ||
		nla_put_u32(skb, HOOKCHAIN_A_SELECTOR_KIND, selector->kind) ||
		hookchain_put_string(skb, HOOKCHAIN_A_SELECTOR_GLOB, selector->glob));
}

static int hookchain_put_bypass(struct sk_buff *skb, const struct hookchain_bypass *bypass)
{
	struct nlattr *nest = nla_nest_start(skb, HOOKCHAIN_A_TERMS_BYPASS);
	u32 scope = (bypass->flags & HOOKCHAIN_BYPASS_HERE ? HOOKCHAIN_SCOPE_HERE : 0) |
		    (bypass->flags & HOOKCHAIN_BYPASS_EGRESS ? HOOKCHAIN_SCOPE_EGRESS : 0);

	return hookchain_nest_end(skb, nest, !nest ||
		nla_put_u32(skb, HOOKCHAIN_A_BYPASS_KINDS, hookchain_bypass_kinds(bypass->flags)) ||
		nla_put_u32(skb, HOOKCHAIN_A_BYPASS_SCOPE, scope) ||
		(bypass->mask && (nla_put_u32(skb, HOOKCHAIN_A_BYPASS_MARK, bypass->mark) ||
				  nla_put_u32(skb, HOOKCHAIN_A_BYPASS_MASK, bypass->mask))));
}

static int hookchain_put_terms(struct sk_buff *skb, int type, const struct hookchain_terms *terms,
			       u32 state)
{
	const struct hookchain_position *position = &terms->position;
	struct nlattr *nest = nla_nest_start(skb, type);

	return hookchain_nest_end(skb, nest, !nest ||
		hookchain_put_string(skb, HOOKCHAIN_A_TERMS_OWNER, terms->owner) ||
		nla_put_u32(skb, HOOKCHAIN_A_TERMS_FLAGS, terms->flags | state) ||
		(position->where && nla_put_u32(skb, HOOKCHAIN_A_TERMS_WHERE, position->where)) ||
		(hookchain_position_is_relative(position) &&
		 hookchain_put_selector(skb, HOOKCHAIN_A_TERMS_ANCHOR, &position->anchor)) ||
		(terms->bypass.flags && hookchain_put_bypass(skb, &terms->bypass)) ||
		(terms->has_on_ok && nla_put_u32(skb, HOOKCHAIN_A_TERMS_ON_OK_SKIP, terms->on_ok)));
}

static int hookchain_put_stats(struct sk_buff *skb, const struct hookchain_tally *tally)
{
	struct nlattr *nest = nla_nest_start(skb, HOOKCHAIN_A_ENTRY_STATS);
	const struct hookchain_stats *stats = &tally->total;
	bool failed = !nest;
	int verdict;

	BUILD_BUG_ON(HOOKCHAIN_A_STATS_CONT + HOOKCHAIN_VERDICT_TAKEN != HOOKCHAIN_A_STATS_TAKEN);

	for (verdict = 0; verdict < HOOKCHAIN_VERDICTS && !failed; verdict++)
		failed = nla_put_uint(skb, HOOKCHAIN_A_STATS_CONT + verdict,
				      stats->verdicts[verdict]);

	return hookchain_nest_end(skb, nest, failed ||
		nla_put_uint(skb, HOOKCHAIN_A_STATS_SEEN, hookchain_stats_seen(stats)) ||
		nla_put_uint(skb, HOOKCHAIN_A_STATS_SKIPPED, stats->skipped) ||
		nla_put_uint(skb, HOOKCHAIN_A_STATS_RECENT, tally->recent));
}

static int hookchain_put_entry(struct sk_buff *skb, int type,
			       const struct hookchain_entry_view *view, u32 state)
{
	u32 prog_id = view->prog ? view->prog->aux->id : 0;
	struct nlattr *nest = nla_nest_start(skb, type);

	return hookchain_nest_end(skb, nest, !nest ||
		(view->id && nla_put_uint(skb, HOOKCHAIN_A_ENTRY_ID, view->id)) ||
		nla_put_u32(skb, HOOKCHAIN_A_ENTRY_KIND, view->kind) ||
		nla_put_string(skb, HOOKCHAIN_A_ENTRY_NAME, view->name) ||
		hookchain_put_terms(skb, HOOKCHAIN_A_ENTRY_TERMS, &view->terms, state) ||
		(prog_id && nla_put_u32(skb, HOOKCHAIN_A_ENTRY_PROG_ID, prog_id)) ||
		hookchain_put_string(skb, HOOKCHAIN_A_ENTRY_ORIGIN, view->origin) ||
		(view->engine && nla_put_u32(skb, HOOKCHAIN_A_ENTRY_ENGINE, view->engine)) ||
		(view->tally && hookchain_put_stats(skb, view->tally)) ||
		(view->point && hookchain_nl_put_details(skb, view->point, view->pipeline,
							 view->index, view->prog)));
}

static int hookchain_put_placement(struct sk_buff *skb, int type, const struct hookchain_line *line,
				   u32 state, bool unmet)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	return hookchain_nest_end(skb, nest, !nest ||
		hookchain_put_selector(skb, HOOKCHAIN_A_PLACEMENT_SELECTOR, &line->selector) ||
		hookchain_put_terms(skb, HOOKCHAIN_A_PLACEMENT_TERMS, &line->terms, state) ||
		hookchain_put_string(skb, HOOKCHAIN_A_PLACEMENT_DEV, line->dev) ||
		(unmet && nla_put_flag(skb, HOOKCHAIN_A_PLACEMENT_UNMET)));
}

static int hookchain_put_line(struct sk_buff *skb, int entry_type, int placement_type,
			      const struct hookchain_line *line)
{
	const struct hookchain_entry_view view = {
		.kind = line->selector.kind,
		.name = line->selector.glob,
		.terms = line->terms,
		.prog = line->prog,
		.origin = line->origin,
	};

	if (line->placement)
		return hookchain_put_placement(skb, placement_type, line, 0, false);

	return hookchain_put_entry(skb, entry_type, &view, 0);
}

void *hookchain_message_begin(struct sk_buff *skb, const struct hookchain_envelope *envelope)
{
	void *header = genlmsg_put(skb, envelope->portid, envelope->seq, &hookchain_nl_family,
				   envelope->flags, envelope->cmd);

	if (header && envelope->cb)
		genl_dump_check_consistent(envelope->cb, header);

	return header;
}

static int hookchain_message_end(struct sk_buff *skb, void *header, bool failed)
{
	if (failed) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}

	genlmsg_end(skb, header);

	return 0;
}

int hookchain_put_dev_name(struct sk_buff *skb, int type, struct net_device *dev)
{
	char name[IFNAMSIZ];

	netdev_copy_name(dev, name);

	return nla_put_string(skb, type, name);
}

int hookchain_put_site(struct sk_buff *skb, struct net_device *dev, enum hookchain_point_id id)
{
	return hookchain_put_dev_name(skb, HOOKCHAIN_A_DEV, dev) ||
	       nla_put_u32(skb, HOOKCHAIN_A_IFINDEX, dev->ifindex) ||
	       nla_put_u32(skb, HOOKCHAIN_A_POINT, id);
}

static int hookchain_put_point(struct sk_buff *skb, struct net_device *dev,
			       enum hookchain_point_id id, u64 generation)
{
	return hookchain_put_site(skb, dev, id) ||
	       nla_put(skb, HOOKCHAIN_A_GENERATION, sizeof(generation), &generation);
}

static int hookchain_put_row(struct sk_buff *skb, const struct hookchain_point *point,
			     const struct hookchain_pipeline *pipeline, unsigned int index,
			     u32 extras)
{
	const struct hookchain_row *row = &pipeline->layout->rows[index];
	struct hookchain_entry_view view;

	if (row->entry->link.removed)
		return 0;

	hookchain_view_entry(&view, point, row->entry);
	view.tally = extras & HOOKCHAIN_NL_STATS ? row->entry->tally : NULL;
	view.point = extras & HOOKCHAIN_NL_DETAILS ? point : NULL;
	view.pipeline = pipeline;
	view.index = index;

	return hookchain_put_entry(skb, HOOKCHAIN_A_ENTRY, &view,
				   row->suspended ? HOOKCHAIN_FLAG_SUSPENDED : 0);
}

static u32 hookchain_placement_state(const struct hookchain_point *point,
				     const struct hookchain_pipeline *pipeline,
				     const struct hookchain_line *line)
{
	if (!hookchain_point_match(point, &line->selector, INT_MAX))
		return HOOKCHAIN_FLAG_UNMATCHED;

	return hookchain_pipeline_suspends(pipeline, line->seq) ? HOOKCHAIN_FLAG_SUSPENDED : 0;
}

static int hookchain_put_placement_at(struct sk_buff *skb, const struct hookchain_point *point,
				      const struct hookchain_pipeline *pipeline,
				      const struct hookchain_line *line)
{
	return hookchain_put_placement(skb, HOOKCHAIN_A_PLACEMENT, line,
				       hookchain_placement_state(point, pipeline, line),
				       line->terms.flags & HOOKCHAIN_FLAG_REQUIRED &&
				       !hookchain_requirement_is_met(line, pipeline));
}

/* Count an item if it fitted, or else take back the part of it that did. */
static int hookchain_item_end(struct sk_buff *skb, const void *mark, int err, unsigned int *done)
{
	if (err)
		nlmsg_trim(skb, mark);
	else
		++*done;

	return err;
}

static int hookchain_put_items(struct sk_buff *skb, const struct hookchain_point *point,
			       const struct hookchain_pipeline *pipeline, u32 extras,
			       unsigned int *done)
{
	unsigned int index = pipeline ? pipeline->len : 0;
	const struct hookchain_placement *placement;
	const void *mark;
	int err;

	if (extras & HOOKCHAIN_NL_STATS)
		hookchain_stats_collect(point);

	while (*done < index) {
		mark = skb_tail_pointer(skb);
		err = hookchain_put_row(skb, point, pipeline, *done, extras);
		if (hookchain_item_end(skb, mark, err, done))
			return err;
	}

	hookchain_for_each(placement, &point->placements) {
		if (index++ < *done)
			continue;

		mark = skb_tail_pointer(skb);
		err = hookchain_put_placement_at(skb, point, pipeline, placement->line);
		if (hookchain_item_end(skb, mark, err, done))
			return err;
	}

	return 0;
}

/**
 * hookchain_nl_put_pipeline - write a pipeline, as it will be if a change is prepared
 * @skb: where to
 * @envelope: the message's header
 * @dev: the device
 * @id: the point
 * @extras: HOOKCHAIN_NL_STATS, HOOKCHAIN_NL_DETAILS or both
 * @done: how many of its entries and placements are written; updated
 *
 * Return: -EMSGSIZE if there is more to write.
 */
int hookchain_nl_put_pipeline(struct sk_buff *skb, const struct hookchain_envelope *envelope,
			      struct net_device *dev, enum hookchain_point_id id, u32 extras,
			      unsigned int *done)
{
	const struct hookchain_point *point = hookchain_point(dev, id);
	const struct hookchain_pipeline *pipeline = NULL;
	void *header = hookchain_message_begin(skb, envelope);
	u64 generation = hookchain_generation(dev, id);
	u32 outside = extras & HOOKCHAIN_NL_DETAILS ? hookchain_dev_outside(dev, id) : 0;
	unsigned int before = *done;
	int err;

	if (!header)
		return -EMSGSIZE;

	if (point) {
		pipeline = point->change.built ? point->change.next : point->pipeline;
		generation += !list_empty(&point->change.node) && hookchain_point_has_news(point);
	}

	if (hookchain_put_point(skb, dev, id, generation) ||
	    nla_put_u32(skb, HOOKCHAIN_A_MODE, hookchain_dev_mode(dev, id, pipeline)) ||
	    (outside && nla_put_u32(skb, HOOKCHAIN_A_OUTSIDE, outside)))
		return hookchain_message_end(skb, header, true);

	err = point ? hookchain_put_items(skb, point, pipeline, extras, done) : 0;
	hookchain_message_end(skb, header, err && *done == before);

	return err;
}

static int hookchain_put_standing_point(struct sk_buff *skb, const struct hookchain_line *line)
{
	return nla_put_string(skb, HOOKCHAIN_A_DEV, line->dev) ||
	       nla_put_u32(skb, HOOKCHAIN_A_POINT, line->point);
}

int hookchain_nl_put_standing(struct sk_buff *skb, const struct hookchain_envelope *envelope,
			      const struct hookchain_line *line)
{
	void *header = hookchain_message_begin(skb, envelope);

	return hookchain_message_end(skb, header, !header ||
		hookchain_put_standing_point(skb, line) ||
		hookchain_put_line(skb, HOOKCHAIN_A_ENTRY, HOOKCHAIN_A_PLACEMENT, line));
}

static int hookchain_put_subject(struct sk_buff *skb, const struct hookchain_news *news)
{
	struct hookchain_entry_view view;

	if (news->line)
		return hookchain_put_line(skb, HOOKCHAIN_A_CHANGE_ENTRY,
					  HOOKCHAIN_A_CHANGE_PLACEMENT, news->line);

	hookchain_view_entry(&view, hookchain_point(news->dev, news->point), news->entry);

	return hookchain_put_entry(skb, HOOKCHAIN_A_CHANGE_ENTRY, &view, 0);
}

static int hookchain_put_change(struct sk_buff *skb, const struct hookchain_news *news)
{
	struct nlattr *nest;

	if (!news->entry && !news->line)
		return 0;

	nest = nla_nest_start(skb, HOOKCHAIN_A_CHANGE);

	return hookchain_nest_end(skb, nest, !nest ||
		nla_put_u32(skb, HOOKCHAIN_A_CHANGE_EVENT, news->event) ||
		hookchain_put_subject(skb, news));
}

static int hookchain_put_actor(struct sk_buff *skb)
{
	char comm[TASK_COMM_LEN];

	return nla_put_u32(skb, HOOKCHAIN_A_PID, task_tgid_nr(current)) ||
	       nla_put_string(skb, HOOKCHAIN_A_COMM, get_task_comm(comm, current));
}

int hookchain_nl_put_news(struct sk_buff *skb, const struct hookchain_envelope *envelope,
			  const struct hookchain_news *news)
{
	void *header = hookchain_message_begin(skb, envelope);

	return hookchain_message_end(skb, header, !header ||
		(news->dev ? hookchain_put_point(skb, news->dev, news->point, news->generation) :
			     hookchain_put_standing_point(skb, news->line)) ||
		hookchain_put_change(skb, news) ||
		(envelope->cmd == HOOKCHAIN_CMD_CHANGE_NTF && hookchain_put_actor(skb)));
}
