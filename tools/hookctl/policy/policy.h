/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A policy is a list of lines, each an attach or a place, in an order that
 * reproduces the pipelines. save prints the kernel's. restore and the undoing
 * of an unconfirmed change both reconcile the kernel's with another.
 */
#ifndef HOOKCTL_POLICY_H
#define HOOKCTL_POLICY_H

#include "hookctl.h"

/* line.c */

struct line {
	/* Its op has a dev, and also an ifindex unless the line is standing. */
	struct change change;
	/* The rest is only for a line that the kernel reported. */
	const struct hc_terms *terms;
	uint32_t prog_id;
	/* Why it cannot be made again, or NULL. */
	const char *obstacle;
	/* Its place in the report, and that of the last standing line that it must follow. */
	uint32_t index;
	uint32_t follows;
};

struct policy {
	struct line *lines;
	size_t count;
	/* What the lines point into, if anything. */
	struct hc_list *report;
};

#define for_each_line(line, policy) \
	for ((line) = (policy)->lines; (line) && (line) != (policy)->lines + (policy)->count; \
	     (line)++)

static inline bool is_placement(const struct change *change)
{
	return change->op.action == HOOKCHAIN_ACTION_PLACE ||
	       change->op.action == HOOKCHAIN_ACTION_UNPLACE;
}

bool line_of(struct line *line, const struct hc_pipeline *pipeline, const struct hc_entry *entry,
	     const struct hc_placement *placement);
char *line_key(const struct change *change);
const char *line_title(const struct change *change);
const char *line_recall_program(struct line *line);
void policy_add(struct policy *policy, const struct line *line);
void policy_free(struct policy *policy);

/* snapshot.c */

struct owners {
	void *set;
	struct hc_txn *flushes;
};

bool owners_add(struct owners *owners, const char *name);
bool owners_have(const struct owners *owners, const char *name);
void owners_free(struct owners *owners);
struct policy snapshot(struct owners *owners);
void visit_lines(void (*visit)(const struct line *line, void *data), void *data);

/* reconcile.c */

bool read_the_same(const struct change *one, const struct change *other);
bool lines_are_equal(const struct line *have, const struct line *want);
void reconcile(const struct policy *have, const struct policy *want, bool may_keep,
	       struct transaction *txn);

/* undo.c */

struct undo {
	struct owners owners;
	/* By their keys: the lines that the change touches, and those that cannot be put back. */
	void *touched;
	void *lost;
	struct policy before;
};

void undo_prepare(struct undo *undo, struct transaction *txn);
bool undo_run(struct undo *undo);
void undo_free(struct undo *undo);

#endif
