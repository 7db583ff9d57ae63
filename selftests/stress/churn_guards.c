// SPDX-License-Identifier: GPL-2.0
/*
 * What stays while all else changes. Each guard drops one port. Behind the guards of each point
 * is a witness, which drops nothing and can be skipped.
 */
#include <bpf/bpf.h>

#include "churn.h"

#define GUARD_PREF	50

#define GUARD_JUDGE(lane, guard)	(DROPPING_JUDGE + 1 + (lane) * GUARDS + (guard))
#define WITNESS_JUDGE(lane, point)	(GUARD_JUDGE(LANES + 1, 0) + (lane) * POINTS + (point))

/* In the order that packets meet their points. */
const struct guard guards[GUARDS] = {
	{ OUTBOUND, BPF }, { OUTBOUND, TCX }, { OUTBOUND, TC }, { OUTBOUND, NFT, NFPROTO_NETDEV },
	{ XMIT, BPF },
	{ EARLY, BPF },
	{ INBOUND, BPF }, { INBOUND, TCX }, { INBOUND, TC }, { INBOUND, NFT, NFPROTO_NETDEV },
	{ INBOUND, NFT, NFPROTO_INET },
};

/* Two that do the same, to replace each other. */
static int programs[LANES][GUARDS][2];

static int lane_device(int lane, enum hookchain_point_id point)
{
	return point == OUTBOUND || point == XMIT ? SENDER(lane) : RECEIVER(lane);
}

static int guard_load(int lane, int guard)
{
	bench->judges[GUARD_JUDGE(lane, guard)].results[OPEN_PORTS + guard] = TC_ACT_SHOT;
	return judge_load(GUARD_JUDGE(lane, guard), "guard");
}

static struct hc_op guard_line(int lane, int guard, enum hookchain_action action)
{
	return (struct hc_op){
		.action = action,
		.ifindex = lane_device(lane, guards[guard].point),
		.point = guards[guard].point,
		.owner = "guard",
		.flags = HOOKCHAIN_FLAG_MANDATORY,
	};
}

static int set_bpf(int lane, int guard, int prog_fd)
{
	struct hc_op op = guard_line(lane, guard, HOOKCHAIN_ACTION_REPLACE);

	op.name = "guard";
	op.prog_fd = prog_fd;
	return transact(&op, 1, false);
}

static int set_tcx(int lane, int guard, int prog_fd, int old_fd)
{
	LIBBPF_OPTS(bpf_prog_attach_opts, options, .flags = old_fd ? BPF_F_REPLACE : 0,
		    .replace_prog_fd = old_fd);
	enum hookchain_point_id point = guards[guard].point;

	return bpf_prog_attach_opts(prog_fd, lane_device(lane, point), tcx_type(point), &options);
}

static int set_tc(int lane, int guard, int prog_fd)
{
	const struct filter filter = {
		.ifindex = SENDER(lane),
		.point = guards[guard].point,
		.block = guards[guard].point == INBOUND ? SHARED_BLOCK : 0,
		.pref = GUARD_PREF,
	};

	return filter_set_bpf(&filter, prog_fd);
}

/* As a reload does, this hooks a new chain while the old one is still there. */
static int set_nft(int lane, int guard, bool reload)
{
	const struct nft_hook chain = {
		.family = guards[guard].family,
		.table = "guard",
		.name = format("g%d_%d", lane, guard),
		.point = guards[guard].point,
		.ifindex = lane_device(lane, guards[guard].point),
	};

	nft_begin();
	nft_add_table(&chain);
	if (reload)
		nft_request(&chain, NFT_MSG_DELCHAIN, 0);
	nft_add_chain(&chain);
	nft_close_rule(nft_open_rule(&chain, OPEN_PORTS + guard), NF_DROP);
	return nft_commit();
}

static int guard_set(int lane, int guard, bool replace)
{
	const int *pair = programs[lane][guard];
	int which = below(2);

	switch (guards[guard].kind) {
	case TCX:
		return set_tcx(lane, guard, pair[which], replace ? pair[!which] : 0);
	case TC:
		return set_tc(lane, guard, pair[which]);
	case NFT:
		return set_nft(lane, guard, replace);
	default:
		return set_bpf(lane, guard, pair[which]);
	}
}

int guard_replace(void)
{
	int lane = below(LANES);

	return guard_set(lane, below(GUARDS), true);
}

static void guard_install(int lane, int guard)
{
	static const char *const globs[] = { [TCX] = "guard", [TC] = "50/*", [NFT] = "*/guard/*" };
	struct hc_op op = guard_line(lane, guard, HOOKCHAIN_ACTION_PLACE);
	enum hookchain_kind kind = guards[guard].kind;

	for (int i = 0; i < 2 && kind != NFT; i++)
		programs[lane][guard][i] = guard_load(lane, guard);
	MUST(guard_set(lane, guard, false));
	if (kind == BPF)
		return;

	op.selector = (struct hc_selector){ kind, globs[kind] };
	if (is_planted("leak") && kind == TC)
		op.flags |= HOOKCHAIN_FLAG_DISABLED;
	MUST(transact(&op, 1, false));
}

static void attach(int lane, enum hookchain_point_id point, const char *name, int prog_fd)
{
	const struct hc_op op = {
		.ifindex = lane_device(lane, point), .point = point,
		.name = name, .prog_fd = prog_fd, .owner = "witness",
	};

	MUST(transact(&op, 1, false));
}

