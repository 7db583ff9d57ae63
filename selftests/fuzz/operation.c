// SPDX-License-Identifier: GPL-2.0
/* Operations that make sense, which attributes drawn one by one hardly ever do. */
#include <bpf/bpf.h>
#include <err.h>

#include "operation.h"

#define MAX_PROGRAMS	32
#define REMEMBERED	8

static const char *const names[] = { "a", "b", "c", "d", "e", "x", "*", "1/*" };
static const char *const owners[] = { "a", "a", "a", "b", "host" };

static struct if_nameindex *devices;
static unsigned int nr_devices, nr_programs;
static int programs[MAX_PROGRAMS];

/* Most of a round's operations go to one place, so that they meet. */
static struct hc_op favourite, remembered[REMEMBERED];
/* A calm round has few options, which are often refused, and many positions, which make cycles. */
static bool calm;

void operations_load(char **pinned)
{
	for (; *pinned && nr_programs < MAX_PROGRAMS; pinned++) {
		programs[nr_programs] = bpf_obj_get(*pinned);
		if (programs[nr_programs++] < 0)
			err(1, "%s", *pinned);
	}

	devices = if_nameindex();
	if (!devices)
		err(1, "listing the devices");
	while (devices[nr_devices].if_index)
		nr_devices++;
}

const struct if_nameindex *random_device(void)
{
	return &devices[below(nr_devices)];
}

static void choose_site(struct hc_op *op)
{
	static const char *const others[] = { "*", "eth*", "[et]??0", "absent", "other-name" };
	const struct if_nameindex *device = random_device();

	op->point = below(HOOKCHAIN_POINT_EARLY + 1);
	op->ifindex = chance(20) ? device->if_index : 0;
	op->dev = op->ifindex ? NULL : chance(25) ? PICK(others) : chance(40) ? "eth0" :
								  device->if_name;
}

void operations_begin(void)
{
	calm = chance(40);
	choose_site(&favourite);
	for (int i = 0; i < REMEMBERED; i++)
		remembered[i] = (struct hc_op) { .dev = "lo", .name = "a" };
}

static struct hc_selector random_selector(const struct hc_op *op)
{
	bool any = chance((op->point <= HOOKCHAIN_POINT_EGRESS ? 60 : 25) / (calm ? 2 : 1));

	return (struct hc_selector) {
		.kind = any ? below(HOOKCHAIN_KIND_MODULE + 1) : HOOKCHAIN_KIND_BPF,
		.glob = chance(60) ? PICK(names) : NULL,
	};
}

static void choose_terms(struct hc_op *op)
{
	const __u32 kinds = (2 << HOOKCHAIN_KIND_MODULE) - 1;

	for (__u32 flag = 1; flag <= HOOKCHAIN_FLAG_BOUND; flag <<= 1)
		op->flags |= chance(calm ? 2 : 9) ? flag : 0;
	if (chance(calm ? 95 : 40))
		op->where = between(HOOKCHAIN_WHERE_FIRST, HOOKCHAIN_WHERE_AFTER);
	op->anchor = random_selector(op);
	op->given = chance(12) ? HC_OP_ON_OK_SKIP : 0;
	op->on_ok_skip = random_bits() & kinds;
	if (chance(12)) {
		op->bypass.kinds = random_bits() & kinds;
		op->bypass.scope = below(4);
		op->bypass.mask = below(2) * 7;
		op->bypass.mark = op->bypass.mask & 5;
	}
}

static const struct sock_fprog *choose_filter(struct sock_fprog *filter, unsigned int room)
{
	filter->len = random_filter(filter->filter, room);
	return chance(85) ? filter : NULL;
}

static void choose_program(struct hc_op *op)
{
	static struct sock_filter code[2][64];
	static struct sock_fprog filters[] = { { .filter = code[0] }, { .filter = code[1] } };

	op->origin = chance(30) ? "somewhere" : NULL;
	if (chance(70)) {
		op->prog_fd = programs[below(nr_programs)];
		return;
	}
	op->ether = choose_filter(&filters[0], MNL_ARRAY_SIZE(code[0]));
	op->raw_ip = choose_filter(&filters[1], MNL_ARRAY_SIZE(code[1]));
	op->verdict = ONE_OF(HOOKCHAIN_VERDICT_OK, HOOKCHAIN_VERDICT_DROP);
	op->sees_vlan = chance(30);
}

static void choose_addition(struct hc_op *op)
{
	*op = favourite;
	if (chance(40))
		choose_site(op);
	op->action = ONE_OF(HOOKCHAIN_ACTION_ATTACH, HOOKCHAIN_ACTION_REPLACE,
			    HOOKCHAIN_ACTION_PLACE);
	if (op->action == HOOKCHAIN_ACTION_PLACE) {
		op->selector = random_selector(op);
	} else {
		op->name = op->action == HOOKCHAIN_ACTION_ATTACH && chance(30) ? NULL : PICK(names);
		choose_program(op);
	}
	choose_terms(op);
	PICK(remembered) = *op;
}

static void choose_removal(struct hc_op *op)
{
	const struct hc_op *added = &PICK(remembered);
	bool placed = added->action == HOOKCHAIN_ACTION_PLACE;

	*op = (struct hc_op) {
		.action = placed ? HOOKCHAIN_ACTION_UNPLACE : HOOKCHAIN_ACTION_DETACH,
		.point = added->point,
		.dev = added->dev,
		.ifindex = added->ifindex,
		.name = placed ? NULL : added->name ?: "x",
		.selector = added->selector,
		.flags = added->flags & HOOKCHAIN_FLAG_STANDING,
	};
}

static void choose_generation(struct hc_op *op, struct hc_sock *sock)
{
	struct hc_list *list;

	op->given |= HC_OP_IF_GENERATION;
	op->if_generation = chance(30);
	if (op->dev && !hc_get_pipelines(sock, op->dev, op->point, 0, &list)) {
		op->if_generation += hc_list_first(list)->generation;
		hc_list_free(list);
	}
}

void put_operation(struct nlmsghdr *nlh, struct hc_sock *sock)
{
	struct hc_op op = { .action = HOOKCHAIN_ACTION_FLUSH };

	if (chance(83))
		choose_addition(&op);
	else if (chance(92))
		choose_removal(&op);
	if (chance(4))
		choose_generation(&op, sock);
	op.owner = PICK(owners);
	hc_encode_op(nlh, &op);
}
