// SPDX-License-Identifier: GPL-2.0
/* Derive each entry's counters from where stretches began and ended.
 *
 * A slot saw the stretches that ended at or after it, less those that began
 * after it. Those counts only mean something for one order, so each pipeline has
 * its own, and they go to the entries once no packet can be in it.
 */

#include <linux/fault-inject.h>
#include <linux/percpu.h>

#include "core.h"

/* Slots for each per-CPU allocation, whose size is limited. */
#define HOOKCHAIN_COUNTS_CHUNK	512U

int hookchain_stats_alloc(struct hookchain_pipeline *pipeline)
{
	struct hookchain_counts __percpu *counts = NULL;
	unsigned int i, len;

	BUILD_BUG_ON(HOOKCHAIN_COUNTS_CHUNK * sizeof(*counts) > PCPU_MIN_UNIT_SIZE);

	for (i = 0; i < pipeline->len; i++) {
		if (!(i % HOOKCHAIN_COUNTS_CHUNK)) {
			/* The per-CPU allocator has no fault injection of its own. */
			if (should_fail_alloc_page(GFP_KERNEL_ACCOUNT, 0))
				return -ENOMEM;

			len = min(pipeline->len - i, HOOKCHAIN_COUNTS_CHUNK);
			counts = __alloc_percpu_gfp(len * sizeof(*counts), __alignof__(*counts),
						    GFP_KERNEL_ACCOUNT);
			if (!counts)
				return -ENOMEM;
		}
		pipeline->slots[i].counts = counts + i % HOOKCHAIN_COUNTS_CHUNK;
	}

	return 0;
}

void hookchain_stats_free(struct hookchain_pipeline *pipeline)
{
	unsigned int i;

	for (i = 0; i < pipeline->len; i += HOOKCHAIN_COUNTS_CHUNK)
		free_percpu(pipeline->slots[i].counts);
}

/* Adds up a slot's counts: its ends in @ended, and the rest in @row. Returns its beginnings. */
static u64 hookchain_slot_read(const struct hookchain_slot *slot, struct hookchain_row *row,
			       u64 *ended)
{
	const struct hookchain_counts *counts;
	int cpu, verdict;
	u64 began = 0;

	row->leapt = 0;
	row->skipped = 0;
	for_each_possible_cpu(cpu) {
		counts = per_cpu_ptr(slot->counts, cpu);
		for (verdict = 0; verdict < HOOKCHAIN_VERDICTS; verdict++)
			ended[verdict] += local64_read(&counts->ended[verdict]);
		row->leapt += local64_read(&counts->leapt);
		row->skipped += local64_read(&counts->skipped);
		/* Pairs with hookchain_seek(). */
		smp_rmb();
		began += local64_read(&counts->began);
	}

	return began;
}

static struct hookchain_stats *hookchain_row_stats(const struct hookchain_row *row, bool retired,
						   struct hookchain_stats *nowhere)
{
	struct hookchain_tally *tally = row->entry->tally;

	if (row->flags & HOOKCHAIN_FLAG_DISABLED || row->displaced)
		return nowhere;

	return retired ? &tally->retired : &tally->total;
}

static bool hookchain_slot_leaps_out(const struct hookchain_pipeline *pipeline, unsigned int index)
{
	return index + pipeline->slots[index].leap == pipeline->len;
}

/* Ends are read before beginnings, so a packet in flight can only make cont too low. */
static void hookchain_stats_add_stretches(const struct hookchain_pipeline *pipeline, bool retired)
{
	struct hookchain_row *rows = pipeline->layout->rows;
	struct hookchain_stats *stats, nowhere = {};
	u64 began, onward = 0;
	int i, verdict;

	for (i = pipeline->len - 1; i >= 0; i--) {
		u64 ended[HOOKCHAIN_VERDICTS] = {};

		began = hookchain_slot_read(&pipeline->slots[i], &rows[i], ended);
		stats = hookchain_row_stats(&rows[i], retired, &nowhere);
		stats->verdicts[HOOKCHAIN_VERDICT_CONT] += onward;
		for (verdict = 0; verdict < HOOKCHAIN_VERDICTS; verdict++) {
			stats->verdicts[verdict] += ended[verdict];
			onward += ended[verdict];
		}
		if (hookchain_slot_leaps_out(pipeline, i))
			onward += rows[i].leapt;
		onward -= began;
	}
}

