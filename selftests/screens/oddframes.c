// SPDX-License-Identifier: GPL-2.0
/*
 * oddframes DEV COUNT
 *
 * Send frames, the same ones each time: IPv4, IPv6 and neither, with VLAN tags, options, extension
 * headers and inner headers, as fragments, cut short, and not linear. DEV needs an MTU of 5000.
 *
 * Addresses are 10.0.0.N and 2001:db8::N, and ports are 0, 53 and 80, so that rules match often.
 */
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/virtio_net.h>
#include <sys/socket.h>

#include "../tools/words.h"

#define HOSTS		4
#define MORE_FRAGMENTS	0x2000

/* A packet socket puts a part of a frame in pages only if it is longer than one. */
#define PAGED_LEN	4200

#define ONE_OF(...) ({ \
	static const unsigned int choices[] = { __VA_ARGS__ }; \
	choices[random() % (sizeof(choices) / sizeof(*choices))]; \
})

static struct {
	struct virtio_net_hdr vnet;
	__u8 bytes[PAGED_LEN];
} frame;
static size_t len;

static void put(unsigned int size, __u64 value)
{
	while (size--)
		frame.bytes[len++] = value >> 8 * size;
}

static void put_ports(void)
{
	put(2, ONE_OF(0, 53, 80));
	put(2, ONE_OF(0, 53, 80));
}

static unsigned int transport(void)
{
	return ONE_OF(IPPROTO_UDP, IPPROTO_UDP, IPPROTO_UDP, IPPROTO_TCP, IPPROTO_TCP, IPPROTO_SCTP,
		      IPPROTO_ICMP, IPPROTO_IPIP);
}

/* Returns the protocol that follows. Options look like ports. */
static unsigned int put_ipv4(void)
{
	unsigned int words = ONE_OF(5, 5, 5, 5, 6, 7, 4), protocol = transport();

	put(1, 0x40 | words);
	put(5, 0);
	put(2, ONE_OF(0, 0, 0, 0, MORE_FRAGMENTS, 1));
	put(1, 64);
	put(1, protocol);
	put(2, 0);
	put(4, 0x0a000000 + random() % HOSTS);
	put(4, 0x0a000000 + random() % HOSTS);
	for (; words > 5; words--)
		put_ports();
	return protocol;
}

static unsigned int put_ipv6(void)
{
	unsigned int protocol = transport();
	unsigned int first = random() % 4 ? protocol : ONE_OF(IPPROTO_DSTOPTS, IPPROTO_FRAGMENT);

	put(6, 0x600000000000);
	put(1, first);
	put(1, 64);
	for (int i = 0; i < 2; i++) {
		put(8, 0x20010db800000000);
		put(8, random() % HOSTS);
	}
	if (first != protocol)
		put(8, (__u64)protocol << 56);
	return protocol;
}

static void make_frame(void)
{
	unsigned int type = ONE_OF(ETH_P_IP, ETH_P_IP, ETH_P_IP, ETH_P_IPV6, ETH_P_IPV6, ETH_P_ARP);

	len = 0;
	put(6, 0x020000000001);
	put(6, 0x020000000002);
	for (unsigned int tags = ONE_OF(0, 0, 0, 0, 1, 1, 2); tags; tags--)
		put(4, ETH_P_8021Q << 16 | ONE_OF(7, 8));
	put(2, type);
	if ((type == ETH_P_IPV6 ? put_ipv6() : put_ipv4()) == IPPROTO_IPIP)
		put_ipv4();
	for (int i = 0; i < 5; i++)
		put_ports();

	frame.vnet.hdr_len = ETH_HLEN + random() % (len - ETH_HLEN);
	len = ONE_OF(0, 0, 0, 1) ? frame.vnet.hdr_len : ONE_OF(0, 0, 0, 1) ? PAGED_LEN : len;
}

int main(int argc, char **argv)
{
	struct sockaddr_ll to = { .sll_family = AF_PACKET };
	int fd = socket(AF_PACKET, SOCK_RAW, 0), on = 1;

	if (argc != 3)
		errx(1, "usage: oddframes DEV COUNT");

	to.sll_ifindex = word_ifindex(argv[1]);
	if (fd < 0 || setsockopt(fd, SOL_PACKET, PACKET_VNET_HDR, &on, sizeof(on)) ||
	    bind(fd, (struct sockaddr *)&to, sizeof(to)))
		err(1, "socket");

	for (long left = word_number(argv[2]); left > 0; left--) {
		make_frame();
		if (send(fd, &frame, sizeof(frame.vnet) + len, 0) < 0)
			err(1, "a frame of %zu bytes", len);
	}
	return 0;
}
