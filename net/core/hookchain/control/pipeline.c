// SPDX-License-Identifier: GPL-2.0
/* Build a pipeline from a point's entries, and free it when packets are off it. */

#include <linux/slab.h>
#include <net/netdev_rx_queue.h>
#include <net/rtnetlink.h>

#include "core.h"

/* Entries that every skip treats alike. Legacy kinds have no owner. */
struct hookchain_group {
	enum hookchain_kind kind;
	int level;
	bool mandatory;
	const char *owner;
};

struct hookchain_builder {
	struct hookchain_point *point;
	struct hookchain_pipeline *pipeline;
	struct hookchain_cycle cycle;
	struct list_head order;
	unsigned int nr_groups;
	unsigned int nr_resumable;
	struct hookchain_group groups[HOOKCHAIN_MAX_GROUPS];
	struct hookchain_entry **entries;
	struct hookchain_seat seats[];
};

static bool hookchain_group_shares_owner(const struct hookchain_group *a,
					 const struct hookchain_group *b)
{
	return a->owner && b->owner && a->level == b->level && !strcmp(a->owner, b->owner);
}

static struct hookchain_group hookchain_seat_group(const struct hookchain_builder *builder,
						   const struct hookchain_seat *seat)
{
	return (struct hookchain_group){
		.kind = seat->kind,
		.level = builder->entries[seat - builder->seats]->level,
		.mandatory = seat->terms.flags & HOOKCHAIN_FLAG_MANDATORY,
		.owner = seat->terms.owner,
	};
}

/* The bit of a seat's group, or 0 if there are too many groups. */
static u64 hookchain_group_bit(struct hookchain_builder *builder, const struct hookchain_seat *seat)
{
	const struct hookchain_group own = hookchain_seat_group(builder, seat), *group;
	unsigned int i;

	for (i = 0; i < builder->nr_groups; i++) {
		group = &builder->groups[i];
		if (group->kind == own.kind && group->level == own.level &&
		    group->mandatory == own.mandatory &&
		    (!own.owner || hookchain_group_shares_owner(group, &own)))
			return BIT_ULL(i);
	}

	if (i == HOOKCHAIN_MAX_GROUPS)
		return 0;
	builder->groups[builder->nr_groups++] = own;

	return BIT_ULL(i);
}

static bool hookchain_ok_skips(const struct hookchain_builder *builder,
			       const struct hookchain_seat *seat,
			       const struct hookchain_group *group)
{
	const struct hookchain_group own = hookchain_seat_group(builder, seat);
	bool shared = own.owner ? hookchain_group_shares_owner(&own, group) :
				  own.kind == group->kind && own.level == group->level;
	bool by_default = hookchain_kinds[own.kind]->ok_skips & BIT(group->kind) &&
			  (!own.owner || shared);

	if (group->mandatory && !(own.mandatory && shared))
		return false;
	if (!seat->terms.has_on_ok)
		return by_default;

	return seat->terms.on_ok & BIT(group->kind) && (by_default || group->level >= own.level);
}

static void hookchain_slot_set_skips(const struct hookchain_builder *builder,
				     struct hookchain_slot *slot, const struct hookchain_seat *seat)
{
	const struct hookchain_group *group;
	unsigned int i;

	for (i = 0; i < builder->nr_groups; i++) {
		group = &builder->groups[i];
		if (hookchain_ok_skips(builder, seat, group))
			slot->ok_skip |= BIT_ULL(i);
		if (group->kind == seat->kind && !group->mandatory)
			slot->end_skip |= BIT_ULL(i);
	}
}

static bool hookchain_group_is_skipped_on(const struct hookchain_group *group,
					  enum hookchain_path path)
{
	return !group->mandatory && (path == HOOKCHAIN_PATH_DIRECT ||
				     hookchain_kinds[group->kind]->skipped_on & BIT(path));
}

static void hookchain_pipeline_set_paths(const struct hookchain_builder *builder)
{
	const struct hookchain_group *group;
	unsigned int i, path;

	for (i = 0; i < builder->nr_groups; i++) {
		group = &builder->groups[i];
		for (path = 0; path < HOOKCHAIN_PATHS; path++)
			if (hookchain_group_is_skipped_on(group, path))
				builder->pipeline->path_skip[path] |= BIT_ULL(i);
	}
}

static void hookchain_pipeline_set_segments(struct hookchain_pipeline *pipeline)
{
	struct hookchain_slot *slot = &pipeline->slots[pipeline->len - 1];

	slot->ahead = slot->group;
	slot->segment_len = 1;
	slot->is_last = true;
	while (slot-- > pipeline->slots) {
		slot->ahead = slot->group | slot[1].ahead;
		slot->segment_len = slot[1].group == slot->group ? slot[1].segment_len + 1 : 1;
	}
}

