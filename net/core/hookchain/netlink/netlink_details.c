// SPDX-License-Identifier: GPL-2.0
/* Write what the kernel has worked out about an entry, so that no client has to. */

#include "netlink.h"

/* With the groups that the bypass flags of its ok skip. */
static u64 hookchain_slot_ok_skips(const struct hookchain_pipeline *pipeline,
				   const struct hookchain_slot *slot)
{
	const struct hookchain_slot *other, *end = pipeline->slots + pipeline->len;
	u16 flags = hookchain_slot_ok_bypass(slot);
	u64 groups = slot->ok_skip;

	for (other = slot; flags && other < end; other += other->segment_len)
		if (other->bypassed_by & flags)
			groups |= other->group;

	return groups;
}

static int hookchain_put_placed_by(struct sk_buff *skb, const struct hookchain_point *point,
				   const struct hookchain_entry *entry)
{
	u32 words[HOOKCHAIN_MAX_PLACEMENTS / BITS_PER_TYPE(u32)];
	DECLARE_BITMAP(heard, HOOKCHAIN_MAX_PLACEMENTS);
	unsigned int count = hookchain_terms_heard(point, entry, heard);

	if (!count)
		return 0;

	bitmap_to_arr32(words, heard, count);

	return nla_put(skb, HOOKCHAIN_A_DETAILS_PLACED_BY, BITS_TO_U32(count) * sizeof(*words),
		       words);
}

static int hookchain_put_prog(struct sk_buff *skb, const struct bpf_prog *prog)
{
	return nla_put_string(skb, HOOKCHAIN_A_DETAILS_PROG_NAME, hookchain_prog_name(prog)) ||
	       nla_put(skb, HOOKCHAIN_A_DETAILS_PROG_TAG, sizeof(prog->tag), prog->tag);
}

int hookchain_nl_put_details(struct sk_buff *skb, const struct hookchain_point *point,
			     const struct hookchain_pipeline *pipeline, unsigned int index,
			     const struct bpf_prog *prog)
{
	struct nlattr *nest = nla_nest_start(skb, HOOKCHAIN_A_ENTRY_DETAILS);
	const struct hookchain_slot *slot = &pipeline->slots[index];

	return hookchain_nest_end(skb, nest, !nest ||
		nla_put_u32(skb, HOOKCHAIN_A_DETAILS_GROUP, __ffs64(slot->group)) ||
		nla_put_uint(skb, HOOKCHAIN_A_DETAILS_OK_SKIPS,
			     hookchain_slot_ok_skips(pipeline, slot)) ||
		nla_put_u32(skb, HOOKCHAIN_A_DETAILS_TRAITS,
			    hookchain_slot_traits(pipeline, index)) ||
		(prog && hookchain_put_prog(skb, prog)) ||
		hookchain_put_placed_by(skb, point, pipeline->layout->rows[index].entry));
}
