// SPDX-License-Identifier: GPL-2.0
/* Entries and terms, as they are typed. Each result is scratch memory. */
#include <string.h>

#include "survey/survey.h"

/* A newer kernel may report a value that has no name here. */
const char *known(const char *name)
{
	return name ?: "unknown";
}

const char *join(const char *first, const char *separator, const char *second)
{
	if (!*first || !*second)
		return *first ? first : second;
	return phrase("%s%s%s", first, separator, second);
}

const char *describe_name(enum hookchain_kind kind, const char *name)
{
	return phrase("%s:%s", known(hc_kind_name(kind)), name);
}

const char *describe_entry(const struct hc_entry *entry)
{
	return describe_name(entry->kind, entry->name);
}

const char *describe_selector(const struct hc_selector *selector)
{
	return selector->glob ? describe_name(selector->kind, selector->glob) :
				known(hc_kind_name(selector->kind));
}

const char *describe_position(const struct hc_terms *terms,
			      const char *(*anchor)(const struct hc_selector *selector))
{
	const char *where = known(hc_where_name(terms->where));

	if (terms->where != HOOKCHAIN_WHERE_BEFORE && terms->where != HOOKCHAIN_WHERE_AFTER)
		return where;
	return join(where, " ", anchor(&terms->anchor));
}

const char *describe_kinds(uint32_t kinds)
{
	const char *text = kinds ? "" : "none";

	for (unsigned int kind = 0; kinds; kind++, kinds >>= 1)
		if (kinds & 1)
			text = join(text, ",", known(hc_kind_name(kind)));
	return text;
}

static const char *describe_bypass(const struct hc_bypass *bypass)
{
	const char *text = join(phrase("bypass %s", describe_kinds(bypass->kinds)), " ",
				hc_scope_name(bypass->scope) ?: "");

	return bypass->mask ? phrase("%s mark 0x%x/0x%x", text, bypass->mark, bypass->mask) : text;
}

/* All but the position and the owner. */
const char *describe_options(const struct hc_terms *terms)
{
	const char *text = "";

	for (uint32_t flag = 1; flag && flag <= terms->flags; flag <<= 1)
		if (terms->flags & flag)
			text = join(text, " ", known(hc_flag_name(flag)));
	if (terms->has_on_ok_skip)
		text = join(text, " ", phrase("on-ok skip %s", describe_kinds(terms->on_ok_skip)));
	return terms->bypass.kinds ? join(text, " ", describe_bypass(&terms->bypass)) : text;
}

const char *describe_outsider(const struct outsider *outsider)
{
	return join(join(known(hc_outside_name(outsider->what)), "", outsider->mode ?: ""), " ",
		    outsider->name ?: "");
}

const char *literal_glob(const char *name)
{
	return backslashed(name, "*?[\\");
}

/* hookctl takes a name with a wildcard in it for a pattern. */
const char *literal_dev(const char *name)
{
	return is_pattern(name) ? literal_glob(name) : name;
}

/* From here on they are quoted, so that a shell or a file gives any name back as it is. */

/* For hookctl, ip and tc, which all take -n. */
const char *tool(const char *name)
{
	return options.netns ? phrase("%s -n %s", name, shell_word(options.netns)) : name;
}

const char *type_site(const char *dev, enum hookchain_point_id point)
{
	return phrase("dev %s %s", shell_word(dev), known(hc_point_name(point)));
}

const char *type_selector(const struct hc_selector *selector)
{
	return shell_word(describe_selector(selector));
}

const char *type_terms(struct hc_terms terms)
{
	const char *words = terms.where ? describe_position(&terms, type_selector) : "";

	terms.flags &= ~STATE_FLAGS;
	words = join(words, " ", describe_options(&terms));
	if (!terms.owner || !strcmp(terms.owner, DEFAULT_OWNER))
		return words;
	return join(words, " ", phrase("owner %s", shell_word(terms.owner)));
}
