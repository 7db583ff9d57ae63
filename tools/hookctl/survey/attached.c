// SPDX-License-Identifier: GPL-2.0
/* What bpf(2) knows of the programs on a device. To a container's root it tells nothing. */
#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "survey.h"

/* Debian 12's headers and libbpf predate these attach types, and link ids in a query. */
#define ATTACH_TCX_INGRESS	46
#define ATTACH_TCX_EGRESS	47
#define ATTACH_NETKIT_PRIMARY	54
#define ATTACH_NETKIT_PEER	55

struct prog_query {
	uint32_t ifindex;
	uint32_t attach_type;
	uint32_t query_flags;
	uint32_t attach_flags;
	uint64_t prog_ids;
	uint32_t count;
	uint32_t padding;
	uint64_t prog_attach_flags;
	uint64_t link_ids;
	uint64_t link_attach_flags;
	uint64_t revision;
};

static struct attached programs(uint32_t ifindex, uint32_t attach_type)
{
	struct attached attached = {};
	struct prog_query query = {
		.ifindex = ifindex,
		.attach_type = attach_type,
		.prog_ids = (uintptr_t)attached.prog_ids,
		.link_ids = (uintptr_t)attached.link_ids,
		.count = ARRAY_SIZE(attached.prog_ids),
	};

	if (syscall(SYS_bpf, BPF_PROG_QUERY, &query, sizeof(query)))
		attached.error = errno;
	else
		attached.count = query.count;
	return attached;
}

static uint32_t tcx_type(enum hookchain_point_id point)
{
	return point == HOOKCHAIN_POINT_INGRESS ? ATTACH_TCX_INGRESS : ATTACH_TCX_EGRESS;
}

struct attached tcx_programs(uint32_t ifindex, enum hookchain_point_id point)
{
	return programs(ifindex, tcx_type(point));
}

/* What the peer sends meets the peer's programs on its way to the primary's ingress. */
struct attached netkit_programs(uint32_t ifindex, enum hookchain_point_id point)
{
	return programs(ifindex, point == HOOKCHAIN_POINT_INGRESS ? ATTACH_NETKIT_PEER :
								    ATTACH_NETKIT_PRIMARY);
}

/* 0 if the program is attached without a link. */
uint32_t link_of(const struct attached *attached, uint32_t prog_id)
{
	for (unsigned int i = 0; i < attached->count; i++)
		if (attached->prog_ids[i] == prog_id)
			return attached->link_ids[i];
	return 0;
}

static uint32_t *xdp_link_memo(uint32_t ifindex, uint32_t prog_id)
{
	void **slot = memo_slot(format("xdp link %u %u", ifindex, prog_id));

	*slot = *slot ?: scratch(sizeof(uint32_t));
	return *slot;
}

uint32_t xdp_link(uint32_t ifindex, uint32_t prog_id)
{
	void **listed = memo_slot(format("xdp links"));

	for (uint32_t id = 0; !*listed && !bpf_link_get_next_id(id, &id);) {
		struct bpf_link_info info = {};
		int fd = bpf_link_get_fd_by_id(id);
		uint32_t size = sizeof(info);

		if (fd < 0)
			continue;
		if (!bpf_obj_get_info_by_fd(fd, &info, &size) && info.type == BPF_LINK_TYPE_XDP)
			*xdp_link_memo(info.xdp.ifindex, info.prog_id) = id;
		close(fd);
	}
	*listed = listed;
	return *xdp_link_memo(ifindex, prog_id);
}

static int detach_tcx(uint32_t ifindex, enum hookchain_point_id point, uint32_t id)
{
	const struct attached attached = tcx_programs(ifindex, point);
	uint32_t link = link_of(&attached, id);
	int fd = link ? bpf_link_get_fd_by_id(link) : bpf_prog_get_fd_by_id(id), err;

	if (fd < 0)
		return fd;
	err = link ? bpf_link_detach(fd) : bpf_prog_detach2(fd, ifindex, tcx_type(point));
	close(fd);
	return err;
}

/* hookctl unhook. No other tool detaches a chosen tcx program that has no link. */
void do_unhook(char **words)
{
	enum hookchain_point_id point;
	const char *dev;
	uint32_t id;
	int err;

	words++;
	if (!take(&words, "dev"))
		unexpected(words, "'dev DEV'");
	dev = take_text(&words, "the device's name", HOOKCHAIN_MAX_DEV_LEN);
	point = take_point(&words);
	if (!take(&words, "id"))
		unexpected(words, "'id ID'");
	id = take_number(&words, "the program's id", UINT32_MAX);
	if (*words)
		unexpected(words, NULL);
	if (!has_legacy_hooks(point))
		fail(BAD_INPUT, "tcx programs are on ingress and egress only");

	err = detach_tcx(need_link(dev)->ifindex, point, id);
	if (err == -ENOENT)
		fail(REFUSED, "dev %s %s has no tcx program %u", dev, hc_point_name(point), id);
	if (err)
		fail(REFUSED, "cannot detach program %u: %s", id, strerror(-err));
}
