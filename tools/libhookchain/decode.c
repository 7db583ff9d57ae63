// SPDX-License-Identifier: GPL-2.0
/* Turn the kernel's nested attributes into the public structures. */
#include <string.h>

#include "internal.h"

static const char *string(struct hc_pool *pool, const struct nlattr *nest, uint16_t type)
{
	return hc_pool_string(pool, hc_string(hc_nested(nest, type)));
}

static struct hc_selector decode_selector(struct hc_pool *pool, const struct nlattr *nest)
{
	return (struct hc_selector) {
		.kind = hc_number(nest, HOOKCHAIN_A_SELECTOR_KIND),
		.glob = string(pool, nest, HOOKCHAIN_A_SELECTOR_GLOB),
	};
}

static struct hc_bypass decode_bypass(const struct nlattr *nest)
{
	return (struct hc_bypass) {
		.kinds = hc_number(nest, HOOKCHAIN_A_BYPASS_KINDS),
		.scope = hc_number(nest, HOOKCHAIN_A_BYPASS_SCOPE),
		.mark = hc_number(nest, HOOKCHAIN_A_BYPASS_MARK),
		.mask = hc_number(nest, HOOKCHAIN_A_BYPASS_MASK),
	};
}

static struct hc_terms *decode_terms(struct hc_pool *pool, const struct nlattr *nest)
{
	struct hc_terms terms = {
		.owner = string(pool, nest, HOOKCHAIN_A_TERMS_OWNER),
		.flags = hc_number(nest, HOOKCHAIN_A_TERMS_FLAGS),
		.where = hc_number(nest, HOOKCHAIN_A_TERMS_WHERE),
		.anchor = decode_selector(pool, hc_nested(nest, HOOKCHAIN_A_TERMS_ANCHOR)),
		.has_on_ok_skip = hc_nested(nest, HOOKCHAIN_A_TERMS_ON_OK_SKIP),
		.on_ok_skip = hc_number(nest, HOOKCHAIN_A_TERMS_ON_OK_SKIP),
		.bypass = decode_bypass(hc_nested(nest, HOOKCHAIN_A_TERMS_BYPASS)),
	};

	return hc_pool_copy(pool, &terms, sizeof(terms));
}

static struct hc_stats *decode_stats(struct hc_pool *pool, const struct nlattr *nest)
{
	struct hc_stats stats = {
		.seen = hc_number(nest, HOOKCHAIN_A_STATS_SEEN),
		.cont = hc_number(nest, HOOKCHAIN_A_STATS_CONT),
		.ok = hc_number(nest, HOOKCHAIN_A_STATS_OK),
		.drop = hc_number(nest, HOOKCHAIN_A_STATS_DROP),
		.taken = hc_number(nest, HOOKCHAIN_A_STATS_TAKEN),
		.skipped = hc_number(nest, HOOKCHAIN_A_STATS_SKIPPED),
		.recent = hc_number(nest, HOOKCHAIN_A_STATS_RECENT),
	};

	return nest ? hc_pool_copy(pool, &stats, sizeof(stats)) : NULL;
}

static struct hc_details *decode_details(struct hc_pool *pool, const struct nlattr *nest)
{
	const struct nlattr *placed_by = hc_nested(nest, HOOKCHAIN_A_DETAILS_PLACED_BY);
	const struct nlattr *tag = hc_nested(nest, HOOKCHAIN_A_DETAILS_PROG_TAG);
	struct hc_details details = {
		.group = hc_number(nest, HOOKCHAIN_A_DETAILS_GROUP),
		.traits = hc_number(nest, HOOKCHAIN_A_DETAILS_TRAITS),
		.ok_skips = hc_number(nest, HOOKCHAIN_A_DETAILS_OK_SKIPS),
		.prog_name = string(pool, nest, HOOKCHAIN_A_DETAILS_PROG_NAME),
	};

	if (tag && mnl_attr_get_payload_len(tag) == sizeof(details.prog_tag))
		memcpy(details.prog_tag, mnl_attr_get_payload(tag), sizeof(details.prog_tag));
	if (placed_by) {
		details.placed_by = hc_pool_copy(pool, mnl_attr_get_payload(placed_by),
						 mnl_attr_get_payload_len(placed_by));
		details.placed_by_len = mnl_attr_get_payload_len(placed_by) / sizeof(uint32_t);
	}
	return nest ? hc_pool_copy(pool, &details, sizeof(details)) : NULL;
}

struct hc_entry *hc_decode_entry(struct hc_pool *pool, const struct nlattr *nest)
{
	struct hc_entry entry;

	if (!nest)
		return NULL;
	entry = (struct hc_entry) {
		.id = hc_number(nest, HOOKCHAIN_A_ENTRY_ID),
		.kind = hc_number(nest, HOOKCHAIN_A_ENTRY_KIND),
		.name = string(pool, nest, HOOKCHAIN_A_ENTRY_NAME) ?: "",
		.terms = decode_terms(pool, hc_nested(nest, HOOKCHAIN_A_ENTRY_TERMS)),
		.prog_id = hc_number(nest, HOOKCHAIN_A_ENTRY_PROG_ID),
		.origin = string(pool, nest, HOOKCHAIN_A_ENTRY_ORIGIN),
		.stats = decode_stats(pool, hc_nested(nest, HOOKCHAIN_A_ENTRY_STATS)),
		.engine = hc_number(nest, HOOKCHAIN_A_ENTRY_ENGINE),
		.details = decode_details(pool, hc_nested(nest, HOOKCHAIN_A_ENTRY_DETAILS)),
	};
	return hc_pool_copy(pool, &entry, sizeof(entry));
}

struct hc_placement *hc_decode_placement(struct hc_pool *pool, const struct nlattr *nest)
{
	struct hc_placement placement;

	if (!nest)
		return NULL;
	placement = (struct hc_placement) {
		.selector = decode_selector(pool, hc_nested(nest, HOOKCHAIN_A_PLACEMENT_SELECTOR)),
		.terms = decode_terms(pool, hc_nested(nest, HOOKCHAIN_A_PLACEMENT_TERMS)),
		.dev = string(pool, nest, HOOKCHAIN_A_PLACEMENT_DEV),
		.unmet = hc_nested(nest, HOOKCHAIN_A_PLACEMENT_UNMET),
	};
	return hc_pool_copy(pool, &placement, sizeof(placement));
}

struct hc_change *hc_decode_change(struct hc_pool *pool, const struct nlattr *nest)
{
	const struct nlattr *placement = hc_nested(nest, HOOKCHAIN_A_CHANGE_PLACEMENT);
	const struct nlattr *entry = hc_nested(nest, HOOKCHAIN_A_CHANGE_ENTRY);
	struct hc_change change = {
		.event = hc_number(nest, HOOKCHAIN_A_CHANGE_EVENT),
		.entry = hc_decode_entry(pool, entry),
		.placement = entry ? NULL : hc_decode_placement(pool, placement),
	};

	/* A newer kernel may change other things, for which callers are not prepared. */
	return entry || placement ? hc_pool_copy(pool, &change, sizeof(change)) : NULL;
}
