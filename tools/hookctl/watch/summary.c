// SPDX-License-Identifier: GPL-2.0
/* A packet's addresses and protocols, in a few words. */
#include <arpa/inet.h>
#include <netinet/ether.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <string.h>

#include "hookctl.h"

/* What is left of the captured bytes. */
struct bytes {
	const uint8_t *data;
	size_t len;
};

struct arp_ipv4 {
	struct arphdr header;
	uint8_t sender_mac[ETH_ALEN], sender[4], target_mac[ETH_ALEN], target[4];
};

static bool skip(struct bytes *bytes, size_t len)
{
	if (len > bytes->len)
		return false;
	bytes->data += len;
	bytes->len -= len;
	return true;
}

static bool pull(struct bytes *bytes, void *header, size_t len)
{
	if (len <= bytes->len)
		memcpy(header, bytes->data, len);
	return skip(bytes, len);
}

static void set_addresses(struct summary *s, int family, const void *source, const void *target)
{
	inet_ntop(family, source, s->source, sizeof(s->source));
	inet_ntop(family, target, s->destination, sizeof(s->destination));
}

static void set_ports(struct summary *s, uint16_t source, uint16_t destination)
{
	s->has_ports = true;
	s->source_port = ntohs(source);
	s->destination_port = ntohs(destination);
}

static void read_tcp(struct summary *s, struct bytes *bytes)
{
	static const char *const names[] = { "fin", "syn", "rst", "psh", "ack", "urg" };
	struct tcphdr tcp = {};
	char *end = s->detail;

	if (!pull(bytes, &tcp, sizeof(tcp)))
		return;
	set_ports(s, tcp.source, tcp.dest);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (tcp.th_flags & 1 << i)
			end += sprintf(end, "%s%s", end == s->detail ? "" : ",", names[i]);
}

static void read_transport(struct summary *s, struct bytes *bytes, uint8_t protocol)
{
	static const char *const names[UINT8_MAX + 1] = {
		[IPPROTO_ICMP] = "icmp", [IPPROTO_TCP] = "tcp", [IPPROTO_UDP] = "udp",
		[IPPROTO_GRE] = "gre", [IPPROTO_ESP] = "esp", [IPPROTO_ICMPV6] = "icmp6",
		[IPPROTO_SCTP] = "sctp",
	};
	uint16_t ports[2];
	uint8_t icmp[2];

	if (names[protocol])
		snprintf(s->protocol, sizeof(s->protocol), "%s", names[protocol]);
	else
		snprintf(s->protocol, sizeof(s->protocol), "ip-proto-%u", protocol);

	if (protocol == IPPROTO_TCP)
		read_tcp(s, bytes);
	if ((protocol == IPPROTO_UDP || protocol == IPPROTO_SCTP) &&
	    pull(bytes, ports, sizeof(ports)))
		set_ports(s, ports[0], ports[1]);
	if ((protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6) &&
	    pull(bytes, icmp, sizeof(icmp)))
		snprintf(s->detail, sizeof(s->detail), "type %u code %u", icmp[0], icmp[1]);
}

static void lose_transport(struct summary *s, struct bytes *bytes)
{
	snprintf(s->detail, sizeof(s->detail), "fragment");
	bytes->len = 0;
}

static void read_ipv4(struct summary *s, struct bytes *bytes)
{
	struct iphdr ip = {};

	if (!pull(bytes, &ip, sizeof(ip)) || ip.version != IPVERSION)
		return;
	set_addresses(s, AF_INET, &ip.saddr, &ip.daddr);
	if (ntohs(ip.frag_off) & IP_OFFMASK)
		lose_transport(s, bytes);
	else if (!skip(bytes, ip.ihl * sizeof(uint32_t) - sizeof(ip)))
		bytes->len = 0;
	read_transport(s, bytes, ip.protocol);
}

static bool is_extension(uint8_t next)
{
	return next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_FRAGMENT ||
	       next == IPPROTO_DSTOPTS;
}

static void read_ipv6(struct summary *s, struct bytes *bytes)
{
	struct ip6_frag extension = {};
	struct ip6_hdr ip = {};
	uint8_t next;

	if (!pull(bytes, &ip, sizeof(ip)))
		return;
	set_addresses(s, AF_INET6, &ip.ip6_src, &ip.ip6_dst);

	/* Every extension header starts as that of a fragment does, with its length second. */
	for (next = ip.ip6_nxt; is_extension(next) && pull(bytes, &extension, sizeof(extension));
	     next = extension.ip6f_nxt) {
		if (next == IPPROTO_FRAGMENT && extension.ip6f_offlg & IP6F_OFF_MASK)
			lose_transport(s, bytes);
		else if (next != IPPROTO_FRAGMENT &&
			 !skip(bytes, extension.ip6f_reserved * sizeof(extension)))
			bytes->len = 0;
	}
	read_transport(s, bytes, next);
}

static void read_arp(struct summary *s, struct bytes *bytes)
{
	struct arp_ipv4 arp = {};

	snprintf(s->protocol, sizeof(s->protocol), "arp");
	if (!pull(bytes, &arp, sizeof(arp)) || arp.header.ar_hln != ETH_ALEN)
		return;
	set_addresses(s, AF_INET, arp.sender, arp.target);
	if (ntohs(arp.header.ar_op) == ARPOP_REQUEST)
		snprintf(s->detail, sizeof(s->detail), "request");
	if (ntohs(arp.header.ar_op) == ARPOP_REPLY)
		snprintf(s->detail, sizeof(s->detail), "reply");
}

static void set_mac(char *text, const uint8_t *mac)
{
	sprintf(text, "%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2], mac[3], mac[4],
		mac[5]);
}

/* Returns the type of what follows the tags. */
static uint16_t read_ether(struct summary *s, struct bytes *bytes)
{
	struct ether_header ether = {};
	uint16_t type, tag[2];

	if (!pull(bytes, &ether, sizeof(ether)))
		return 0;
	set_mac(s->source, ether.ether_shost);
	set_mac(s->destination, ether.ether_dhost);

	type = ntohs(ether.ether_type);
	while ((type == ETH_P_8021Q || type == ETH_P_8021AD) && s->tags < ARRAY_SIZE(s->vlans) &&
	       pull(bytes, tag, sizeof(tag))) {
		s->vlans[s->tags++] = ntohs(tag[0]) % 4096;
		type = ntohs(tag[1]);
	}
	return type;
}

struct summary summarise(const struct hc_record *record)
{
	struct bytes bytes = { record->data, record->data_len };
	struct summary s = {};
	uint16_t type = record->ether ? read_ether(&s, &bytes) : record->protocol;

	snprintf(s.protocol, sizeof(s.protocol), "ethertype-0x%04x", type);
	if (type == ETH_P_IP)
		read_ipv4(&s, &bytes);
	else if (type == ETH_P_IPV6)
		read_ipv6(&s, &bytes);
	else if (type == ETH_P_ARP)
		read_arp(&s, &bytes);
	return s;
}
