// SPDX-License-Identifier: GPL-2.0
/* Attachments and placements, as they were asked for. */

#include <linux/jhash.h>
#include <linux/once.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "core.h"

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

/* An extension could make a program write. Like a program array, a line that
 * counts on its program as it is keeps extensions off it.
 */
static bool hookchain_xdp_hold_reader(struct bpf_prog_aux *aux)
{
	guard(mutex)(&aux->ext_mutex);

	if (aux->writes_pkt || aux->changes_pkt_data || aux->freplace_link_cnt)
		return false;
	aux->prog_array_member_cnt++;

	return true;
}

static void hookchain_xdp_release_reader(struct bpf_prog_aux *aux)
{
	guard(mutex)(&aux->ext_mutex);
	aux->prog_array_member_cnt--;
}

/* Call after setting what a line names. */
void hookchain_line_rekey(struct hookchain_line *line)
{
	const char *glob = line->selector.glob ?: "*", *dev = line->dev ?: "";
	static u32 seed;

	get_random_sleepable_once(&seed, sizeof(seed));
	line->key = jhash(glob, strlen(glob), jhash(dev, strlen(dev), seed + line->point));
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
	hookchain_line_rekey(line);
	line->only_reads = hookchain_line_is_xdp(line) &&
			   hookchain_xdp_hold_reader(line->prog->aux);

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

	if (line->only_reads)
		hookchain_xdp_release_reader(line->prog->aux);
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
		hookchain_line_rekey(line);
		if (!hookchain_string_own(&line->dev))
			return -ENOMEM;
	}

	if (line->placement)
		return 0;

	if (old && !(terms->flags & ~HOOKCHAIN_FLAGS_TIES) && !terms->has_on_ok &&
	    !terms->bypass.flags) {
		terms->flags |= old->terms.flags & ~HOOKCHAIN_FLAGS_TIES;
		terms->has_on_ok = old->terms.has_on_ok;
		terms->on_ok = old->terms.on_ok;
		terms->bypass = old->terms.bypass;
	}

	if (line->filter && !(terms->flags & HOOKCHAIN_FLAG_OPTIONAL))
		terms->flags |= HOOKCHAIN_FLAG_MANDATORY;

	if (!old || terms->position.where)
		return 0;

	terms->position = old->terms.position;

	return hookchain_string_own(&terms->position.anchor.glob) ? 0 : -ENOMEM;
}

bool __hookchain_line_rivals(const struct hookchain_line *a, const struct hookchain_line *b)
{
	return a->placement == b->placement && a->point == b->point &&
	       hookchain_selector_equal(&a->selector, &b->selector) &&
	       !strcmp(a->dev ?: "", b->dev ?: "");
}
