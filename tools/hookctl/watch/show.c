// SPDX-License-Identifier: GPL-2.0
/* hookctl show: pipelines, and then standing lines. */
#include <errno.h>

#include "survey/survey.h"

/* The first standing lines from @p on that were given for the scope. */
static const struct hc_pipeline *next_standing(const struct hc_pipeline *p, struct scope scope)
{
	while (p && !is_in_scope(p, scope))
		p = p->next;
	return p;
}

static bool needs_no_device(const char *dev, const struct hc_list *standing)
{
	return is_pattern(dev) ||
	       next_standing(hc_list_first(standing), (struct scope) { dev, HC_ANY_POINT });
}

static bool has_something_to_show(const struct view *view)
{
	const struct hc_pipeline *pipeline = view->pipeline;

	for (const struct outsider *o = view->outsiders; o; o = o->next)
		if (o->prog_id)
			return true;
	return pipeline->entries || pipeline->placements || pipeline->mode == HOOKCHAIN_MODE_CLOSED;
}

static void show_pipelines(const struct hc_pipeline *p, struct scope scope, bool is_stock)
{
	for (; p; p = p->next) {
		struct view *view = view_new(p);

		view->is_stock = is_stock;
		view->outsiders = find_outsiders(p);
		if (scope.point == HC_ANY_POINT && !has_something_to_show(view))
			continue;
		if (!is_stock)
			find_unreached(view);
		if (options.details)
			view_add_details(view);
		printer()->pipeline(view, false);
	}
}

static void show(struct scope scope)
{
	struct hc_list *pipelines, *standing = get_standing();
	int err;

	err = hc_get_pipelines(connection(), scope.dev, scope.point,
			       HC_WITH_STATS | HC_WITH_DETAILS, &pipelines);
	if (err && !(err == -ENODEV && scope.dev && needs_no_device(scope.dev, standing)))
		fail_in_scope(connection(), scope);

	printer()->begin();
	show_pipelines(hc_list_first(pipelines), scope, false);
	for (const struct hc_pipeline *p = next_standing(hc_list_first(standing), scope); p;
	     p = next_standing(p->next, scope))
		printer()->pipeline(view_new(p), false);
	printer()->end();

	hc_list_free(pipelines);
	hc_list_free(standing);
}

static void show_stock(struct scope scope)
{
	const struct hc_pipeline *pipelines;

	if (scope.point != HC_ANY_POINT && !has_legacy_hooks(scope.point))
		fail(REFUSED, "the point %s needs a kernel with hookchain (CONFIG_HOOKCHAIN)",
		     hc_point_name(scope.point));
	pipelines = stock_pipelines(scope.dev, scope.point);
	if (options.stats)
		fputs("hookctl: counters need a kernel with hookchain\n", stderr);

	printer()->begin();
	show_pipelines(pipelines, scope, true);
	printer()->end();
}

void do_show(char **words)
{
	struct scope scope;

	words++;
	scope = take_scope(&words);
	if (*words && scope.dev && scope.point == HC_ANY_POINT)
		take_point(&words);
	if (*words)
		unexpected(words, scope.dev ? NULL : "'dev DEV'");

	if (has_hookchain())
		show(scope);
	else
		show_stock(scope);
}
