// SPDX-License-Identifier: GPL-2.0
/*
 * regraft DEV ingress|clsact BLOCK
 *
 * Replace DEV's qdisc of the other kind with one whose ingress is that shared block.
 * tc cannot: it always sends the handle, which asks to change the old qdisc.
 */
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <libmnl/libmnl.h>

#include "../tools/words.h"

static struct nlmsghdr *put_request(void *buffer, const char *dev, const char *kind,
				    const char *block)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct tcmsg *qdisc = mnl_nlmsg_put_extra_header(request, sizeof(*qdisc));

	request->nlmsg_type = RTM_NEWQDISC;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE | NLM_F_REPLACE;
	qdisc->tcm_ifindex = word_ifindex(dev);
	qdisc->tcm_parent = TC_H_CLSACT;
	mnl_attr_put_strz(request, TCA_KIND, kind);
	mnl_attr_put_u32(request, TCA_INGRESS_BLOCK, word_number(block));
	return request;
}

int main(int argc, char **argv)
{
	struct mnl_socket *sock = mnl_socket_open(NETLINK_ROUTE);
	struct nlmsghdr buffer[64] = {}, *request;
	ssize_t size;

	if (argc != 4)
		errx(1, "usage: regraft DEV ingress|clsact BLOCK");
	request = put_request(buffer, argv[1], argv[2], argv[3]);
	if (!sock || mnl_socket_sendto(sock, request, request->nlmsg_len) < 0)
		err(1, "sending");
	size = mnl_socket_recvfrom(sock, buffer, sizeof(buffer));
	if (size < 0 || mnl_cb_run(buffer, size, 0, 0, NULL, NULL) < 0)
		err(2, "%s", argv[1]);
	return 0;
}
