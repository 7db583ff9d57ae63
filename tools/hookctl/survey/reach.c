// SPDX-License-Identifier: GPL-2.0
/*
 * Find the entries that no packet reaches. What a program will say cannot be known,
 * so this goes by what each has said, and by what the kernel says that its ok skips.
 */
#include "survey.h"

#define ALL_GROUPS	UINT64_MAX

uint64_t group_bit(const struct hc_entry *entry)
{
	return 1ULL << entry->details->group % HOOKCHAIN_MAX_GROUPS;
}

/* Whether it runs, and its verdicts count. */
bool is_active(const struct hc_entry *entry)
{
	return !(entry->terms->flags & (HOOKCHAIN_FLAG_DISABLED | HOOKCHAIN_FLAG_OBSERVER));
}

/* A promoted entry gets its packets, or most of them, at early. */
bool expects_no_packets(const struct hc_entry *entry)
{
	return entry->terms->flags &
	       (HOOKCHAIN_FLAG_DISABLED | HOOKCHAIN_FLAG_PENDING | HOOKCHAIN_FLAG_PROMOTED);
}

bool ok_skips(const struct hc_entry *entry, const struct hc_entry *other)
{
	return entry->details->ok_skips & group_bit(other);
}

/* The groups that no packet goes on to once it has got as far as @entry. */
static uint64_t groups_ended(const struct hc_entry *entry)
{
	const struct hc_entry *next = entry->next;
	const struct hc_stats *stats = entry->stats;

	if (!is_active(entry) || !stats->seen || (stats->skipped && !stats->recent))
		return 0;
	if (!stats->cont)
		return stats->ok ? entry->details->ok_skips : ALL_GROUPS;

	/* It said only cont and yet the next did not run, so its code ends its kind. */
	if (stats->cont == stats->seen && stats->recent && next && !next->stats->recent &&
	    next->stats->skipped && group_bit(next) == group_bit(entry))
		return group_bit(entry);
	return 0;
}

static void judge(struct row *row, const struct row **ender)
{
	const struct hc_stats *stats = row->entry->stats;

	if (stats->recent)
		*ender = NULL;
	if (expects_no_packets(row->entry))
		return;
	row->ended_by = *ender;
	row->unreached = *ender || (!stats->seen && stats->skipped);
}

/* The pipeline was listed with statistics and details. */
void find_unreached(struct view *view)
{
	const struct row *enders[HOOKCHAIN_MAX_GROUPS] = {};

	for (struct row *row = view->rows; row < view->rows + view->count; row++) {
		uint64_t ended = groups_ended(row->entry);

		judge(row, &enders[row->entry->details->group % HOOKCHAIN_MAX_GROUPS]);
		for (int group = 0; ended; group++, ended >>= 1)
			if (ended & 1 && !enders[group])
				enders[group] = row;
	}
}
