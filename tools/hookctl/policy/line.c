// SPDX-License-Identifier: GPL-2.0
/* One line of a policy: from the kernel's report back to the change that makes it. */
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <string.h>

#include "policy.h"

/* What an entry's origin says, for all the entries that share it. */
struct recollection {
	const char *origin;
	struct program program;
	const char *error;
};

static void set_terms(struct line *line, const struct hc_terms *terms)
{
	struct hc_op *op = &line->change.op;

	line->terms = terms;
	op->owner = terms->owner;
	op->flags = terms->flags & ~STATE_FLAGS;
	op->where = terms->where;
	op->anchor = terms->anchor;
	op->given = terms->has_on_ok_skip ? HC_OP_ON_OK_SKIP : 0;
	op->on_ok_skip = terms->on_ok_skip;
	op->bypass = terms->bypass;
	if (terms->flags & HOOKCHAIN_FLAG_BOUND)
		line->obstacle = "it is bound to the socket of the process that made it";
}

/* From an entry or else a placement. Returns false if hookctl could not have made it. */
bool line_of(struct line *line, const struct hc_pipeline *pipeline, const struct hc_entry *entry,
	     const struct hc_placement *placement)
{
	struct hc_op *op = &line->change.op;

	*line = (struct line) {};
	op->dev = pipeline->dev;
	op->ifindex = pipeline->ifindex;
	op->point = pipeline->point;
	if (entry && entry->kind == HOOKCHAIN_KIND_BPF) {
		op->action = HOOKCHAIN_ACTION_ATTACH;
		op->name = entry->name;
		op->origin = entry->origin;
		line->prog_id = entry->prog_id;
		set_terms(line, entry->terms);
	} else if (placement) {
		op->action = HOOKCHAIN_ACTION_PLACE;
		op->selector = placement->selector;
		set_terms(line, placement->terms);
	}
	return op->owner;
}

/* What two lines share if only one of them can stand. The caller frees it. */
char *line_key(const struct change *change)
{
	const struct hc_op *op = &change->op;
	const char *dev = op->ifindex ? "" : op->dev, *name = op->name;

	if (is_placement(change))
		name = op->selector.glob ?: "*";
	else if (!name && change->program.prog)
		name = bpf_program__name(change->program.prog);

	return format("%u %d %d %zu %s%s", op->ifindex, op->point,
		      is_placement(change) ? (int)op->selector.kind : -1, strlen(dev), dev,
		      name ?: "");
}

/* As in "attach dev eth0 ingress name guard". */
const char *line_title(const struct change *change)
{
	const struct hc_op *op = &change->op;
	const char *where = type_site(op->ifindex ? literal_dev(op->dev) : op->dev, op->point);

	if (is_placement(change))
		return phrase("%s %s %s", hc_action_name(op->action), where,
			      type_selector(&op->selector));
	return phrase("%s %s name %s", hc_action_name(op->action), where, shell_word(op->name));
}

/* Any client can give any text as an origin. */
static void parse_origin(void *data)
{
	struct recollection *r = data;
	char **words = split_words(r->origin);

	if (!take_program(&words, &r->program) || *words)
		fail(BAD_INPUT, "it is not a program");
}

/* Fill in an attachment's program from its origin. Returns NULL, or why that cannot be done. */
const char *line_recall_program(struct line *line)
{
	const char *origin = line->change.op.origin ?: "";
	void **slot = memo_slot(format("origin %s", origin));
	struct recollection *r = *slot;
	bool says_filter;

	if (!r) {
		r = scratch(sizeof(*r));
		r->origin = origin;
		r->error = attempt(parse_origin, r);
		*slot = r;
	}
	says_filter = r->program.form == PROGRAM_FILTER;
	if (r->error || says_filter != !line->prog_id)
		return "the client that attached it did not say where its program came from";
	line->change.program = r->program;
	return NULL;
}

void policy_add(struct policy *policy, const struct line *line)
{
	policy->lines = with_room(policy->lines, policy->count, sizeof(*line));
	policy->lines[policy->count++] = *line;
}

void policy_free(struct policy *policy)
{
	free(policy->lines);
	hc_list_free(policy->report);
	*policy = (struct policy) {};
}
