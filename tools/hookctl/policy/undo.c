// SPDX-License-Identifier: GPL-2.0
/*
 * Undo one transaction, later. The lines that it touched go back to what they were,
 * and to where they were among the others. What else has changed since is left alone.
 */
#include <stdlib.h>
#include <syslog.h>
#include <unistd.h>

#include "policy.h"

/* For failures that are no one line's, such as a lack of memory. */
#define TRIES	60

/* One effort, whose parts outlast its failure. */
struct effort {
	struct undo *undo;
	struct policy now, have, want;
	struct transaction txn;
};

static char *site_key(uint32_t ifindex, enum hookchain_point_id point)
{
	return format("site %u %d", ifindex, point);
}

static bool is_touched(const struct undo *undo, const struct line *line)
{
	return map_get(&undo->touched, line_key(&line->change));
}

static void note_changes(struct undo *undo, const struct hc_pipeline *pipeline)
{
	struct line line;

	map_put(&undo->touched, site_key(pipeline->ifindex, pipeline->point), undo);
	for (const struct hc_change *c = pipeline->changes; c; c = c->next) {
		if (!line_of(&line, pipeline, c->entry, c->placement))
			continue;
		map_put(&undo->touched, line_key(&line.change), undo);
		owners_add(&undo->owners, line.change.op.owner);
	}
}

/* Their lines may be the ones replaced, or have to move to let one back in. */
static void note_neighbour(const struct line *line, void *data)
{
	const struct hc_op *op = &line->change.op;
	struct undo *undo = data;

	if (map_get(&undo->touched, site_key(op->ifindex, op->point)))
		owners_add(&undo->owners, op->owner);
}

/* A descriptor keeps the very program, with its maps. A filter is compiled again. */
static void hold_program(void *data)
{
	struct line *line = data;
	struct change *change = &line->change;
	const char *origin = change->op.origin;
	const char *obstacle = line->prog_id ? NULL : line_recall_program(line);

	if (obstacle)
		fail(REFUSED, "%s", obstacle);
	if (line->prog_id)
		change->program = (struct program) { .form = PROGRAM_ID, .id = line->prog_id };
	program_prepare(&change->program, &change->op);
	program_load(&change->program, &change->op);
	change->op.origin = origin;
}

/* Before @txn is committed. Fails if it could not be undone. */
void undo_prepare(struct undo *undo, struct transaction *txn)
{
	struct hc_list *preview = transaction_preview(txn);
	struct line *line;

	if (netns_is_a_containers())
		fail(REFUSED, "confirm is refused in a container's namespace: %s",
		     "undoing would give its lines our privilege");
	for (const struct hc_pipeline *p = hc_list_first(preview); p; p = p->next)
		note_changes(undo, p);
	hc_list_free(preview);
	visit_lines(note_neighbour, undo);

	undo->before = snapshot(&undo->owners);
	for_each_line(line, &undo->before) {
		if (!line->obstacle && !is_placement(&line->change))
			line->obstacle = attempt(hold_program, line);
		if (line->obstacle && is_touched(undo, line))
			fail(REFUSED, "this could not be undone: %s: %s", line_title(&line->change),
			     line->obstacle);
	}
}

/* Pick the lines that were touched, and those that are as they were and can be moved. */
static void choose_lines(struct effort *e)
{
	const struct undo *undo = e->undo;
	void *chosen = NULL;
	void *now = NULL;
	struct line *line;

	for_each_line(line, &e->now)
		map_put(&now, line_key(&line->change), line);
	for_each_line(line, &undo->before) {
		const struct line *present = map_get(&now, line_key(&line->change));
		bool movable = present && !present->obstacle && !line->obstacle &&
			       lines_are_equal(present, line);

		if ((movable || is_touched(undo, line)) &&
		    !map_get(&undo->lost, line_key(&line->change))) {
			policy_add(&e->want, line);
			map_put(&chosen, line_key(&line->change), line);
		}
	}
	for_each_line(line, &e->now)
		if (map_get(&chosen, line_key(&line->change)) ||
		    (is_touched(undo, line) && !map_get(&undo->lost, line_key(&line->change))))
			policy_add(&e->have, line);
	map_free(&chosen);
	map_free(&now);
}

static void make_effort(void *data)
{
	struct effort *e = data;

	e->now = snapshot(&e->undo->owners);
	choose_lines(e);
	reconcile(&e->have, &e->want, true, &e->txn);
	transaction_commit(&e->txn);
}

/* Nobody is there to ask, so one line that the kernel refuses must not keep the rest in force. */
static bool give_up_line(struct undo *undo, const struct change *change, const char *error)
{
	void **slot = map_slot(&undo->lost, line_key(change));
	bool is_new = !*slot;

	syslog(LOG_ERR, "while undoing: %s: %s", line_title(change), escaped(error));
	*slot = undo;
	return is_new;
}

/* Returns whether all of it was undone. Failures go to the system log. */
bool undo_run(struct undo *undo)
{
	for (int tries = 0; tries < TRIES;) {
		struct effort e = { .undo = undo, .txn.how.skip_missing = true };
		const char *error = attempt(make_effort, &e);

		if (error && !(e.txn.refused && give_up_line(undo, e.txn.refused, error))) {
			syslog(LOG_ERR, "while undoing: %s", escaped(error));
			sleep(1);
			tries++;
		}
		transaction_free(&e.txn);
		policy_free(&e.want);
		policy_free(&e.have);
		policy_free(&e.now);
		if (!error)
			return !undo->lost;
	}
	return false;
}

void undo_free(struct undo *undo)
{
	policy_free(&undo->before);
	map_free(&undo->lost);
	map_free(&undo->touched);
	owners_free(&undo->owners);
}
