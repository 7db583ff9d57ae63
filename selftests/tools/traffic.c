// SPDX-License-Identifier: GPL-2.0
/*
 * traffic WORD... [then WORD...]...
 *
 * Send numbered UDP packets, receive them at the other end, and print a line for each port:
 *
 *	PORT SENT FAILED ERRNO RECEIVED LOST DUPLICATES
 *
 * SENT counts attempts, FAILED those that returned an error, and ERRNO names the last such error,
 * or is 0. LOST is the numbers that never arrived, whether or not their send failed.
 *
 *	then			start again from the defaults, which saves a process
 *	from NETNS | at NETNS	where to send and where to receive; the default, ".", is here
 *	to ADDRESS
 *	port N[,N...]		default 9000
 *	count N			for each port; default 1
 *	forever			print "started" after the first packet, and go on until SIGTERM
 *	cpu N			default 0
 *	size N			of the payload; default 22, which makes a frame of 64 bytes
 *	mark N
 *	segments N		hand a UDP socket N packets at a time, as one GSO packet
 *	via udp | packet | bypass | xdp | zero-copy | any-xdp
 *				a UDP socket (default), a packet socket, one with
 *				PACKET_QDISC_BYPASS, or AF_XDP in copy mode, in zero-copy
 *				mode, or in the mode that the kernel picks
 *	tap DEV			receive what arrives on DEV, before its hooks, and not by UDP
 *	wait			allow 20 seconds for packets that a qdisc or a thread holds
 *	trace			write "port N" to the trace buffer before each port's packets
 *
 * All but "via udp" build their own frames, from these:
 *
 *	dev DEV | src ADDRESS
 *	ethertype N		0 leaves out the Ethernet header
 *	claim N			the protocol that a packet socket tells the kernel
 *	tamper checksum | ring	have a packet socket's frame end in 0xffff only after it is sent: by
 *				checksum offload, or by writing to the transmit ring
 *	mac ADDRESS		the destination; by default 02:00 and then the IP address
 *	vlan ID			an inline 802.1Q tag; repeat it for more, outermost first
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/if_packet.h>
#include <netinet/ether.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "sender.h"
#include "words.h"

#define MAX_PACKETS	250000000U
#define MAX_HOPS	16
#define WAIT_MS		20000

struct options {
	struct sender sender;
	const char *from, *at, *tap;
	char *ports;
	uint32_t count;
	int cpu;
	bool forever, wait, trace;
};

struct flow {
	uint32_t id;
	int receiver;
	uint32_t sent, failed, received, duplicates;
	int error;
	uint8_t *arrived;
};

static sig_atomic_t stopped;
static int home_netns;

static void stop(int signal)
{
	(void)signal;
	stopped = 1;
}

static struct in_addr parse_ip(const char *word)
{
	struct in_addr ip;

	if (!inet_aton(word, &ip))
		errx(1, "'%s' is not an IPv4 address", word);
	return ip;
}

static void parse_sender(struct sender *sender, const char *word, const char *value)
{
	if (!strcmp(word, "via"))
		sender->via = word_choice(value, WORDS("udp", "packet", "bypass", "xdp",
						       "zero-copy", "any-xdp"));
	else if (!strcmp(word, "dev"))
		sender->dev = value;
	else if (!strcmp(word, "src"))
		sender->src = parse_ip(value);
	else if (!strcmp(word, "to"))
		sender->dst = parse_ip(value);
	else if (!strcmp(word, "mark"))
		sender->mark = word_number(value);
	else if (!strcmp(word, "size"))
		sender->size = word_number(value);
	else if (!strcmp(word, "segments"))
		sender->segments = word_number(value);
	else if (!strcmp(word, "ethertype"))
		sender->ethertype = word_number(value);
	else if (!strcmp(word, "tamper"))
		sender->tamper = TAMPER_CHECKSUM + word_choice(value, WORDS("checksum", "ring"));
	else if (!strcmp(word, "claim"))
		sender->claim = word_number(value);
	else if (!strcmp(word, "vlan") && sender->vlan_count < MAX_VLANS)
		sender->vlans[sender->vlan_count++] = word_number(value);
	else if (strcmp(word, "mac") || !ether_aton_r(value, (void *)sender->mac))
		errx(1, "cannot use '%s %s'", word, value);
}

static void parse_pair(struct options *options, const char *word, char *value)
{
	if (!value)
		errx(1, "'%s' needs a value", word);
	if (!strcmp(word, "from"))
		options->from = value;
	else if (!strcmp(word, "at"))
		options->at = value;
	else if (!strcmp(word, "tap"))
		options->tap = value;
	else if (!strcmp(word, "port"))
		options->ports = value;
	else if (!strcmp(word, "count"))
		options->count = word_number(value);
	else if (!strcmp(word, "cpu"))
		options->cpu = word_number(value);
	else
		parse_sender(&options->sender, word, value);
}

static void check(const struct options *options)
{
	const struct sender *sender = &options->sender;

	if (options->count > MAX_PACKETS)
		errx(1, "count is at most %u", MAX_PACKETS);
	if (sender->size < sizeof(struct stamp) || sender->size > MAX_PAYLOAD)
		errx(1, "size is %zu to %d", sizeof(struct stamp), MAX_PAYLOAD);
	if (sender->via == VIA_UDP && sender->vlan_count)
		errx(1, "a UDP socket cannot add VLAN tags");
	if (!sender->segments || sender->segments > MAX_SEGMENTS ||
	    options->count % sender->segments)
		errx(1, "segments is 1 to %d, and divides count", MAX_SEGMENTS);
}

/* Returns the words that follow "then". */
static char **parse(struct options *options, char **words)
{
	while (*words && strcmp(*words, "then")) {
		const char *word = *words++;

		if (!strcmp(word, "forever"))
			options->forever = true;
		else if (!strcmp(word, "wait"))
			options->wait = true;
		else if (!strcmp(word, "trace"))
			options->trace = true;
		else
			parse_pair(options, word, *words++);
	}
	if (options->forever)
		options->count = MAX_PACKETS;
	check(options);
	return *words ? words + 1 : words;
}

