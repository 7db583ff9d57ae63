// SPDX-License-Identifier: GPL-2.0
/* What docs/concepts.md says that a packet does, one entry at a time. */
#include "runmodel.h"

#define MAX_RECLASSIFY	16

enum effect { CONT, OK, DROP, STEAL, REDIRECT, END_KIND, RECLASSIFY };

/* @here and @next_egress are its bypass flags. */
struct traveller {
	const struct scene *scene;
	struct hc_stats *stats;
	struct trail *trail;
	int port;
	__u32 mark, here, next_egress;
	const struct entry *last;
	bool skips[MAX_ENTRIES];
	int restarts;
	bool muted;	/* nothing that is sent for it reaches a sink */
};

static bool has(const struct entry *entry, __u32 flag)
{
	return entry->terms.flags & flag;
}

static bool same_group(const struct entry *a, const struct entry *b)
{
	if (a->kind >= BPF && b->kind >= BPF)
		return !strcmp(a->terms.owner, b->terms.owner);
	return a->kind == b->kind;
}

static bool ok_skips(const struct entry *entry, const struct entry *other)
{
	if (has(other, HOOKCHAIN_FLAG_MANDATORY) &&
	    !(has(entry, HOOKCHAIN_FLAG_MANDATORY) && same_group(entry, other)))
		return false;
	if (entry->terms.has_on_ok_skip)
		return entry->terms.on_ok_skip & BIT(other->kind);
	return same_group(entry, other) || (entry->kind == TCX && other->kind == TC);
}

static void skip_kinds(struct traveller *packet, __u32 kinds)
{
	const struct entry *entries = packet->scene->entries;

	for (unsigned int i = 0; i < packet->scene->count; i++)
		if (kinds & BIT(entries[i].kind) && !has(&entries[i], HOOKCHAIN_FLAG_MANDATORY))
			packet->skips[i] = true;
}

static void set_bypass(struct traveller *packet, const struct hc_bypass *bypass)
{
	if (bypass->scope & HOOKCHAIN_SCOPE_HERE)
		packet->here |= bypass->kinds;
	if (bypass->scope & HOOKCHAIN_SCOPE_EGRESS)
		packet->next_egress |= bypass->kinds;
}

static void leave_trail(struct traveller *packet, unsigned int judge)
{
	packet->trail->judges[packet->trail->len++ % TRAIL_LEN] = judge;
}

static enum effect effect_of(struct traveller *packet, const struct entry *entry, int code)
{
	switch (code) {
	case TC_ACT_UNSPEC:
		return CONT;
	case TC_ACT_OK:
		return OK;
	case TC_ACT_SHOT:
		return DROP;
	case TC_ACT_REDIRECT:
		return entry->point == XMIT ? DROP : REDIRECT;
	case TC_ACT_STOLEN:
		return entry->kind == TCX ? END_KIND : STEAL;
	case TC_ACT_RECLASSIFY:
		return packet->restarts++ < MAX_RECLASSIFY ? RECLASSIFY : DROP;
	default:
		/* cls_bpf itself turns a program's pipe into cont. */
		return entry->kind == TCX || entry->form != PROGRAM ? END_KIND : CONT;
	}
}

static bool copy_leaves(struct traveller copy);

static enum effect meet(struct traveller *packet, const struct entry *entry)
{
	const struct judge *judge = &bench->judges[entry->judge];
	enum effect effect = effect_of(packet, entry, judge->results[packet->port]);
	const struct hc_bypass *bypass = &entry->terms.bypass;
	__u32 mark = judge->marks[packet->port] ?: packet->mark;

	if (entry->form == TWIN ? copy_leaves(*packet) :
				  entry->form == PROGRAM || (entry->kind == NFT && !packet->muted))
		leave_trail(packet, entry->judge);
	if (bypass->mask && (packet->mark & bypass->mask) != bypass->mark &&
	    (mark & bypass->mask) == bypass->mark)
		set_bypass(packet, bypass);
	packet->mark = mark;

	if (has(entry, HOOKCHAIN_FLAG_OBSERVER) && (effect != STEAL || entry->kind == BPF))
		return CONT;
	if (effect == END_KIND)
		skip_kinds(packet, BIT(entry->kind));
	if (effect != OK)
		return effect;

	for (unsigned int i = 0; i < packet->scene->count; i++)
		if (packet->scene->entries[i].present)
			packet->skips[i] |= ok_skips(entry, &packet->scene->entries[i]);
	if (!bypass->mask)
		set_bypass(packet, bypass);
	return OK;
}

