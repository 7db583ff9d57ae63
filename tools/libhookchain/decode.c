// SPDX-License-Identifier: GPL-2.0
/* Turn the kernel's nested attributes into the public structures. */
#include "internal.h"

static uint64_t number(const struct nlattr *nest, uint16_t type)
{
	return hc_uint(hc_nested(nest, type));
}

static const char *string(struct hc_pool *pool, const struct nlattr *nest, uint16_t type)
{
	return hc_pool_string(pool, hc_string(hc_nested(nest, type)));
}

static struct hc_selector decode_selector(struct hc_pool *pool, const struct nlattr *nest)
{
	return (struct hc_selector) {
		.kind = number(nest, HOOKCHAIN_A_SELECTOR_KIND),
		.glob = string(pool, nest, HOOKCHAIN_A_SELECTOR_GLOB),
	};
}

static struct hc_bypass decode_bypass(const struct nlattr *nest)
{
	return (struct hc_bypass) {
		.kinds = number(nest, HOOKCHAIN_A_BYPASS_KINDS),
		.scope = number(nest, HOOKCHAIN_A_BYPASS_SCOPE),
		.mark = number(nest, HOOKCHAIN_A_BYPASS_MARK),
		.mask = number(nest, HOOKCHAIN_A_BYPASS_MASK),
	};
}

static struct hc_terms *decode_terms(struct hc_pool *pool, const struct nlattr *nest)
{
	struct hc_terms terms = {
		.owner = string(pool, nest, HOOKCHAIN_A_TERMS_OWNER),
		.flags = number(nest, HOOKCHAIN_A_TERMS_FLAGS),
		.where = number(nest, HOOKCHAIN_A_TERMS_WHERE),
		.anchor = decode_selector(pool, hc_nested(nest, HOOKCHAIN_A_TERMS_ANCHOR)),
		.has_on_ok_skip = hc_nested(nest, HOOKCHAIN_A_TERMS_ON_OK_SKIP),
		.on_ok_skip = number(nest, HOOKCHAIN_A_TERMS_ON_OK_SKIP),
		.bypass = decode_bypass(hc_nested(nest, HOOKCHAIN_A_TERMS_BYPASS)),
	};

	return hc_pool_copy(pool, &terms, sizeof(terms));
}

static struct hc_stats *decode_stats(struct hc_pool *pool, const struct nlattr *nest)
{
	struct hc_stats stats = {
		.seen = number(nest, HOOKCHAIN_A_STATS_SEEN),
		.cont = number(nest, HOOKCHAIN_A_STATS_CONT),
		.ok = number(nest, HOOKCHAIN_A_STATS_OK),
		.drop = number(nest, HOOKCHAIN_A_STATS_DROP),
		.taken = number(nest, HOOKCHAIN_A_STATS_TAKEN),
		.skipped = number(nest, HOOKCHAIN_A_STATS_SKIPPED),
	};

	return nest ? hc_pool_copy(pool, &stats, sizeof(stats)) : NULL;
}

struct hc_entry *hc_decode_entry(struct hc_pool *pool, const struct nlattr *nest)
{
	struct hc_entry entry;

	if (!nest)
		return NULL;
	entry = (struct hc_entry) {
		.id = number(nest, HOOKCHAIN_A_ENTRY_ID),
		.kind = number(nest, HOOKCHAIN_A_ENTRY_KIND),
		.name = string(pool, nest, HOOKCHAIN_A_ENTRY_NAME) ?: "",
		.terms = decode_terms(pool, hc_nested(nest, HOOKCHAIN_A_ENTRY_TERMS)),
		.prog_id = number(nest, HOOKCHAIN_A_ENTRY_PROG_ID),
		.origin = string(pool, nest, HOOKCHAIN_A_ENTRY_ORIGIN),
		.stats = decode_stats(pool, hc_nested(nest, HOOKCHAIN_A_ENTRY_STATS)),
		.engine = number(nest, HOOKCHAIN_A_ENTRY_ENGINE),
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
	};
	return hc_pool_copy(pool, &placement, sizeof(placement));
}

struct hc_change *hc_decode_change(struct hc_pool *pool, const struct nlattr *nest)
{
	struct hc_change change = {
		.event = number(nest, HOOKCHAIN_A_CHANGE_EVENT),
		.entry = hc_decode_entry(pool, hc_nested(nest, HOOKCHAIN_A_CHANGE_ENTRY)),
		.placement = hc_decode_placement(pool,
						 hc_nested(nest, HOOKCHAIN_A_CHANGE_PLACEMENT)),
	};

	return nest ? hc_pool_copy(pool, &change, sizeof(change)) : NULL;
}
