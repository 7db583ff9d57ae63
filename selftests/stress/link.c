// SPDX-License-Identifier: GPL-2.0
/* Devices, and the frames that go through them. */
#include <linux/ethtool.h>
#include <linux/if_packet.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <linux/veth.h>
#include <sys/ioctl.h>

#include "stress.h"

/* NULL if there is no such device. */
const char *link_name(int ifindex)
{
	struct ifreq request = { .ifr_ifindex = ifindex };

	if (ioctl(mnl_socket_get_fd(route_sock), SIOCGIFNAME, &request))
		return NULL;
	return format("%s", request.ifr_name);
}

static struct nlmsghdr *link_request(int ifindex, int type, int flags, unsigned int up)
{
	const struct ifinfomsg header = { .ifi_index = ifindex, .ifi_flags = up, .ifi_change = up };

	return request_add(type, flags, &header, sizeof(header));
}

static void put_peer(struct nlmsghdr *msg, int ifindex, const char *name)
{
	struct nlattr *data = mnl_attr_nest_start(msg, IFLA_INFO_DATA);
	struct nlattr *peer = mnl_attr_nest_start(msg, VETH_INFO_PEER);
	struct ifinfomsg *header = mnl_nlmsg_put_extra_header(msg, sizeof(*header));

	header->ifi_index = ifindex;
	mnl_attr_put_strz(msg, IFLA_IFNAME, name);
	mnl_attr_nest_end(msg, peer);
	mnl_attr_nest_end(msg, data);
}

/* A veth pair or, with no peer, a dummy device. It is brought up. */
int link_add(int ifindex, const char *name, int peer_ifindex, const char *peer_name)
{
	struct nlmsghdr *msg = link_request(ifindex, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, 0);
	struct nlattr *info;

	mnl_attr_put_strz(msg, IFLA_IFNAME, name);
	info = mnl_attr_nest_start(msg, IFLA_LINKINFO);
	mnl_attr_put_strz(msg, IFLA_INFO_KIND, peer_name ? "veth" : "dummy");
	if (peer_name)
		put_peer(msg, peer_ifindex, peer_name);
	mnl_attr_nest_end(msg, info);
	return request_send(route_sock, NULL, NULL) ?: (peer_name ? link_up(peer_ifindex) : 0) ?:
	       link_up(ifindex);
}

/* Asking for the device makes the kernel handle its link event, after which it transmits. */
int link_up(int ifindex)
{
	link_request(ifindex, RTM_SETLINK, 0, IFF_UP);
	link_request(ifindex, RTM_GETLINK, 0, 0);
	return request_send(route_sock, NULL, NULL);
}

int link_rename(int ifindex, const char *name)
{
	mnl_attr_put_strz(link_request(ifindex, RTM_SETLINK, 0, 0), IFLA_IFNAME, name);
	return request_send(route_sock, NULL, NULL);
}

/* It is brought up there. */
int link_move(int ifindex, int netns, int new_ifindex, const char *new_name)
{
	struct nlmsghdr *msg = link_request(ifindex, RTM_SETLINK, 0, IFF_UP);

	mnl_attr_put_u32(msg, IFLA_NET_NS_FD, netns);
	mnl_attr_put_u32(msg, IFLA_NEW_IFINDEX, new_ifindex);
	mnl_attr_put_strz(msg, IFLA_IFNAME, new_name);
	return request_send(route_sock, NULL, NULL);
}

int link_delete(int ifindex)
{
	link_request(ifindex, RTM_DELLINK, 0, 0);
	return request_send(route_sock, NULL, NULL);
}

static void set_feature(int ifindex, int command, bool on)
{
	struct ethtool_value value = { .cmd = command, .data = on };
	struct ifreq request = { .ifr_data = (void *)&value };

	if (!if_indextoname(ifindex, request.ifr_name) ||
	    ioctl(mnl_socket_get_fd(route_sock), SIOCETHTOOL, &request))
		err(1, "setting a feature");
}

void link_use_gro(int sender, int receiver)
{
	set_feature(sender, ETHTOOL_STSO, false);
	set_feature(receiver, ETHTOOL_SGRO, true);
}

/* It receives the frames with that UDP source port that have passed any device's ingress. */
int frame_socket(int source)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_H | BPF_ABS, offsetof(struct frame, udp.source)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, source, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, sizeof(struct frame)),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	const struct sock_fprog filter = { ARRAY_SIZE(code), code };
	const struct sockaddr_ll any = { .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_IP) };
	int sock = socket(AF_PACKET, SOCK_RAW, 0), size = 16 << 20;

	if (sock < 0 || setsockopt(sock, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) ||
	    setsockopt(sock, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)) ||
	    bind(sock, (const struct sockaddr *)&any, sizeof(any)))
		err(1, "a packet socket");
	return sock;
}

/* The frame is for another host, so IP wants nothing of it. */
int frame_send(int sock, int ifindex, int source, int port, __u32 lane, __u64 number)
{
	const struct sockaddr_ll to = { .sll_ifindex = ifindex, .sll_protocol = htons(ETH_P_IP) };
	const struct frame frame = {
		.eth = { .h_dest = { 2 }, .h_source = { 2, 1 }, .h_proto = htons(ETH_P_IP) },
		.ip = {
			.version = 4, .ihl = 5, .ttl = 64, .protocol = IPPROTO_UDP,
			.tot_len = htons(sizeof(frame) - ETH_HLEN),
		},
		.udp = {
			.source = htons(source), .dest = htons(port),
			.len = htons(sizeof(frame) - offsetof(struct frame, udp)),
		},
		.lane = lane,
		.number = number,
	};

	if (sendto(sock, &frame, sizeof(frame), 0, (const struct sockaddr *)&to, sizeof(to)) < 0)
		return -errno;
	return 0;
}
