/* SPDX-License-Identifier: GPL-2.0 */
/* The order of a pipeline, as a pure function: no devices, locks or memory. */
#ifndef _HOOKCHAIN_ORDER_H
#define _HOOKCHAIN_ORDER_H

#include <linux/hookchain.h>
#include <linux/list.h>
#include <linux/netlink.h>

#include "pipeline.h"

struct hookchain_position {
	enum hookchain_where where;	/* 0 for none */
	struct hookchain_selector anchor;
	u64 seq;			/* higher is newer */
};

/**
 * struct hookchain_terms - how an entry is to be treated
 * @flags: HOOKCHAIN_FLAG_*
 * @level: depth of the user namespace that asks; lower is more privileged
 * @position: where it goes
 * @has_on_ok: @on_ok replaces the kind's default
 * @on_ok: a bit for each kind that its ok skips
 * @bypass: the flags that it sets, if any
 * @owner: who asks
 */
struct hookchain_terms {
	u32 flags;
	int level;
	struct hookchain_position position;
	bool has_on_ok;
	u8 on_ok;
	struct hookchain_bypass bypass;
	const char *owner;
};

/**
 * struct hookchain_seat - an entry to be put in order
 * @kind: its kind
 * @name: its name
 * @terms: those in force
 * @node: result: its place in the order
 * @suspended: result: its position is the newest in a cycle, and was not applied
 * @move: private
 */
struct hookchain_seat {
	enum hookchain_kind kind;
	const char *name;
	struct hookchain_terms terms;

	struct list_head node;
	bool suspended;

	struct {
		struct hookchain_seat *leader;
		struct hookchain_seat *caller;
		struct hookchain_seat *cursor;
		u64 seq;
		u8 state;
	} move;
};

/* The newest position that was suspended, and the entries in its cycle. */
struct hookchain_cycle {
	u64 seq;
	char text[NETLINK_MAX_FMTMSG_LEN];
};

extern const char * const hookchain_kind_names[];

static inline bool hookchain_position_is_relative(const struct hookchain_position *position)
{
	return position->where >= HOOKCHAIN_WHERE_BEFORE;
}

bool hookchain_selector_matches(const struct hookchain_selector *selector,
				enum hookchain_kind kind, const char *name);
bool hookchain_selector_equal(const struct hookchain_selector *a,
			      const struct hookchain_selector *b);
void hookchain_order(enum hookchain_point_id point, struct hookchain_seat *seats,
		     unsigned int count, struct list_head *order, struct hookchain_cycle *cycle);

#endif /* _HOOKCHAIN_ORDER_H */