/* Where a packet with @skip goes on from @index, if it has nothing more to skip after
 * that and generated code can start there. Otherwise 0.
 */
static unsigned int hookchain_builder_resume(struct hookchain_builder *builder, unsigned int index,
					     u64 skip)
{
	struct hookchain_pipeline *pipeline = builder->pipeline;
	struct hookchain_slot *slot;

	while (index < pipeline->len && pipeline->slots[index].group & skip)
		index += pipeline->slots[index].segment_len;
	if (index == pipeline->len)
		return index;

	slot = &pipeline->slots[index];
	if (slot->ahead & skip)
		return 0;

	if (!slot->resumable && builder->nr_resumable < HOOKCHAIN_MAX_RESUMABLE) {
		slot->resumable = true;
		builder->nr_resumable++;
	}

	return slot->resumable ? index : 0;
}

/* A leap leaves nothing in the skip set, so a reclassify must not lead back to what it skips. */
static void hookchain_pipeline_set_leaps(struct hookchain_builder *builder)
{
	struct hookchain_pipeline *pipeline = builder->pipeline;
	struct hookchain_slot *slot, *slots = pipeline->slots;
	unsigned int i, next;
	u64 tc = 0;

	for (i = 0; i < pipeline->len; i++)
		tc |= hookchain_slot_is_tc(&slots[i]) ? slots[i].group : 0;
	pipeline->has_tc = tc;

	hookchain_builder_resume(builder, 0, 0);
	if (builder->point->id == HOOKCHAIN_POINT_EGRESS)
		hookchain_builder_resume(builder, 0, pipeline->path_skip[HOOKCHAIN_PATH_REDIRECT]);

	for (i = 0; i < pipeline->len; i++) {
		slot = &slots[i];
		if (slot->op == HOOKCHAIN_OP_NFT || slot->observer || slot->off)
			continue;

		next = hookchain_builder_resume(builder, i + 1, slot->ok_skip);
		if (next == pipeline->len ||
		    (next && !(slots[next].ahead & tc && slot->ok_skip & tc)))
			slot->leap = next - i;
	}
}

static bool hookchain_dev_is_ifb(const struct net_device *dev)
{
	return dev->rtnl_link_ops && !strcmp(dev->rtnl_link_ops->kind, "ifb");
}

/* Tags go round, so that a packet queued in ifb does not meet its tag on another entry. */
static u8 hookchain_tag_alloc(struct hookchain_point *point, unsigned long *taken)
{
	bool early = point->id == HOOKCHAIN_POINT_EARLY;
	unsigned int first = early ? HOOKCHAIN_FIRST_EARLY_TAG : 1;
	unsigned int end = early ? U8_MAX + 1 : HOOKCHAIN_FIRST_EARLY_TAG;
	u8 *last = &point->dev->hookchain->last_tags[early];
	unsigned int tag = find_next_zero_bit(taken, end, max(*last + 1U, first));

	if (tag >= end)
		tag = find_next_zero_bit(taken, end, first);
	if (tag >= end)
		return 0;

	__set_bit(tag, taken);
	*last = tag;

	return tag;
}

static void hookchain_point_list_tags(const struct hookchain_point *point, unsigned long *taken)
{
	const struct hookchain_entry *entry;

	hookchain_for_each(entry, &point->entries)
		__set_bit(entry->tally->tag, taken);
}

/* A packet from ifb goes on at early with any kind, so whatever could send it there needs a
 * tag, or it would loop. No entry there that can do so is less privileged than another.
 */
static int hookchain_pipeline_set_early_tags(struct hookchain_point *point,
					     struct hookchain_pipeline *pipeline,
					     struct netlink_ext_ack *extack)
{
	DECLARE_BITMAP(taken, U8_MAX + 1) = {};
	struct hookchain_tally *tally;
	struct hookchain_slot *slot;
	unsigned int i;
	u8 tag = 0;

	hookchain_point_list_tags(point, taken);
	for (i = 0; i < pipeline->len; i++) {
		slot = &pipeline->slots[i];
		if (slot->op != HOOKCHAIN_OP_FILTER && !slot->batches) {
			tally = pipeline->layout->rows[i].entry->tally;
			tally->tag = tally->tag ?: hookchain_tag_alloc(point, taken);
			tag = tally->tag;
			if (!tag) {
				NL_SET_ERR_MSG(extack,
					       "Early holds at most 64 programs, modules and chains");
				return -E2BIG;
			}
		}
		slot->once = true;
		slot->tag = tag;
	}
	pipeline->tagged = tag;