/* A leap that lands on a slot is part of a stretch, so what it passes over has
 * been taken for cont.
 */
static void hookchain_stats_add_skips(const struct hookchain_pipeline *pipeline, bool retired)
{
	struct hookchain_row *rows = pipeline->layout->rows;
	u64 leapt, in_segment = 0, in_air = 0, out = 0;
	struct hookchain_stats *stats, nowhere = {};
	const struct hookchain_slot *slot;
	unsigned int i;

	for (i = 0; i < pipeline->len; i++) {
		slot = &pipeline->slots[i];
		in_segment += rows[i].skipped;
		in_air -= rows[i].landed;
		rows[i].landed = 0;
		leapt = rows[i].leapt;

		stats = hookchain_row_stats(&rows[i], retired, &nowhere);
		stats->skipped += in_segment + in_air + out;
		stats->verdicts[HOOKCHAIN_VERDICT_OK] += leapt;

		if (hookchain_slot_leaps_out(pipeline, i)) {
			out += leapt;
		} else {
			in_air += leapt;
			rows[i + slot->leap].landed += leapt;
		}
		stats->verdicts[HOOKCHAIN_VERDICT_CONT] -= in_air;

		if (slot->segment_len == 1)
			in_segment = 0;
	}
}

static void hookchain_stats_add(const struct hookchain_pipeline *pipeline, bool retired)
{
	hookchain_stats_add_stretches(pipeline, retired);
	hookchain_stats_add_skips(pipeline, retired);
}

static bool hookchain_stats_are_zero(const struct hookchain_pipeline *pipeline)
{
	unsigned int i, len;
	int cpu;

	for (i = 0; i < pipeline->len; i += len) {
		len = min(pipeline->len - i, HOOKCHAIN_COUNTS_CHUNK);
		for_each_possible_cpu(cpu)
			if (memchr_inv(per_cpu_ptr(pipeline->slots[i].counts, cpu), 0,
				       len * sizeof(struct hookchain_counts)))
				return false;
	}

	return true;
}

/* In a burst of changes, most pipelines go before a packet has met them. */
void hookchain_stats_retire(const struct hookchain_pipeline *pipeline)
{
	if (!hookchain_stats_are_zero(pipeline))
		hookchain_stats_add(pipeline, true);
}

u64 hookchain_stats_seen(const struct hookchain_stats *stats)
{
	u64 seen = 0;
	int verdict;

	for (verdict = 0; verdict < HOOKCHAIN_VERDICTS; verdict++)
		seen += stats->verdicts[verdict];

	return seen;
}

/* Bring the total of each of a point's entries up to date. */
void hookchain_stats_collect(const struct hookchain_point *point)
{
	const struct hookchain_layout *layout;
	const struct hookchain_entry *entry;
	struct hookchain_tally *tally;
	u64 *cont;

	lockdep_assert_held(&hookchain_mutex);

	hookchain_for_each(entry, &point->entries)
		entry->tally->total = entry->tally->retired;

	list_for_each_entry(layout, &point->retired, retired)
		hookchain_stats_add(layout->pipeline, false);
	hookchain_for_each(entry, &point->entries)
		entry->tally->recent = hookchain_stats_seen(&entry->tally->total);
	if (point->pipeline)
		hookchain_stats_add(point->pipeline, false);

	/* Each reading is a lower bound, so the highest yet is the best. */
	hookchain_for_each(entry, &point->entries) {
		tally = entry->tally;
		tally->recent = max_t(s64, hookchain_stats_seen(&tally->total) - tally->recent, 0);
		cont = &tally->total.verdicts[HOOKCHAIN_VERDICT_CONT];
		tally->least_cont = max_t(s64, tally->least_cont, *cont);
		*cont = tally->least_cont;
	}
}
