// SPDX-License-Identifier: GPL-2.0
/* hookctl check: what is wrong, and the command that fixes it. */
#include <stdlib.h>

#include "check.h"

static bool found;

void report(const struct hc_pipeline *pipeline, struct finding finding)
{
	finding.dev = finding.dev ?: pipeline->dev;
	finding.point = pipeline->point;
	printer()->finding(&finding);
	found = true;
}

/* For a fault that several pipelines share. Takes over @key. */
bool is_first_time(char *key)
{
	void **slot = memo_slot(key);
	bool first = !*slot;

	*slot = slot;
	return first;
}

static void check(const struct hc_pipeline *pipelines, const struct hc_pipeline *standing)
{
	bool redirects_skip_nft = redirects_may_skip_nft(pipelines);

	for (const struct hc_pipeline *p = pipelines; p; p = p->next)
		note_matches(p);

	for (const struct hc_pipeline *p = pipelines, *last = NULL; p; last = p, p = p->next) {
		struct view *view = view_new(p);

		find_unreached(view);
		check_placements(p, standing);
		check_order(view, last, redirects_skip_nft);
		check_copies(view);
		check_outside(view);
	}
}

void do_check(char **words)
{
	const struct scope everywhere = { NULL, HC_ANY_POINT };
	struct hc_list *pipelines, *standing;

	if (words[1])
		unexpected(words + 1, NULL);
	standing = get_standing();
	pipelines = get_pipelines(everywhere, HC_WITH_STATS | HC_WITH_DETAILS);

	printer()->begin();
	check(hc_list_first(pipelines), hc_list_first(standing));
	printer()->end();

	hc_list_free(pipelines);
	hc_list_free(standing);
	flush_output();
	if (found)
		exit(FINDINGS);
}
