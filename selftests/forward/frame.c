// SPDX-License-Identifier: GPL-2.0
/* Build burst's frames, and check what has become of them. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "burst.h"

#define SERVER_PORT	9000
#define FRAGMENT_AT	8

/* The parts of a packet that its transport checksum covers. */
struct view {
	int family, protocol, ttl;
	const __u8 *addresses, *transport;
	unsigned int address_len, transport_len;
	bool fragment, incomplete;
};

static __u16 sum(const __u8 *data, unsigned int len, __u32 total)
{
	for (unsigned int i = 0; i < len; i++)
		total += i % 2 ? data[i] : data[i] << 8;
	while (total >> 16)
		total = (total >> 16) + (total & 0xffff);
	return total;
}

static void put16(__u8 *at, unsigned int value)
{
	at[0] = value >> 8;
	at[1] = value;
}

static unsigned int get16(const __u8 *at)
{
	return at[0] << 8 | at[1];
}

static struct view view_of(const __u8 *packet, unsigned int len)
{
	bool v4 = packet[0] >> 4 == IPVERSION;
	unsigned int header = v4 ? sizeof(struct ip) : sizeof(struct ip6_hdr);
	unsigned int offset = v4 ? get16(packet + offsetof(struct ip, ip_off)) : 0;

	return (struct view){
		.family = v4 ? AF_INET : AF_INET6,
		.protocol = packet[v4 ? offsetof(struct ip, ip_p) :
					offsetof(struct ip6_hdr, ip6_nxt)],
		.ttl = packet[v4 ? offsetof(struct ip, ip_ttl) :
				   offsetof(struct ip6_hdr, ip6_hlim)],
		.addresses = packet + (v4 ? offsetof(struct ip, ip_src) :
					    offsetof(struct ip6_hdr, ip6_src)),
		.address_len = v4 ? sizeof(struct in_addr) : sizeof(struct in6_addr),
		.transport = packet + header,
		.transport_len = len - header,
		.fragment = offset & IP_OFFMASK,
		.incomplete = offset & IP_MF,
	};
}

static __u16 pseudo_sum(const struct view *view)
{
	return sum(view->addresses, 2 * view->address_len, view->protocol + view->transport_len);
}

static void seal_ipv4(__u8 *packet, unsigned int len, unsigned int offset)
{
	put16(packet + offsetof(struct ip, ip_len), len);
	put16(packet + offsetof(struct ip, ip_off), offset);
	put16(packet + offsetof(struct ip, ip_sum), 0);
	put16(packet + offsetof(struct ip, ip_sum), ~sum(packet, sizeof(struct ip), 0));
}

static unsigned int put_link(__u8 *data, const struct stream *stream)
{
	static const __u8 addresses[] = { 2, 0, 10, 0, 0, 1, 2, 0, 10, 0, 0, 2 };
	__u8 *at = mempcpy(data, addresses, sizeof(addresses));

	if (stream->vlan) {
		put16(at, ETHERTYPE_VLAN);
		put16(at + 2, stream->vlan);
		at += 4;
	}
	put16(at, stream->family == AF_INET ? ETHERTYPE_IP : ETHERTYPE_IPV6);
	return at + 2 - data;
}

static void put_network(__u8 *packet, const struct stream *stream, unsigned int flow,
			unsigned int nth)
{
	const struct ip6_hdr v6 = {
		.ip6_flow = htonl(6 << 28), .ip6_plen = htons(stream->size - sizeof(v6)),
		.ip6_nxt = stream->protocol, .ip6_hlim = stream->ttl,
	};
	const struct ip v4 = {
		.ip_v = IPVERSION, .ip_hl = sizeof(v4) / 4, .ip_id = htons(nth),
		.ip_p = stream->protocol, .ip_ttl = stream->ttl,
	};
	bool is_v4 = stream->family == AF_INET;
	size_t len = is_v4 ? sizeof(struct in_addr) : sizeof(struct in6_addr);
	__u8 *end = is_v4 ? mempcpy(packet, &v4, sizeof(v4)) : mempcpy(packet, &v6, sizeof(v6));
	__u8 *client = end - (stream->reply ? 1 : 2) * len;

	memcpy(client, &stream->from, len);
	memcpy(end - (stream->reply ? 2 : 1) * len, &stream->to, len);
	if (stream->spread)
		put16(client + len - 2, get16(client + len - 2) + flow);
	if (is_v4)
		seal_ipv4(packet, stream->size, 0);
}