static enum effect visit(struct traveller *packet, int index)
{
	const struct entry *entry = &packet->scene->entries[index];
	struct hc_stats *stats = &packet->stats[index];
	enum effect effect;

	if (has(entry, HOOKCHAIN_FLAG_DISABLED | HOOKCHAIN_FLAG_PROMOTED))
		return CONT;
	if (packet->skips[index] ||
	    (packet->here & BIT(entry->kind) && !has(entry, HOOKCHAIN_FLAG_MANDATORY))) {
		stats->skipped++;
		return CONT;
	}

	packet->last = entry;
	effect = meet(packet, entry);
	stats->seen++;
	stats->ok += effect == OK;
	stats->drop += effect == DROP;
	stats->taken += effect == STEAL || effect == REDIRECT;
	stats->cont = stats->seen - stats->ok - stats->drop - stats->taken;
	return effect;
}

/* Returns CONT if the packet passes. Its path makes it skip @kinds. */
static enum effect run(struct traveller *packet, enum hookchain_point_id point, __u32 kinds)
{
	const int *order = packet->scene->order[point];
	int furthest = -1;

	memset(packet->skips, 0, sizeof(packet->skips));
	skip_kinds(packet, kinds);
	packet->restarts = 0;
	for (int place = 0; order[place] >= 0; place++) {
		enum effect effect;

		if (place <= furthest && packet->scene->entries[order[place]].kind != TC)
			continue;
		if (place > furthest)
			furthest = place;
		effect = visit(packet, order[place]);
		if (effect == RECLASSIFY)
			place = -1;
		else if (effect == DROP || effect == STEAL || effect == REDIRECT)
			return effect;
	}
	return CONT;
}

static bool passes_egress(struct traveller *packet, __u32 skipped_kinds)
{
	enum effect effect;

	packet->here = packet->next_egress;
	effect = run(packet, OUTBOUND, skipped_kinds);
	if (effect == REDIRECT)
		leave_trail(packet, ELSEWHERE);
	packet->here = 0;
	return effect == CONT;
}

/* This and come_in() return the device that delivers the packet, or 0. */
static int go_out(struct traveller *packet, __u32 skipped_kinds)
{
	return passes_egress(packet, skipped_kinds) && run(packet, XMIT, 0) == CONT ? OUTSIDE : 0;
}

static __u32 skipped_after_redirect(const struct traveller *packet)
{
	return packet->last->kind <= TC ? BIT(NFT) : 0;
}

static bool is_guarded(const struct scene *scene)
{
	for (const int *index = scene->order[INBOUND]; *index >= 0; index++) {
		const struct entry *entry = &scene->entries[*index];

		if (has(entry, HOOKCHAIN_FLAG_MANDATORY) &&
		    !has(entry, HOOKCHAIN_FLAG_DISABLED | HOOKCHAIN_FLAG_PROMOTED))
			return true;
	}
	return false;
}

/* What early sends elsewhere first meets the mandatory entries of ingress. */
static enum effect divert(struct traveller *packet)
{
	return is_guarded(packet->scene) ? run(packet, INBOUND, BIT(KINDS) - 1) : CONT;
}

/* So does a promoted chain's copy. If one of them redirects it, it is dropped. */
static bool copy_leaves(struct traveller copy)
{
	copy.muted = true;
	return divert(&copy) == CONT;
}

/* A redirect sends it back out. */
static int come_in(struct traveller *packet)
{
	enum effect effect = run(packet, EARLY, 0);

	if (effect == CONT) {
		effect = run(packet, INBOUND, 0);
	} else if (effect == REDIRECT) {
		effect = divert(packet);
		if (effect == CONT)
			return go_out(packet, 0);
	}

	if (effect == REDIRECT)
		return go_out(packet, skipped_after_redirect(packet));
	return effect == CONT ? DUT : 0;
}

void predict(const struct scene *scene, struct outcome *outcome)
{
	memset(outcome, 0, sizeof(*outcome));
	for (enum way way = 0; way < WAYS; way++) {
		__u32 skipped = way == SENT_PAST_QDISC ? BIT(TCX) | BIT(TC) : 0;

		for (int port = 0; port < PORTS; port++) {
			struct traveller packet = {
				scene, outcome->stats, &outcome->trails[way][port], port,
			};

			outcome->delivered[way][port] =
				way == RECEIVED ? come_in(&packet) : go_out(&packet, skipped);
		}
	}
}
