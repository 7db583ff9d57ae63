// SPDX-License-Identifier: GPL-2.0
/*
 * bench-replay FROM TO FILE RUNS
 *
 * Send a mix of packets from the device FROM, in an order and with values that
 * never change. Print the packets sent, how many of them should be dropped, how
 * many TO gave to the IP layer, and the nanoseconds that one took in the best run.
 *
 * A line of FILE is
 *
 *	COUNT pass|drop syn|ack|udp|ping SOURCE PORTS DESTINATION PORTS DATA-BYTES
 *
 * where an address may be a prefix, and ports may be a range.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <linux/if_packet.h>
#include <math.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <netinet/icmp6.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "reached.h"

#define MAX_FRAMES 2000
#define MAX_DATA 512

struct flow {
	char kind[8];
	char addresses[2][64];
	char ports[2][16];
	unsigned int data;
};

static struct frame {
	size_t len;
	unsigned char bytes[128 + MAX_DATA];
} frames[MAX_FRAMES];

static unsigned int frame_count, drops;

static void pick_address(const char *prefix, int family, void *address)
{
	int bits = family == AF_INET ? 32 : 128, fixed = bits;
	char text[64];

	if (sscanf(prefix, "%63[^/]/%d", text, &fixed) < 1 || inet_pton(family, text, address) != 1)
		errx(1, "'%s' is no address of its flow's family", prefix);
	for (int bit = fixed; bit < bits; bit++)
		((unsigned char *)address)[bit / 8] |= (random() & 0x80) >> bit % 8;
}

static in_port_t pick_port(const char *range)
{
	unsigned int low, high;
	int found = sscanf(range, "%u-%u", &low, &high);

	if (found < 1 || (found == 2 && high < low))
		errx(1, "'%s' is no range of ports", range);
	return htons(found == 2 ? low + random() % (high - low + 1) : low);
}

/* Headers go in from the innermost out. */
static void push(struct frame *frame, const void *header, size_t len)
{
	memmove(frame->bytes + len, frame->bytes, frame->len);
	memcpy(frame->bytes, header, len);
	frame->len += len;
}

static void push_tcp(struct frame *frame, const struct flow *flow, bool syn)
{
	const unsigned char mss[] = { TCPOPT_MAXSEG, TCPOLEN_MAXSEG, 1460 >> 8, 1460 & 0xff };
	struct tcphdr tcp = { .doff = 5 + syn, .syn = syn, .ack = !syn };

	tcp.source = pick_port(flow->ports[0]);
	tcp.dest = pick_port(flow->ports[1]);
	if (syn)
		push(frame, mss, sizeof(mss));
	push(frame, &tcp, sizeof(tcp));
}

/* Returns its protocol. */
static int push_transport(struct frame *frame, const struct flow *flow, bool ipv6)
{
	struct icmphdr icmp = { .type = ipv6 ? ICMP6_ECHO_REQUEST : ICMP_ECHO };
	struct udphdr udp = { .len = htons(sizeof(udp) + frame->len) };

	if (!strcmp(flow->kind, "syn") || !strcmp(flow->kind, "ack")) {
		push_tcp(frame, flow, !strcmp(flow->kind, "syn"));
		return IPPROTO_TCP;
	}
	if (!strcmp(flow->kind, "ping")) {
		push(frame, &icmp, sizeof(icmp));
		return ipv6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP;
	}
	if (strcmp(flow->kind, "udp"))
		errx(1, "'%s' is no kind of packet", flow->kind);
	udp.source = pick_port(flow->ports[0]);
	udp.dest = pick_port(flow->ports[1]);
	push(frame, &udp, sizeof(udp));
	return IPPROTO_UDP;
}

static void push_ipv4(struct frame *frame, const struct flow *flow, int protocol)
{
	struct iphdr ip = { .version = 4, .ihl = 5, .ttl = 57, .protocol = protocol };

	ip.tot_len = htons(sizeof(ip) + frame->len);
	pick_address(flow->addresses[0], AF_INET, &ip.saddr);
	pick_address(flow->addresses[1], AF_INET, &ip.daddr);
	push(frame, &ip, sizeof(ip));
}

static void push_ipv6(struct frame *frame, const struct flow *flow, int protocol)
{
	struct ip6_hdr ip = {};

	ip.ip6_vfc = 6 << 4;
	ip.ip6_plen = htons(frame->len);
	ip.ip6_nxt = protocol;
	ip.ip6_hlim = 57;
	pick_address(flow->addresses[0], AF_INET6, &ip.ip6_src);
	pick_address(flow->addresses[1], AF_INET6, &ip.ip6_dst);
	push(frame, &ip, sizeof(ip));
}

/* It takes a random place among the frames so far. */
static void add_frame(const struct flow *flow)
{
	struct ether_header eth = { .ether_dhost = { 2, 0, 0, 0, 0, 2 } };
	struct frame *frame = &frames[random() % (frame_count + 1)];
	bool ipv6 = strchr(flow->addresses[0], ':');
	int protocol;

	frames[frame_count++] = *frame;
	*frame = (struct frame){ .len = flow->data };
	protocol = push_transport(frame, flow, ipv6);
	(ipv6 ? push_ipv6 : push_ipv4)(frame, flow, protocol);
	eth.ether_type = htons(ipv6 ? ETHERTYPE_IPV6 : ETHERTYPE_IP);
	push(frame, &eth, sizeof(eth));
}

static void add_line(const char *line)
{
	unsigned int count;
	struct flow flow;
	char verdict[8];

	if (sscanf(line, "%u %7s %7s %63s %15s %63s %15s %u", &count, verdict, flow.kind,
		   flow.addresses[0], flow.ports[0], flow.addresses[1], flow.ports[1],
		   &flow.data) != 8)
		errx(1, "this line lacks a word: %s", line);
	if (count > MAX_FRAMES - frame_count || flow.data > MAX_DATA)
		errx(1, "more than %d packets, or %d bytes of data", MAX_FRAMES, MAX_DATA);
	if (!strcmp(verdict, "drop"))
		drops += count;
	while (count--)
		add_frame(&flow);
}

static void read_mix(const char *path)
{
	FILE *file = fopen(path, "r");
	char line[256];

	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file))
		if (line[0] != '#')
			add_line(line);
	fclose(file);
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

/* A drop on egress fails with ENOBUFS. */
static double ns_per_packet(int sock)
{
	double start = now_ns();

	for (unsigned int i = 0; i < frame_count; i++)
		if (send(sock, frames[i].bytes, frames[i].len, 0) < 0 && errno != ENOBUFS)
			err(1, "send");
	return (now_ns() - start) / frame_count;
}

int main(int argc, char **argv)
{
	struct sockaddr_ll address = { .sll_family = AF_PACKET };
	int sock = socket(AF_PACKET, SOCK_RAW, 0), runs;
	double best = INFINITY;
	unsigned long before;

	if (argc != 5)
		errx(1, "usage: FROM TO FILE RUNS");
	address.sll_ifindex = if_nametoindex(argv[1]);
	if (sock < 0 || bind(sock, (struct sockaddr *)&address, sizeof(address)))
		err(1, "%s", argv[1]);
	read_mix(argv[3]);
	runs = atoi(argv[4]);

	before = reached_ip(argv[2]);
	for (int run = 0; run < runs; run++) {
		double ns = ns_per_packet(sock);

		if (ns < best)
			best = ns;
	}
	printf("%u %u %lu %.1f\n", runs * frame_count, runs * drops, reached_ip(argv[2]) - before,
	       best);
	return 0;
}