static void lane_install(int lane)
{
	/* plain_hook.ko wants an eth0. */
	MUST(link_add(SENDER(lane), format("s%da", SENDER(lane)), RECEIVER(lane),
		      lane ? format("s%da", RECEIVER(lane)) : "eth0"));
	MUST(qdisc_replace(SENDER(lane), "clsact", 0));
	MUST(qdisc_replace(RECEIVER(lane), "clsact", SHARED_BLOCK));
	for (int guard = 0; guard < GUARDS; guard++)
		guard_install(lane, guard);
	for (int point = 0; point < POINTS; point++)
		attach(lane, point, "witness", judge_load(WITNESS_JUDGE(lane, point), "witness"));
}

static void guard_rough_devices(int guard)
{
	struct hc_op op = guard_line(0, guard, HOOKCHAIN_ACTION_ATTACH);

	op.ifindex = 0;
	op.dev = "r*";
	op.flags |= HOOKCHAIN_FLAG_STANDING;
	op.prog_fd = guard_load(LANES, guard);
	MUST(transact(&op, 1, false));
}

void guards_install(void)
{
	for (int lane = 0; lane < LANES; lane++)
		lane_install(lane);
	link_use_gro(SENDER(1), RECEIVER(1));
	for (int guard = 0; guard < GUARDS; guard++)
		if (guards[guard].kind == BPF)
			guard_rough_devices(guard);

	if (is_planted("loss")) {
		bench->judges[0].results[1] = TC_ACT_SHOT;
		attach(0, XMIT, "lossy", churn_programs[0]);
	}
	if (is_planted("counter"))
		attach(0, XMIT, "stowaway", programs[0][0][0]);
}

static struct hc_stats read_stats(int lane, enum hookchain_point_id point,
				  enum hookchain_kind kind, const char *name)
{
	const struct hc_entry *entry;
	struct hc_stats stats;
	struct hc_list *list;

	MUST(hc_get_pipelines(hookchain, link_name(lane_device(lane, point)), point, HC_WITH_STATS,
			      &list));
	entry = hc_list_first(list)->entries;
	while (entry && (entry->kind != kind || strcmp(entry->name, name)))
		entry = entry->next;
	if (!entry)
		errx(1, "lane %d has lost %s:%s at %s", lane, hc_kind_name(kind), name,
		     hc_point_name(point));
	stats = *entry->stats;
	hc_list_free(list);
	return stats;
}

static __u64 runs(int judge, int ports)
{
	__u64 sum = 0;

	for (int port = 0; port < ports; port++)
		sum += bench->judges[judge].runs[port];
	return sum;
}

/* How many of a lane's packets are to get past all guards of @point. */
static __u64 survivors(int lane, enum hookchain_point_id point)
{
	__u64 sum = 0;

	for (int guard = GUARDS - 1; guards[guard].point != point; guard--)
		sum += shared->sent[lane][OPEN_PORTS + guard];
	for (int port = 0; port < OPEN_PORTS; port++)
		sum += shared->sent[lane][port];
	return sum;
}

static void expect(const char *who, const char *what, __u64 got, __u64 want, bool or_more)
{
	if (got < want || (got > want && !or_more))
		errx(1, "counters do not add up: %s: %s is %llu, not %llu", who, what, got, want);
}

/* While a chain is being promoted, a packet can meet the early point twice. */
static void guard_check(int lane, int guard)
{
	enum hookchain_point_id point = guards[guard].point;
	enum hookchain_kind kind = guards[guard].kind;
	const char *name = kind == TC ? "50/bpf/guard" : "guard";
	struct hc_stats stats = read_stats(lane, point, kind, name);
	const char *who = format("lane %d, %s guard at %s", lane, hc_kind_name(kind),
				 hc_point_name(point));
	int judge = GUARD_JUDGE(lane, guard);

	expect(who, "seen", stats.seen, runs(judge, PORTS), false);
	expect(who, "drop", stats.drop, shared->sent[lane][OPEN_PORTS + guard], false);
	expect(who, "cont", stats.cont, stats.seen - stats.drop, false);
	expect(who, "skipped", stats.skipped, 0, false);
	expect(who, "runs on open ports", runs(judge, OPEN_PORTS), survivors(lane, INBOUND),
	       point == EARLY);
}

static void witness_check(int lane, enum hookchain_point_id point)
{
	const char *who = format("lane %d, witness at %s", lane, hc_point_name(point));
	struct hc_stats stats = read_stats(lane, point, BPF, "witness");

	expect(who, "seen", stats.seen, runs(WITNESS_JUDGE(lane, point), PORTS), false);
	expect(who, "cont", stats.cont, stats.seen, false);
	expect(who, "seen + skipped", stats.seen + stats.skipped,
	       survivors(lane, point == EARLY ? INBOUND : point), point == EARLY);
}

/* A new chain is a new entry, and so are a block's filters under a new qdisc. */
static bool keeps_its_counters(const struct guard *guard)
{
	return guard->kind != NFT && !(guard->kind == TC && guard->point == INBOUND);
}

void guards_check_counters(void)
{
	for (int lane = 0; lane < LANES; lane++) {
		for (int guard = 0; guard < GUARDS; guard++)
			if (keeps_its_counters(&guards[guard]))
				guard_check(lane, guard);
		for (int point = 0; point < POINTS; point++)
			witness_check(lane, point);
	}
}
