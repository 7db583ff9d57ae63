// SPDX-License-Identifier: GPL-2.0
/* Netlink sockets whose replies are the fuzzer's input. Once that ends, requests succeed. */
#include <errno.h>
#include <linux/rtnetlink.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "parsers.h"

#define FAMILY_ID	0x20

struct mnl_socket {
	int protocol;
};

struct fake_kernel kernel;

struct mnl_socket *fake_mnl_socket_open2(int protocol, int flags)
{
	struct mnl_socket *nl = malloc(sizeof(*nl));

	nl->protocol = protocol;
	return nl;
}

int fake_mnl_socket_close(struct mnl_socket *nl)
{
	free(nl);
	return 0;
}

/* libmnl has no sanitizer, and nothing reads an attribute without asking for its type. */
__u16 fake_mnl_attr_get_type(const struct nlattr *attr)
{
	if (__asan_region_is_poisoned((void *)attr, attr->nla_len))
		fault("an attribute reaches past its datagram");
	return mnl_attr_get_type(attr);
}

static bool finds_link(const struct nlmsghdr *req)
{
	const char *name = hc_string(hc_attr(req, sizeof(struct ifinfomsg), IFLA_IFNAME));

	return !name || *name == 'e';
}

ssize_t fake_mnl_socket_sendto(const struct mnl_socket *nl, const struct nlmsghdr *req, size_t size)
{
	const struct genlmsghdr *header = mnl_nlmsg_get_payload(req);

	kernel.seq = req->nlmsg_seq;
	kernel.wants_stats = hc_attr(req, GENL_HDRLEN, HOOKCHAIN_A_WITH_STATS);
	kernel.wants_details = hc_attr(req, GENL_HDRLEN, HOOKCHAIN_A_WITH_DETAILS);
	if (nl->protocol != NETLINK_GENERIC) {
		kernel.asked = req->nlmsg_type == RTM_GETLINK && finds_link(req) ? LINK : ANSWERED;
	} else if (req->nlmsg_type == GENL_ID_CTRL && !kernel.replies_describe_family) {
		kernel.asked = FAMILY;
	} else {
		kernel.asked = req->nlmsg_flags & (NLM_F_ACK | NLM_F_DUMP) ? OURS : IDLE;
		kernel.transactions += header->cmd == HOOKCHAIN_CMD_APPLY;
		if (kernel.checks_requests)
			check_message(req, &(struct digest){});
	}
	return size;
}

static size_t put_family(void *buf)
{
	struct nlmsghdr *nlh = hc_put_header(buf, GENL_ID_CTRL, CTRL_CMD_NEWFAMILY, 0);

	nlh->nlmsg_seq = kernel.seq;
	mnl_attr_put_u16(nlh, CTRL_ATTR_FAMILY_ID, FAMILY_ID);
	mnl_attr_put(nlh, CTRL_ATTR_MCAST_GROUPS, 0, "");
	kernel.asked = ANSWERED;
	return nlh->nlmsg_len;
}

static size_t put_link(void *buf)
{
	struct nlmsghdr *nlh = mnl_nlmsg_put_header(buf);
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(nlh, sizeof(*link));

	nlh->nlmsg_type = RTM_NEWLINK;
	nlh->nlmsg_seq = kernel.seq;
	link->ifi_index = 1;
	mnl_attr_put_strz(nlh, IFLA_IFNAME, "eth0");
	kernel.asked = ANSWERED;
	return nlh->nlmsg_len;
}

static size_t put_success(void *buf)
{
	struct nlmsghdr *nlh = mnl_nlmsg_put_header(buf);

	nlh->nlmsg_type = NLMSG_DONE;
	nlh->nlmsg_seq = kernel.seq;
	mnl_nlmsg_put_extra_header(nlh, sizeof(int));
	kernel.asked = IDLE;
	return nlh->nlmsg_len;
}

static bool has_what_is_wanted(const struct nlmsghdr *nlh)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, nlh, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == HOOKCHAIN_A_ENTRY &&
		    (kernel.wants_stats == !hc_nested(attr, HOOKCHAIN_A_ENTRY_STATS) ||
		     kernel.wants_details == !hc_nested(attr, HOOKCHAIN_A_ENTRY_DETAILS)))
			return false;
	return true;
}

/* Its header may say anything. Sequence number 0 stands for the right one. */
static size_t put_reply(struct nlmsghdr *nlh, size_t room)
{
	size_t size = MIN(kernel.replies.size, room);

	*nlh = (struct nlmsghdr) {};
	memcpy(nlh, kernel.replies.data, MIN(size, sizeof(*nlh)));
	if (nlh->nlmsg_len >= sizeof(*nlh) && nlh->nlmsg_len < size)
		size = MIN(size, NLMSG_ALIGN(nlh->nlmsg_len));
	memcpy(nlh, kernel.replies.data, size);
	kernel.replies.data += size;
	kernel.replies.size -= size;
	nlh->nlmsg_seq = nlh->nlmsg_seq ?: kernel.seq;
	if (kernel.keeps_promises && nlh->nlmsg_len <= size && !has_what_is_wanted(nlh))
		nlh->nlmsg_seq = 0;
	return size;
}

static ssize_t put_datagram(char *buf, size_t room, struct sockaddr_nl *sender)
{
	static const int errors[16] = {
		[OVERFLOW] = ENOBUFS, [INTERRUPT] = EINTR, [PAUSE] = EAGAIN, [DEVICE_GONE] = ENODEV,
	};
	unsigned int delivery;
	size_t size = 0;

	do {
		struct nlmsghdr *nlh = (struct nlmsghdr *)(buf + size);

		size += put_reply(nlh, room / 2);
		delivery = nlh->nlmsg_pid % MNL_ARRAY_SIZE(errors);
	} while (delivery == JOINS_NEXT && kernel.replies.size && size < room / 2);

	sender->nl_pid = delivery == FROM_STRANGER;
	errno = errors[delivery];
	return errno ? -1 : (ssize_t)(delivery == OVERSIZED ? room + 1 : size);
}

ssize_t fake_recvfrom(int fd, char *buf, size_t room, int flags, struct sockaddr_nl *sender,
		      socklen_t *sender_size)
{
	ssize_t size = -1;

	ASAN_UNPOISON_MEMORY_REGION(buf, room);
	if (kernel.asked == FAMILY)
		size = put_family(buf);
	else if (kernel.asked == LINK)
		size = put_link(buf);
	else if (kernel.replies.size && (kernel.asked == OURS || kernel.asked == IDLE))
		size = put_datagram(buf, room, sender);
	else if (kernel.asked != IDLE)
		size = put_success(buf);
	else
		errno = flags & MSG_DONTWAIT ? EAGAIN : ENETDOWN;

	if (size >= 0 && (size_t)size < room)
		ASAN_POISON_MEMORY_REGION(buf + NLMSG_ALIGN(size), room - NLMSG_ALIGN(size));
	return size;
}
