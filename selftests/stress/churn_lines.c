// SPDX-License-Identifier: GPL-2.0
/* Random attachments and placements. None may weaken a guard or close a lane. */
#include "churn.h"

#define MAX_LINES	6

int churn_programs[CHURN_JUDGES + 1];

static const char *const owners[] = { "a", "b", "c" };
static const char *const patterns[] = { "ra*", "rb*", "s*a" };

/* The first two of each kind match only what comes and goes, and the last matches the guards. */
static const char *const globs[KINDS][4] = {
	[TCX]		= { "c*", "c[012]", NULL, "guard" },
	[TC]		= { "1?/*", "1[01]/*", NULL, "50/*" },
	[NFT]		= { "*/churn?/*", "netdev/churn0/*", NULL, "*/guard/*" },
	[BPF]		= { "c*", "c0*", NULL, "guard" },
	[MODULE]	= { NULL, "placed", NULL, "ports" },
};

/* An index that is probably taken, or probably free. */
int rough_pick(bool taken)
{
	int ifindex, tries = ROUGH_DEVICES;

	do
		ifindex = FIRST_ROUGH + below(ROUGH_DEVICES);
	while (!link_name(ifindex) == taken && --tries);
	return ifindex;
}

int device_pick(void)
{
	int ifindex = SENDER(0) + below(2 * LANES);

	return chance(60) && link_name(ifindex) ? ifindex : rough_pick(true);
}

static struct hc_selector selector_pick(enum hookchain_point_id point, unsigned int choices)
{
	enum hookchain_kind kind = point == XMIT ? ONE_OF(BPF, MODULE) :
				   point == EARLY ? ONE_OF(NFT, BPF, MODULE) : below(KINDS);

	return (struct hc_selector){ kind, globs[kind][below(choices)] };
}

static struct hc_op line_pick(enum hookchain_action action)
{
	struct hc_op op = { .action = action, .point = below(POINTS), .owner = PICK(owners) };

	if (chance(15))
		op.dev = PICK(patterns);
	else
		op.ifindex = device_pick();

	if (action == HOOKCHAIN_ACTION_PLACE || action == HOOKCHAIN_ACTION_UNPLACE)
		op.selector = selector_pick(op.point, 2);
	else
		op.name = format("c%u%s", below(3), op.dev ?: "");
	return op;
}

static void position_pick(struct hc_op *op)
{
	op->where = below(HOOKCHAIN_WHERE_AFTER + 1);
	if (op->where >= HOOKCHAIN_WHERE_BEFORE)
		op->anchor = selector_pick(op->point, 4);
}

static void flags_pick(struct hc_op *op, enum hookchain_kind kind)
{
	bool on_rough = op->ifindex >= FIRST_ROUGH;

	op->flags = op->dev ? HOOKCHAIN_FLAG_STANDING : 0;
	/* The ok of a mandatory tcx or tc entry would rightly skip that kind's guard. */
	if (kind != TCX && kind != TC && chance(25))
		op->flags |= HOOKCHAIN_FLAG_MANDATORY;
	if (chance(20))
		op->flags |= HOOKCHAIN_FLAG_BOUND;

	if (kind != NFT && chance(15))
		op->flags |= HOOKCHAIN_FLAG_OBSERVER;
	else if (chance(10))
		op->flags |= HOOKCHAIN_FLAG_DISABLED;
	else if (on_rough && !op->name && chance(10))
		op->flags |= HOOKCHAIN_FLAG_REQUIRED;
	else if (on_rough && (kind == TC || kind == BPF) && chance(20))
		op->flags |= HOOKCHAIN_FLAG_PROTECTED;
}

static struct hc_op addition_pick(enum hookchain_action action)
{
	struct hc_op op = line_pick(action);
	enum hookchain_kind kind = op.name ? BPF : op.selector.kind;
	__u32 kinds = below(BIT(KINDS)) | BIT(BPF);

	if (op.name)
		op.prog_fd = churn_programs[below(CHURN_JUDGES)];
	position_pick(&op);
	flags_pick(&op, kind);
	if (kind != NFT && chance(30)) {
		op.given = HC_OP_ON_OK_SKIP;
		op.on_ok_skip = kinds;
	}
	if (chance(20)) {
		op.bypass.kinds = kinds;
		if (kind == NFT || op.flags & HOOKCHAIN_FLAG_OBSERVER || chance(50))
			op.bypass = (struct hc_bypass){ kinds, 0, 0x100, 0x100 };
	}
	return op;
}

int line_attach(void)
{
	struct hc_op op = addition_pick(ONE_OF(HOOKCHAIN_ACTION_ATTACH, HOOKCHAIN_ACTION_REPLACE));

	return transact(&op, 1, false);
}

int line_place(void)
{
	struct hc_op op = addition_pick(HOOKCHAIN_ACTION_PLACE);

	return transact(&op, 1, false);
}

int line_remove(void)
{
	struct hc_op op = line_pick(ONE_OF(HOOKCHAIN_ACTION_DETACH, HOOKCHAIN_ACTION_UNPLACE));

	return transact(&op, 1, false);
}

/* Move the guards' chains, or all chains and flowtables, to early or back. */
int line_promote(void)
{
	struct hc_op op = {
		.action = HOOKCHAIN_ACTION_UNPLACE,
		.ifindex = chance(70) ? RECEIVER(below(LANES)) : rough_pick(true),
		.point = EARLY,
		.selector = { NFT, chance(70) ? "*/guard/*" : NULL },
		.owner = PICK(owners),
	};

	if (!transact(&op, 1, false))
		return 0;
	op.action = HOOKCHAIN_ACTION_PLACE;
	position_pick(&op);
	return transact(&op, 1, false);
}

int lines_flush(void)
{
	const struct hc_op op = { .action = HOOKCHAIN_ACTION_FLUSH, .owner = PICK(owners) };

	return transact(&op, 1, false);
}

static unsigned int additions_pick(struct hc_op *ops, unsigned int most)
{
	unsigned int count = between(2, most);

	for (unsigned int i = 0; i < count; i++)
		ops[i] = addition_pick(ONE_OF(HOOKCHAIN_ACTION_REPLACE, HOOKCHAIN_ACTION_PLACE));
	return count;
}

int lines_commit(void)
{
	struct hc_op ops[MAX_LINES];

	return transact(ops, additions_pick(ops, MAX_LINES), false);
}

/* A transaction that would drop every packet, but is a dry run or has a bad last line. */
int lines_fail(void)
{
	struct hc_op ops[MAX_LINES];
	unsigned int count = additions_pick(ops, MAX_LINES - 2);

	ops[count++] = (struct hc_op){
		.ifindex = device_pick(), .point = below(POINTS), .owner = "doomed",
		.prog_fd = churn_programs[DROPPING_JUDGE], .flags = HOOKCHAIN_FLAG_MANDATORY,
	};
	if (chance(50))
		return transact(ops, count, true);

	ops[count] = line_pick(HOOKCHAIN_ACTION_DETACH);
	ops[count].name = "absent";
	if (!transact(ops, count + 1, false))
		errx(1, "a transaction detached what was never there");
	return 0;
}

/* The bound lines go with their socket. */
int lines_unbind(void)
{
	hc_close(hookchain);
	MUST(hc_open(&hookchain));
	return 0;
}
