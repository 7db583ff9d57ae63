// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/if_packet.h>
#include <linux/if_xdp.h>
#include <linux/virtio_net.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sender.h"
#include "words.h"

#define FRAME_SIZE	4096
#define SOURCE_PORT	8000

int open_socket(int family, int type)
{
	int fd = socket(family, type, 0);

	if (fd < 0)
		err(1, "socket");
	return fd;
}

void set_option(int fd, int level, int name, int value)
{
	if (setsockopt(fd, level, name, &value, sizeof(value)))
		err(1, "socket option %d of level %d", name, level);
}

static char *map_page(int fd, off_t offset)
{
	void *page = mmap(NULL, FRAME_SIZE, PROT_READ | PROT_WRITE,
			  MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, offset);

	if (page == MAP_FAILED)
		err(1, "mmap");
	return page;
}

static void xdp_map_rings(struct sender *sender)
{
	struct xdp_mmap_offsets offsets;
	socklen_t size = sizeof(offsets);
	char *tx, *completion;

	/* One frame is in flight at a time. */
	set_option(sender->fd, SOL_XDP, XDP_UMEM_FILL_RING, 1);
	set_option(sender->fd, SOL_XDP, XDP_UMEM_COMPLETION_RING, 1);
	set_option(sender->fd, SOL_XDP, XDP_TX_RING, 1);
	if (getsockopt(sender->fd, SOL_XDP, XDP_MMAP_OFFSETS, &offsets, &size))
		err(1, "XDP_MMAP_OFFSETS");
	tx = map_page(sender->fd, XDP_PGOFF_TX_RING);
	completion = map_page(sender->fd, XDP_UMEM_PGOFF_COMPLETION_RING);
	sender->tx_slot = (void *)(tx + offsets.tx.desc);
	sender->tx_producer = (void *)(tx + offsets.tx.producer);
	sender->completion_producer = (void *)(completion + offsets.cr.producer);
	sender->completion_consumer = (void *)(completion + offsets.cr.consumer);
}

static void xdp_open(struct sender *sender)
{
	static const uint16_t modes[] = {
		[VIA_XDP] = XDP_COPY, [VIA_ZERO_COPY] = XDP_ZEROCOPY, [VIA_ANY_XDP] = 0,
	};
	struct xdp_umem_reg umem = { .len = FRAME_SIZE, .chunk_size = FRAME_SIZE };
	struct sockaddr_xdp address = {
		.sxdp_family = AF_XDP, .sxdp_ifindex = sender->ifindex,
		.sxdp_flags = modes[sender->via],
	};

	sender->umem = map_page(-1, 0);
	umem.addr = (uintptr_t)sender->umem;
	if (setsockopt(sender->fd, SOL_XDP, XDP_UMEM_REG, &umem, sizeof(umem)))
		err(1, "XDP_UMEM_REG");
	xdp_map_rings(sender);
	/* The kernel frees the queue some time after its last socket closes. */
	for (int tries = 1000; bind(sender->fd, (void *)&address, sizeof(address)); tries--) {
		if (errno != EBUSY || !tries)
			err(1, "binding to %s", sender->dev);
		usleep(10000);
	}
}

void sender_open(struct sender *sender)
{
	if (sender->via == VIA_UDP) {
		sender->fd = open_socket(AF_INET, SOCK_DGRAM);
		/* Without this, UDP hides a drop on egress. */
		set_option(sender->fd, SOL_IP, IP_RECVERR, 1);
	} else {
		sender->ifindex = word_ifindex(sender->dev);
		sender->fd = open_socket(sender->via >= VIA_XDP ? AF_XDP : AF_PACKET, SOCK_RAW);
	}
	if (sender->via == VIA_BYPASS)
		set_option(sender->fd, SOL_PACKET, PACKET_QDISC_BYPASS, 1);
	if (sender->tamper == TAMPER_CHECKSUM)
		set_option(sender->fd, SOL_PACKET, PACKET_VNET_HDR, 1);
	if (sender->via >= VIA_XDP)
		xdp_open(sender);
	if (sender->segments > 1)
		set_option(sender->fd, SOL_UDP, UDP_SEGMENT, sender->size);
	if (sender->mark)
		set_option(sender->fd, SOL_SOCKET, SO_MARK, sender->mark);
}

static char *put(char *at, const void *data, size_t size)
{
	return (char *)memcpy(at, data, size) + size;
}

static char *put_be16(char *at, uint16_t value)
{
	value = htons(value);
	return put(at, &value, sizeof(value));
}

static char *put_mac_of(char *at, struct in_addr ip)
{
	return put(put_be16(at, 0x0200), &ip, sizeof(ip));
}

static char *put_ethernet(char *at, const struct sender *sender)
{
	static const uint8_t unset[ETH_ALEN];

	if (memcmp(sender->mac, unset, ETH_ALEN))
		at = put(at, sender->mac, ETH_ALEN);
	else
		at = put_mac_of(at, sender->dst);
	at = put_mac_of(at, sender->src);
	for (int i = 0; i < sender->vlan_count; i++)
		at = put_be16(put_be16(at, ETH_P_8021Q), sender->vlans[i]);
	return put_be16(at, sender->ethertype);
}

