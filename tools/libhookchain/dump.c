// SPDX-License-Identifier: GPL-2.0
/* Ask the kernel for consistent lists. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

#define DUMP_TRIES	20

int hc_dump(struct hc_sock *sock, struct nlmsghdr *req, struct hc_list **list)
{
	for (int try = 0; try < DUMP_TRIES; try++) {
		int err;

		/* Give a burst of changes time to end. */
		if (try)
			usleep(try * 1000);
		*list = hc_list_new();
		if (!*list)
			return hc_fail(sock, -ENOMEM, NULL);
		err = hc_request(sock, req, hc_list_add, *list);
		if (!err)
			return 0;
		hc_list_free(*list);
		*list = NULL;
		if (err != -EINTR)
			return err;
	}
	return hc_fail(sock, -EAGAIN, "changes kept interrupting the dump: try again");
}

/* Limit a request to a device, a point, both or neither. */
int hc_put_scope(struct hc_sock *sock, struct nlmsghdr *req, const char *dev, int point)
{
	if (dev && strlen(dev) > HOOKCHAIN_MAX_DEV_LEN)
		return hc_fail(sock, -EINVAL, "the device's name is too long");
	if (dev)
		mnl_attr_put_strz(req, HOOKCHAIN_A_DEV, dev);
	if (point != HC_ANY_POINT)
		mnl_attr_put_u32(req, HOOKCHAIN_A_POINT, point);
	return 0;
}

int hc_get_pipelines(struct hc_sock *sock, const char *dev, int point, unsigned int flags,
		     struct hc_list **list)
{
	uint32_t buf[64] = {};
	struct nlmsghdr *req;

	*list = NULL;
	if (flags & ~(HC_WITH_STATS | HC_WITH_DETAILS))
		return hc_fail(sock, -EINVAL, "unknown flags");

	req = hc_put_header(buf, sock->family, HOOKCHAIN_CMD_PIPELINE_GET, NLM_F_DUMP);
	if (flags & HC_WITH_STATS)
		mnl_attr_put(req, HOOKCHAIN_A_WITH_STATS, 0, "");
	if (flags & HC_WITH_DETAILS)
		mnl_attr_put(req, HOOKCHAIN_A_WITH_DETAILS, 0, "");
	return hc_put_scope(sock, req, dev, point) ?: hc_dump(sock, req, list);
}

int hc_get_standing(struct hc_sock *sock, struct hc_list **list)
{
	uint32_t buf[HC_HEADER_LEN / sizeof(uint32_t)];
	struct nlmsghdr *req;

	req = hc_put_header(buf, sock->family, HOOKCHAIN_CMD_STANDING_GET, NLM_F_DUMP);
	return hc_dump(sock, req, list);
}
