// SPDX-License-Identifier: GPL-2.0
/* Attachments and placements, as they were asked for. */

#include <linux/slab.h>

#include "core.h"

#define HOOKCHAIN_FLAGS_STATE \
	(HOOKCHAIN_FLAG_PENDING | HOOKCHAIN_FLAG_SUSPENDED | HOOKCHAIN_FLAG_UNMATCHED)

/* These say what a line is tied to, not how its entry is treated. */
#define HOOKCHAIN_FLAGS_TIES	(HOOKCHAIN_FLAG_STANDING | HOOKCHAIN_FLAG_BOUND)

/* Replace a borrowed string with a copy. On failure it becomes NULL. */
static bool hookchain_string_own(const char **string)
{
	if (!*string)
		return true;

	*string = kstrdup(*string, GFP_KERNEL_ACCOUNT);

	return *string;
}

/* The new line takes over @model's references to its program, even on failure. */
struct hookchain_line *hookchain_line_create(const struct hookchain_line *model)
{
	struct hookchain_line *line = kmemdup(model, sizeof(*line), GFP_KERNEL_ACCOUNT);
	bool whole;

	if (!line) {
		if (model->prog)
			bpf_prog_put(model->prog);
		hookchain_filter_put(model->filter);
		return NULL;
	}

	refcount_set(&line->refs, 1);
	line->seq = hookchain_next_seq();
	line->terms.position.seq = line->seq;

	whole = hookchain_string_own(&line->dev);
	whole &= hookchain_string_own(&line->selector.glob);
	whole &= hookchain_string_own(&line->terms.position.anchor.glob);
	whole &= hookchain_string_own(&line->terms.owner);
	whole &= hookchain_string_own(&line->origin);
	if (!whole) {
		hookchain_line_put(line);
		return NULL;
	}

	return line;
}

struct hookchain_line *hookchain_line_get(struct hookchain_line *line)
{
	refcount_inc(&line->refs);

	return line;
}

/* Programs and filters outlive their last reference by a grace period. */
void hookchain_line_put(struct hookchain_line *line)
{
	if (!refcount_dec_and_test(&line->refs))
		return;

	if (line->prog)
		bpf_prog_put(line->prog);
	hookchain_filter_put(line->filter);
	kfree(line->dev);
	kfree(line->selector.glob);
	kfree(line->terms.position.anchor.glob);
	kfree(line->terms.owner);
	kfree(line->origin);
	kfree(line);
}

static bool hookchain_name_is_valid(const char *name)
{
	return name && *name && strlen(name) <= HOOKCHAIN_MAX_NAME_LEN;
}

static const char *hookchain_placement_fault(const struct hookchain_line *line)
{
	enum hookchain_kind kind = line->selector.kind;
	u32 flags = line->terms.flags;

	if (flags & (HOOKCHAIN_FLAG_MANDATORY | HOOKCHAIN_FLAG_OPTIONAL))
		return "mandatory and optional are for attachments, not placements";
	if (kind == HOOKCHAIN_KIND_NFT && flags & HOOKCHAIN_FLAG_OBSERVER)
		return "nft cannot be an observer: its drop has already freed the packet";
	if (kind == HOOKCHAIN_KIND_NFT && line->terms.has_on_ok)
		return "on-ok has no effect on nft, whose accept is cont";
	if (kind != HOOKCHAIN_KIND_TC && kind != HOOKCHAIN_KIND_BPF &&
	    flags & HOOKCHAIN_FLAG_PROTECTED)
		return "Only tc and bpf entries can be protected";
	if (flags & HOOKCHAIN_FLAG_REQUIRED &&
	    flags & (HOOKCHAIN_FLAG_OBSERVER | HOOKCHAIN_FLAG_DISABLED))
		return "An observer or disabled entry can never satisfy required";

	return NULL;
}

static const char *hookchain_attachment_fault(const struct hookchain_line *line)
{
	u32 flags = line->terms.flags;

	if (!hookchain_name_is_valid(line->selector.glob))
		return "The entry needs a name of 1 to 63 bytes";
	if (flags & HOOKCHAIN_FLAG_REQUIRED)
		return "required is for placements, not attachments";
	if (flags & HOOKCHAIN_FLAG_MANDATORY && flags & HOOKCHAIN_FLAG_OPTIONAL)
		return "mandatory and optional exclude each other";

	return NULL;
}

static const char *hookchain_line_fault(const struct hookchain_line *line)
{
	if (!hookchain_name_is_valid(line->terms.owner))
		return "The owner needs a name of 1 to 63 bytes";
	if (line->terms.flags & HOOKCHAIN_FLAGS_STATE)
		return "pending, suspended and unmatched are states, not options";

	return line->placement ? hookchain_placement_fault(line) : hookchain_attachment_fault(line);
}

/* Refuse a line that could not be honoured on any device. */
int hookchain_line_check(const struct hookchain_line *line, struct netlink_ext_ack *extack)
{
	const char *fault = hookchain_line_fault(line);

	if (fault)
		NL_SET_ERR_MSG_FMT(extack, "%s", fault);

	return fault ? -EINVAL : 0;
}

/* Complete a line's terms. An attachment keeps the position of the one that it
 * replaces unless it has its own, and likewise the options. Any line that
 * replaces a standing one is standing.
 */
int hookchain_line_inherit(struct hookchain_line *line, const struct hookchain_line *old)
{
	struct hookchain_terms *terms = &line->terms;

	if (old && old->dev && !line->dev) {
		terms->flags |= HOOKCHAIN_FLAG_STANDING;
		line->dev = old->dev;
		if (!hookchain_string_own(&line->dev))
			return -ENOMEM;
	}

	if (line->placement)
		return 0;

	if (old && !(terms->flags & ~HOOKCHAIN_FLAGS_TIES) && !terms->has_on_ok) {
		terms->flags |= old->terms.flags & ~HOOKCHAIN_FLAGS_TIES;
		terms->has_on_ok = old->terms.has_on_ok;
		terms->on_ok = old->terms.on_ok;
	}

	if (line->filter && !(terms->flags & HOOKCHAIN_FLAG_OPTIONAL))
		terms->flags |= HOOKCHAIN_FLAG_MANDATORY;

	if (!old || terms->position.where)
		return 0;

	terms->position = old->terms.position;

	return hookchain_string_own(&terms->position.anchor.glob) ? 0 : -ENOMEM;
}

/* Whether two lines name the same thing, so that only one of them can stand. */
bool hookchain_line_rivals(const struct hookchain_line *a, const void *other)
{
	const struct hookchain_line *b = other;

	return a->placement == b->placement && a->point == b->point &&
	       hookchain_selector_equal(&a->selector, &b->selector) &&
	       !strcmp(a->dev ?: "", b->dev ?: "");
}