	return 0;
}

static void hookchain_pipeline_set_tags(struct hookchain_point *point,
					struct hookchain_pipeline *pipeline)
{
	const struct hookchain_row *rows = pipeline->layout->rows;
	DECLARE_BITMAP(taken, U8_MAX + 1) = {};
	struct hookchain_tally *tally;
	bool trusted = true;
	unsigned int i;
	int level = 0;
	u8 tag = 0;

	/* On ifb itself, the packet keeps the tag of the device that it will return to. */
	if (hookchain_dev_is_ifb(point->dev) || point->id == HOOKCHAIN_POINT_XMIT)
		return;

	hookchain_point_list_tags(point, taken);

	/* A less privileged entry can give a packet any tag. Past one, tags would let
	 * it skip more privileged entries, so those meet a returning packet again.
	 * So does a mandatory egress entry in a less privileged namespace, whose root
	 * can have ifb return a packet that never was here.
	 */
	for (i = 0; i < pipeline->len; i++) {
		level = max(level, rows[i].entry->level);
		if (rows[i].flags & HOOKCHAIN_FLAG_MANDATORY && point->id == HOOKCHAIN_POINT_EGRESS)
			level = max(level, dev_net(point->dev)->user_ns->level);
		if (pipeline->slots[i].once) {
			pipeline->tagged = true;
			trusted &= rows[i].entry->level == level;
			tally = rows[i].entry->tally;
			tally->tag = tally->tag ?: hookchain_tag_alloc(point, taken);
			if (trusted && tally->tag)
				tag = tally->tag;
		}
		pipeline->slots[i].tag = tag;
	}
}

static void hookchain_pipeline_set_nf_state(const struct hookchain_point *point,
					    struct hookchain_pipeline *pipeline)
{
	bool ingress = hookchain_point_receives(point->id);

	pipeline->nf_state = (struct nf_hook_state){
		.hook = ingress ? NF_NETDEV_INGRESS : NF_NETDEV_EGRESS,
		.pf = NFPROTO_NETDEV,
		.in = ingress ? point->dev : NULL,
		.out = ingress ? NULL : point->dev,
		.net = dev_net(point->dev),
	};
}

static void hookchain_pipeline_set_xdp(const struct hookchain_point *point,
				       struct hookchain_pipeline *pipeline)
{
	const struct hookchain_slot *slot;

	pipeline->rxq = &point->dev->_rx->xdp_rxq;
	pipeline->txq.dev = point->dev;
	pipeline->only_xdp = true;
	pipeline->only_reads = true;

	for (slot = pipeline->slots; slot < pipeline->slots + pipeline->len; slot++) {
		pipeline->only_xdp &= slot->op == HOOKCHAIN_OP_XDP;
		pipeline->only_reads &= slot->op == HOOKCHAIN_OP_XDP && !slot->xdp_writes;
		if (slot->op == HOOKCHAIN_OP_XDP && !slot->off)
			pipeline->needs_frames |= slot->xdp_writes ||
						  !slot->prog->aux->xdp_has_frags;
	}
}

/* A poll that has met the pipeline needs the key until it ends, so the pipeline holds it. */
static void hookchain_pipeline_set_stamp(const struct hookchain_point *point,
					 struct hookchain_pipeline *pipeline)
{
	u16 stamp = point->dev->hookchain->stamp;

	/* The next of the 63 values but 0 that fit the mask. */
	if (point->change.restamp || !stamp)
		stamp = ((stamp | ~HOOKCHAIN_STAMP) + 1) & HOOKCHAIN_STAMP ?: BIT(HOOKCHAIN_KINDS);

	pipeline->stamp = stamp;
	hookchain_key_get(HOOKCHAIN_POINT_EARLY);
}

/* A packet's flags do not say who set them, so they skip only what any admin of the
 * device's namespace could remove.
 */
static bool hookchain_entry_is_bypassable(const struct hookchain_point *point,
					  const struct hookchain_entry *entry)
{
	return entry->level >= dev_net(point->dev)->user_ns->level;
}