static int open_file(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void enter_netns(const char *name)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/run/netns/%s", name);
	fd = strcmp(name, ".") ? open_file(path, O_RDONLY) : home_netns;
	if (setns(fd, CLONE_NEWNET))
		err(1, "entering %s", name);
	if (fd != home_netns)
		close(fd);
}

static void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

static int open_tap(const char *dev)
{
	struct sockaddr_ll address = {
		.sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL),
		.sll_ifindex = word_ifindex(dev),
	};
	int fd = open_socket(AF_PACKET, SOCK_RAW);

	set_option(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, 1);
	if (bind(fd, (void *)&address, sizeof(address)))
		err(1, "binding to %s", dev);
	return fd;
}

static int open_udp(uint16_t port)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(port) };
	int fd = open_socket(AF_INET, SOCK_DGRAM);

	if (bind(fd, (void *)&address, sizeof(address)))
		err(1, "binding to port %u", port);
	return fd;
}

/* The stamp is found by its flow id, since a tap sees headers of any length. */
static void record(struct flow *flow, const char *packet, size_t size)
{
	const char *at = memmem(packet, size, &flow->id, sizeof(flow->id));
	struct stamp stamp;

	if (!at || at + sizeof(stamp) > packet + size)
		return;
	memcpy(&stamp, at, sizeof(stamp));
	if (stamp.number >= flow->sent)
		errx(1, "packet %u arrived but was never sent", stamp.number);
	if (flow->arrived[stamp.number])
		flow->duplicates++;
	else
		flow->received++;
	flow->arrived[stamp.number] = 1;
}

static void receive(struct flow *flow)
{
	char packet[256];
	ssize_t size;

	while ((size = recv(flow->receiver, packet, sizeof(packet), MSG_DONTWAIT)) >= 0)
		record(flow, packet, size);
}

/*
 * Virtual devices pass a packet on in softirqs of the sender's CPU, and the kernel may put those
 * off. Releasing a socket's lock runs what is pending, which moves every packet at least one hop.
 * So after this, a packet that has not arrived never will, and no test has to sleep.
 */
static void flush_softirqs(int fd)
{
	for (int i = 0; i < MAX_HOPS; i++)
		set_option(fd, SOL_SOCKET, SO_REUSEADDR, 0);
}

static void send_all(struct options *options, struct flow *flow, uint16_t port)
{
	while (flow->sent < options->count && !stopped) {
		int error = sender_send(&options->sender, port,
					(struct stamp){ flow->id, flow->sent });

		flow->sent += options->sender.segments;
		if (error) {
			flow->failed++;
			flow->error = error;
		}
		receive(flow);
		if (options->forever && flow->sent == 1)
			puts("started");
	}
}

static void receive_rest(struct flow *flow, bool wait)
{
	struct pollfd readable = { .fd = flow->receiver, .events = POLLIN };

	flush_softirqs(flow->receiver);
	do
		receive(flow);
	while (wait && flow->received < flow->sent && poll(&readable, 1, WAIT_MS) > 0);
}

static void trace_port(uint16_t port)
{
	int fd = open_file("/sys/kernel/tracing/trace_marker", O_WRONLY);

	dprintf(fd, "port %u\n", port);
	close(fd);
}

static void run_flow(struct options *options, uint16_t port)
{
	struct flow flow = { .id = 0xf1000000 ^ getpid() << 16 ^ port };

	flow.arrived = calloc(options->count + 1, 1);
	if (!flow.arrived)
		err(1, "calloc");
	flow.receiver = options->tap ? open_tap(options->tap) : open_udp(port);
	if (options->trace)
		trace_port(port);
	send_all(options, &flow, port);
	receive_rest(&flow, options->wait);
	printf("%u %u %u %s %u %u %u\n", port, flow.sent, flow.failed,
	       flow.error ? strerrorname_np(flow.error) : "0", flow.received,
	       flow.sent - flow.received, flow.duplicates);
	close(flow.receiver);
	free(flow.arrived);
}

static char **run(char **words)
{
	struct options options = {
		.sender = { .dev = "eth0", .ethertype = ETH_P_IP, .size = 22, .segments = 1 },
		.from = ".", .at = ".", .ports = (char []){ "9000" }, .count = 1,
	};

	words = parse(&options, words);
	pin_to_cpu(options.cpu);
	enter_netns(options.from);
	sender_open(&options.sender);
	enter_netns(options.at);
	while (options.ports)
		run_flow(&options, word_number(strsep(&options.ports, ",")));
	close(options.sender.fd);
	return words;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(1, "the words are listed in traffic.c");
	setlinebuf(stdout);
	signal(SIGTERM, stop);
	home_netns = open_file("/proc/self/ns/net", O_RDONLY);
	for (char **words = argv + 1; *words;)
		words = run(words);
	return 0;
}
