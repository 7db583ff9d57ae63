/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HOOKCTL_CHECK_H
#define HOOKCTL_CHECK_H

#include "survey/survey.h"

/* check.c */

void report(const struct hc_pipeline *pipeline, struct finding finding);
bool is_first_time(char *key);

/* The checks: order.c, check_copies.c, check_outside.c and check_placements.c */

bool redirects_may_skip_nft(const struct hc_pipeline *pipelines);
void check_order(struct view *view, const struct hc_pipeline *previous, bool redirects_skip_nft);
void check_copies(struct view *view);
bool are_copies(const struct hc_entry *a, const struct hc_entry *b);
void check_outside(struct view *view);
void note_matches(const struct hc_pipeline *pipeline);
void check_placements(const struct hc_pipeline *pipeline, const struct hc_pipeline *standing);

/* fix.c: commands for a shell. */

const char *site(const struct hc_pipeline *pipeline);
struct hc_selector selector_of(const struct hc_entry *entry);
struct hc_terms placed_terms(const struct hc_pipeline *pipeline, const struct hc_entry *entry);
const char *place_entry(const struct hc_pipeline *pipeline, const struct hc_entry *entry,
			const struct hc_terms *terms);
const char *place_again(const struct hc_pipeline *pipeline, const struct hc_placement *placement,
			const struct hc_terms *terms);
const char *delete_filter(const struct hc_pipeline *pipeline, const struct tc_filter *filter);

#endif