static void hookchain_slot_set_terms(const struct hookchain_point *point,
				     struct hookchain_slot *slot,
				     const struct hookchain_entry *entry,
				     const struct hookchain_terms *terms)
{
	bool reads_skb = slot->op != HOOKCHAIN_OP_FILTER && slot->op != HOOKCHAIN_OP_XDP;
	bool mandatory = terms->flags & HOOKCHAIN_FLAG_MANDATORY;
	bool at_xmit = point->id == HOOKCHAIN_POINT_XMIT;

	slot->off = terms->flags & HOOKCHAIN_FLAG_DISABLED;
	slot->observer = terms->flags & HOOKCHAIN_FLAG_OBSERVER;
	slot->once = mandatory || hookchain_slot_is_native(slot);
	slot->wary = reads_skb && (at_xmit || (mandatory && point->id == HOOKCHAIN_POINT_EGRESS));
	slot->cannot_redirect = at_xmit;
	slot->bypass = terms->bypass;
	if (!mandatory && hookchain_entry_is_bypassable(point, entry))
		slot->bypassed_by = BIT(entry->kind);
}

static int hookchain_pipeline_fill(struct hookchain_builder *builder,
				   struct netlink_ext_ack *extack)
{
	struct hookchain_pipeline *pipeline = builder->pipeline;
	struct hookchain_row *row = pipeline->layout->rows;
	struct hookchain_slot *slot = pipeline->slots;
	const struct hookchain_seat *seat;

	pipeline->layout->point = builder->point->id;
	list_for_each_entry(seat, &builder->order, node) {
		row->entry = builder->entries[seat - builder->seats];
		row->entry->refs++;
		row->flags = seat->terms.flags;
		row->suspended = seat->suspended ? seat->terms.position.seq : 0;

		hookchain_kinds[seat->kind]->load(row->entry, slot);
		hookchain_slot_set_terms(builder->point, slot, row->entry, &seat->terms);
		if (IS_ENABLED(CONFIG_NETFILTER) && seat->kind == HOOKCHAIN_KIND_NFT)
			hookchain_promote_slot(row, slot);
		pipeline->forwards |= slot->batches && !slot->off;
		pipeline->guards |= row->flags & HOOKCHAIN_FLAG_MANDATORY && !slot->off;
		pipeline->layout->sets_flags |= slot->bypass.flags ||
						slot->op == HOOKCHAIN_OP_MODULE;
		slot->group = hookchain_group_bit(builder, seat);
		if (!slot->group) {
			NL_SET_ERR_MSG_FMT(extack, "A pipeline holds at most %d groups of entries",
					   HOOKCHAIN_MAX_GROUPS);
			return -E2BIG;
		}
		row++;
		slot++;
	}

	slot = pipeline->slots;
	list_for_each_entry(seat, &builder->order, node)
		hookchain_slot_set_skips(builder, slot++, seat);

	hookchain_pipeline_set_paths(builder);
	hookchain_pipeline_set_segments(pipeline);
	hookchain_pipeline_set_leaps(builder);
	if (builder->point->id == HOOKCHAIN_POINT_EARLY) {
		if (hookchain_pipeline_set_early_tags(builder->point, pipeline, extack))
			return -E2BIG;
		hookchain_pipeline_set_stamp(builder->point, pipeline);
		pipeline->only_forwards = pipeline->forwards && pipeline->len == 1;
	} else {
		hookchain_pipeline_set_tags(builder->point, pipeline);
	}
	if (builder->point->id == HOOKCHAIN_POINT_XMIT)
		hookchain_pipeline_set_xdp(builder->point, pipeline);
	else
		hookchain_pipeline_set_nf_state(builder->point, pipeline);

	return hookchain_stats_alloc(pipeline);
}

/* Whether @pipeline, which may be NULL, leaves out the position with that seq. */
bool hookchain_pipeline_suspends(const struct hookchain_pipeline *pipeline, u64 seq)
{
	unsigned int i;

	for (i = 0; pipeline && i < pipeline->len; i++)
		if (pipeline->layout->rows[i].suspended == seq)
			return true;

	return false;
}

/* A cycle that tc, nft or tcx completed does not stand in the way of other requests. */
static bool hookchain_has_new_cycle(const struct hookchain_builder *builder)
{
	const struct hookchain_pipeline *old = builder->point->pipeline;
	const struct hookchain_seat *seat;

	list_for_each_entry(seat, &builder->order, node)
		if (seat->suspended && !hookchain_pipeline_suspends(old, seat->terms.position.seq))
			return true;

	return false;
}