static uint16_t checksum(const struct iphdr *ip)
{
	uint16_t words[sizeof(*ip) / 2];
	uint32_t sum = 0;

	memcpy(words, ip, sizeof(words));
	for (size_t i = 0; i < sizeof(*ip) / 2; i++)
		sum += words[i];
	sum = (sum & 0xffff) + (sum >> 16);
	return ~(sum + (sum >> 16));
}

static size_t build_frame(char *frame, const struct sender *sender, uint16_t port,
			  const void *payload)
{
	struct udphdr udp = {
		.source = htons(SOURCE_PORT), .dest = htons(port),
		.len = htons(sizeof(udp) + sender->size),
	};
	struct iphdr ip = {
		.version = 4, .ihl = sizeof(ip) / 4, .ttl = IPDEFTTL, .protocol = IPPROTO_UDP,
		.tot_len = htons(sizeof(ip) + sizeof(udp) + sender->size),
		.saddr = sender->src.s_addr, .daddr = sender->dst.s_addr,
	};
	char *at = sender->ethertype ? put_ethernet(frame, sender) : frame;

	ip.check = checksum(&ip);
	at = put(at, &ip, sizeof(ip));
	at = put(at, &udp, sizeof(udp));
	return put(at, payload, sender->size) - frame;
}

static ssize_t udp_send(struct sender *sender, uint16_t port, const void *payload)
{
	struct sockaddr_in to = {
		.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = sender->dst,
	};

	return sendto(sender->fd, payload, sender->size * sender->segments, 0, (void *)&to,
		      sizeof(to));
}

/* The checksum of two zero bytes is 0xffff. */
static ssize_t checksum_send(int fd, const char *frame, size_t size, struct sockaddr_ll *to)
{
	struct virtio_net_hdr offload = {
		.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM, .csum_start = size - 2,
	};
	char message[sizeof(offload) + FRAME_SIZE];

	put(put(message, &offload, sizeof(offload)), frame, size);
	return sendto(fd, message, sizeof(offload) + size, 0, (void *)to, sizeof(*to));
}

/* A socket gets its ring once, so this sends one frame. */
static ssize_t ring_send(int fd, const char *frame, size_t size, struct sockaddr_ll *to)
{
	struct tpacket_req ring = { FRAME_SIZE, 1, FRAME_SIZE, 1 };
	struct tpacket_hdr *slot;
	ssize_t result;
	char *end;

	if (setsockopt(fd, SOL_PACKET, PACKET_TX_RING, &ring, sizeof(ring)))
		err(1, "PACKET_TX_RING");
	slot = (void *)map_page(fd, 0);
	end = put((char *)slot + TPACKET_HDRLEN - sizeof(*to), frame, size);
	slot->tp_len = size;
	slot->tp_status = TP_STATUS_SEND_REQUEST;
	result = sendto(fd, NULL, 0, MSG_DONTWAIT, (void *)to, sizeof(*to));
	put_be16(end - 2, 0xffff);
	return result;
}

static ssize_t packet_send(struct sender *sender, uint16_t port, const void *payload)
{
	struct sockaddr_ll to = {
		.sll_family = AF_PACKET, .sll_ifindex = sender->ifindex,
		.sll_protocol = htons(sender->claim),
	};
	char frame[FRAME_SIZE];
	size_t size = build_frame(frame, sender, port, payload);

	if (sender->tamper == TAMPER_CHECKSUM)
		return checksum_send(sender->fd, frame, size, &to);
	if (sender->tamper == TAMPER_RING)
		return ring_send(sender->fd, frame, size, &to);
	return sendto(sender->fd, frame, size, 0, (void *)&to, sizeof(to));
}

/* Copy mode reads the rings inside the system call, so they need no barriers. */
static ssize_t xdp_send(struct sender *sender, uint16_t port, const void *payload)
{
	*sender->completion_consumer = *sender->completion_producer;
	sender->tx_slot->len = build_frame(sender->umem, sender, port, payload);
	++*sender->tx_producer;
	return send(sender->fd, NULL, 0, MSG_DONTWAIT);
}

int sender_send(struct sender *sender, uint16_t port, struct stamp stamp)
{
	static char payload[MAX_PAYLOAD * MAX_SEGMENTS];
	ssize_t result;

	memset(payload, 0, sender->size * sender->segments);
	for (unsigned int i = 0; i < sender->segments; i++, stamp.number++)
		put(payload + i * sender->size, &stamp, sizeof(stamp));
	if (sender->via == VIA_UDP)
		result = udp_send(sender, port, payload);
	else if (sender->via >= VIA_XDP)
		result = xdp_send(sender, port, payload);
	else
		result = packet_send(sender, port, payload);
	return result < 0 ? errno : 0;
}