/* Returns where in the header its checksum is, or 0. */
static unsigned int put_transport(__u8 *at, unsigned int len, const struct stream *stream,
				  unsigned int flow, unsigned int nth)
{
	__u16 client = htons(stream->port + flow), server = htons(SERVER_PORT);
	const struct udphdr udp = {
		.source = stream->reply ? server : client, .dest = stream->reply ? client : server,
		.len = htons(len),
	};
	const struct tcphdr tcp = {
		.source = udp.source, .dest = udp.dest, .seq = htonl(nth * (len - sizeof(tcp))),
		.doff = sizeof(tcp) / 4, .ack = 1, .fin = stream->fin, .window = UINT16_MAX,
	};
	const __u32 esp[] = { htonl(stream->port + flow), htonl(nth) };

	switch (stream->protocol) {
	case IPPROTO_UDP:
		memcpy(at, &udp, sizeof(udp));
		return offsetof(struct udphdr, check);
	case IPPROTO_TCP:
		memcpy(at, &tcp, sizeof(tcp));
		return offsetof(struct tcphdr, check);
	default:
		memcpy(at, esp, sizeof(esp));
		return 0;
	}
}

/* The stream's next packet. Its payload is whatever the frame held, and then the trailer. */
void frame_build(struct frame *frame, struct stream *stream, __u32 number)
{
	unsigned int group = stream->sent / stream->repeat, flow = group % stream->flows;
	unsigned int nth = group / stream->flows * stream->repeat + stream->sent % stream->repeat;
	const struct trailer trailer = { TRAILER_MAGIC, stream->port + flow, number };
	unsigned int check;
	struct view view;
	__u8 *packet, *at;

	stream->sent++;
	frame->vnet = (struct virtio_net_hdr){};
	frame->link_len = put_link(frame->data, stream);
	frame->len = frame->link_len + stream->size;
	memcpy(frame->data + frame->len - sizeof(trailer), &trailer, sizeof(trailer));

	packet = frame->data + frame->link_len;
	put_network(packet, stream, flow, nth);
	view = view_of(packet, stream->size);
	at = packet + (view.transport - packet);
	check = put_transport(at, view.transport_len, stream, flow, nth);
	if (!check)
		return;

	put16(at + check, pseudo_sum(&view));
	if (stream->offload)
		frame->vnet = (struct virtio_net_hdr){
			.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
			.csum_start = at - frame->data,
			.csum_offset = check,
		};
	else
		put16(at + check, (__u16)~sum(at, view.transport_len, 0) ?: UINT16_MAX);
}

/* Make two fragments of an IPv4 packet. */
void frame_split(struct frame *frame, struct frame *rest)
{
	unsigned int headers = frame->link_len + sizeof(struct ip);

	*rest = *frame;
	rest->len -= FRAGMENT_AT;
	memcpy(rest->data + headers, frame->data + headers + FRAGMENT_AT, rest->len - headers);
	seal_ipv4(rest->data + rest->link_len, rest->len - rest->link_len, FRAGMENT_AT / 8);

	frame->len = headers + FRAGMENT_AT;
	seal_ipv4(frame->data + frame->link_len, frame->len - frame->link_len, IP_MF);
}

static bool is_intact(const __u8 *packet, const struct view *view)
{
	if (view->family == AF_INET && sum(packet, sizeof(struct ip), 0) != UINT16_MAX)
		return false;

	return view->fragment || view->protocol == IPPROTO_ESP ||
	       sum(view->transport, view->transport_len, pseudo_sum(view)) == UINT16_MAX;
}

static void describe(const struct view *view, char *text, size_t size)
{
	char from[INET6_ADDRSTRLEN], to[INET6_ADDRSTRLEN];

	inet_ntop(view->family, view->addresses, from, sizeof(from));
	inet_ntop(view->family, view->addresses + view->address_len, to, sizeof(to));
	snprintf(text, size, "%s.%u > %s.%u ttl %d", from, get16(view->transport), to,
		 get16(view->transport + 2), view->ttl);
}

/* Of a fragmented packet, only the last part counts. */
void packet_check(const __u8 *packet, unsigned int len, struct tally *tally)
{
	static __u32 latest[UINT16_MAX + 1];
	struct trailer trailer;
	struct view view;

	if (len < sizeof(struct ip) + sizeof(trailer))
		return;

	memcpy(&trailer, packet + len - sizeof(trailer), sizeof(trailer));
	view = view_of(packet, len);
	if (trailer.magic != TRAILER_MAGIC || view.incomplete)
		return;

	tally->received++;
	tally->damaged += !is_intact(packet, &view);
	tally->disordered += trailer.number <= latest[trailer.flow];
	latest[trailer.flow] = trailer.number;
	describe(&view, tally->last, sizeof(tally->last));
}