static struct hookchain_builder *hookchain_builder_create(struct hookchain_point *point,
							  unsigned int len)
{
	struct hookchain_builder *builder;
	struct hookchain_entry *entry;
	struct hookchain_seat *seat;

	builder = kvmalloc(struct_size(builder, seats, len) + array_size(len, sizeof(entry)),
			   GFP_KERNEL_ACCOUNT);
	if (!builder)
		return NULL;

	builder->point = point;
	builder->nr_groups = 0;
	builder->nr_resumable = 0;
	builder->entries = (void *)&builder->seats[len];

	seat = builder->seats;
	hookchain_for_each(entry, &point->entries) {
		*seat = (struct hookchain_seat){ .kind = entry->kind, .name = entry->name };
		hookchain_terms_resolve(point, entry, &seat->terms);
		builder->entries[seat++ - builder->seats] = entry;
		cond_resched();
	}
	hookchain_order(point->id, builder->seats, len, &builder->order, &builder->cycle);

	return builder;
}

/* The layout follows the slots, in the same allocation. */
static struct hookchain_pipeline *hookchain_pipeline_alloc(unsigned int len)
{
	struct hookchain_pipeline *pipeline;
	struct hookchain_layout *layout;

	pipeline = kvzalloc(struct_size(pipeline, slots, len) + struct_size(layout, rows, len),
			    GFP_KERNEL_ACCOUNT);
	if (!pipeline)
		return NULL;

	layout = (void *)&pipeline->slots[len];
	layout->pipeline = pipeline;
	pipeline->layout = layout;
	pipeline->len = len;

	return pipeline;
}

static struct hookchain_pipeline *hookchain_builder_finish(struct hookchain_builder *builder,
							   unsigned int len,
							   struct netlink_ext_ack *extack)
{
	int err;

	builder->pipeline = hookchain_pipeline_alloc(len);
	if (!builder->pipeline)
		return ERR_PTR(-ENOMEM);

	err = hookchain_pipeline_fill(builder, extack);
	if (err) {
		hookchain_pipeline_free(builder->pipeline);
		return ERR_PTR(err);
	}

	return builder->pipeline;
}

/* Returns NULL if the point needs no pipeline. */
struct hookchain_pipeline *hookchain_pipeline_build(struct hookchain_point *point,
						    bool refuse_cycles,
						    struct netlink_ext_ack *extack)
{
	struct hookchain_pipeline *pipeline;
	struct hookchain_builder *builder;
	struct hookchain_entry *entry;
	unsigned int len = 0;

	hookchain_for_each(entry, &point->entries)
		len++;

	/* Even an ingress qdisc with no filters has taps served first, which the
	 * device's drop counter shows.
	 */
	if (!len && (point->id != HOOKCHAIN_POINT_INGRESS || list_empty(&point->tc_bindings)))
		return NULL;
	if (!len)
		return hookchain_pipeline_alloc(0) ?: ERR_PTR(-ENOMEM);

	if (len > HOOKCHAIN_MAX_ENTRIES) {
		NL_SET_ERR_MSG_FMT(extack, "A pipeline holds at most %d entries",
				   HOOKCHAIN_MAX_ENTRIES);
		return ERR_PTR(-E2BIG);
	}

	builder = hookchain_builder_create(point, len);
	if (!builder)
		return ERR_PTR(-ENOMEM);

	if (refuse_cycles && hookchain_has_new_cycle(builder)) {
		NL_SET_ERR_MSG_FMT(extack, "%s", builder->cycle.text);
		pipeline = ERR_PTR(-ELOOP);
	} else {
		pipeline = hookchain_builder_finish(builder, len, extack);
	}
	kvfree(builder);

	return pipeline;
}

/* For a pipeline that no packet can be in. */
void hookchain_pipeline_free(struct hookchain_pipeline *pipeline)
{
	const struct hookchain_row *rows = pipeline->layout->rows;
	unsigned int i;

	for (i = 0; i < pipeline->len && rows[i].entry; i++)
		hookchain_entry_put(rows[i].entry);
	if (pipeline->stamp)
		hookchain_key_put(HOOKCHAIN_POINT_EARLY);
	hookchain_stats_free(pipeline);
	kvfree(pipeline);
}

static void hookchain_pipeline_free_work(struct work_struct *work)
{
	struct hookchain_layout *layout = container_of(to_rcu_work(work), struct hookchain_layout,
						       free_work);

	guard(mutex)(&hookchain_mutex);
	list_del(&layout->retired);
	hookchain_stats_retire(layout->pipeline);
	hookchain_pipeline_free(layout->pipeline);
}

/* For a pipeline that no new packet can enter. */
void hookchain_pipeline_retire(struct hookchain_point *point, struct hookchain_pipeline *pipeline)
{
	struct hookchain_layout *layout = pipeline->layout;

	hookchain_jit_discard(pipeline);
	list_add_tail(&layout->retired, &point->retired);
	INIT_RCU_WORK(&layout->free_work, hookchain_pipeline_free_work);
	queue_rcu_work(system_wq, &layout->free_work);
}
