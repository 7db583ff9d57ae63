// SPDX-License-Identifier: GPL-2.0
/* Selectors and positions as they are typed. The caller frees each result. */
#include <stdlib.h>

#include "hookctl.h"

/* A newer kernel may report a value that has no name here. */
const char *known(const char *name)
{
	return name ?: "unknown";
}

char *describe_selector(const struct hc_selector *selector)
{
	return format("%s%s%s", known(hc_kind_name(selector->kind)), selector->glob ? ":" : "",
		      selector->glob ?: "");
}

char *describe_position(const struct hc_terms *terms)
{
	const char *where = known(hc_where_name(terms->where));
	char *anchor, *text;

	if (terms->where != HOOKCHAIN_WHERE_BEFORE && terms->where != HOOKCHAIN_WHERE_AFTER)
		return format("%s", where);
	anchor = describe_selector(&terms->anchor);
	text = format("%s %s", where, anchor);
	free(anchor);
	return text;
}
