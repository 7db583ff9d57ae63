// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <string.h>

#include "reached.h"

/* The frames are for another host, which is the first thing that IPv4 and IPv6 count. */
unsigned long reached_ip(const char *dev)
{
	struct mnl_socket *sock = mnl_socket_open(NETLINK_ROUTE);
	struct rtnl_link_stats64 stats;
	struct if_stats_msg *request;
	struct nlmsghdr *msg;
	char buf[4096];

	msg = mnl_nlmsg_put_header(buf);
	msg->nlmsg_type = RTM_GETSTATS;
	msg->nlmsg_flags = NLM_F_REQUEST;
	request = mnl_nlmsg_put_extra_header(msg, sizeof(*request));
	request->ifindex = if_nametoindex(dev);
	request->filter_mask = IFLA_STATS_FILTER_BIT(IFLA_STATS_LINK_64);

	if (!sock || mnl_socket_sendto(sock, msg, msg->nlmsg_len) < 0 ||
	    mnl_socket_recvfrom(sock, buf, sizeof(buf)) < 0 || msg->nlmsg_type != RTM_NEWSTATS)
		errx(1, "cannot read the counters of %s", dev);
	mnl_socket_close(sock);

	memcpy(&stats, mnl_attr_get_payload(mnl_nlmsg_get_payload_offset(msg, sizeof(*request))),
	       sizeof(stats));
	return stats.rx_otherhost_dropped;
}
