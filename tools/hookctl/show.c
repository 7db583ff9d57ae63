// SPDX-License-Identifier: GPL-2.0
/* hookctl show: pipelines, and then standing lines. */
#include <errno.h>
#include <string.h>

#include "hookctl.h"

/* The first standing lines from @p on that were given for @dev and @point. */
static const struct hc_pipeline *next_standing(const struct hc_pipeline *p, const char *dev,
					       int point)
{
	while (p && ((dev && strcmp(p->dev, dev)) ||
		     (point != HC_ANY_POINT && (int)p->point != point)))
		p = p->next;
	return p;
}

static bool needs_no_device(const char *dev, const struct hc_list *standing)
{
	return strpbrk(dev, "*?[") || next_standing(hc_list_first(standing), dev, HC_ANY_POINT);
}

static void show(const char *dev, int point)
{
	struct hc_list *pipelines, *standing;
	struct hc_sock *sock = connection();
	const struct hc_pipeline *p;
	int err;

	if (hc_get_standing(sock, &standing))
		fail(REFUSED, "%s", hc_error(sock));
	err = hc_get_pipelines(sock, dev, point, options.stats ? HC_WITH_STATS : 0, &pipelines);
	if (err && !dev)
		fail(REFUSED, "%s", hc_error(sock));
	if (err && !(err == -ENODEV && needs_no_device(dev, standing)))
		fail(REFUSED, "dev %s: %s", dev, hc_error(sock));

	printer()->begin();
	for (p = hc_list_first(pipelines); p; p = p->next)
		printer()->pipeline(p, false);
	for (p = next_standing(hc_list_first(standing), dev, point); p;
	     p = next_standing(p->next, dev, point))
		printer()->pipeline(p, false);
	printer()->end();

	hc_list_free(pipelines);
	hc_list_free(standing);
}

void do_show(char **words)
{
	int point = HC_ANY_POINT;
	const char *dev = NULL;

	words++;
	if (take(&words, "dev")) {
		dev = take_text(&words, "the device's name", HOOKCHAIN_MAX_DEV_LEN);
		if (*words)
			point = take_point(&words);
	}
	if (*words)
		unexpected(words, dev ? NULL : "'dev DEV'");
	show(dev, point);
}
