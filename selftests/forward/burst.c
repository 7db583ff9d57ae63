// SPDX-License-Identifier: GPL-2.0
/*
 * burst FD attach DEV plain|napi|frags
 *
 * Make FD, which is open on /dev/net/tun, the tap device DEV. With napi, it receives
 * a whole burst in one poll. With frags, all but the link header is in a page.
 *
 * burst FD [OPTION...] STREAM...
 *
 * Have that device receive numbered packets, from each stream in turn, and print:
 *
 *	SENT RECEIVED DISORDERED DAMAGED NANOSECONDS SOURCE.PORT > DESTINATION.PORT ttl TTL
 *
 * DISORDERED counts packets that came after a later one of their flow, or twice, and
 * DAMAGED those with a wrong checksum. NANOSECONDS is for one packet in the fastest run.
 * The rest describes the last packet received.
 *
 *	count N			packets in a run; default 64
 *	runs N			default 1
 *	length N		of a burst; default 64
 *	forever			print "started", and go on until SIGTERM
 *	at NETNS DEV		where to receive
 *	wait			allow 20 seconds for all to arrive
 *
 * A stream is udp, tcp or esp, and then:
 *
 *	from ADDRESS | to ADDRESS
 *	port N			the first flow's source port or SPI; default 4000
 *	flows N			each has the next port; default 1
 *	spread			and the next source address
 *	repeat N		packets of a flow before the next flow's; default 1
 *	turn N			packets before the next stream's; default 1
 *	size N			of the IP packet; default the least, or that of a 60-byte frame
 *	reply			swap the addresses and ports
 *	offload			leave the checksum to the last device, so that none is verified
 *	ttl N | vlan ID | fin | fragment
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "../tools/words.h"
#include "burst.h"

#define MAX_STREAMS	8
#define WAIT_MS		20000
#define PAUSE_US	2000

static struct stream streams[MAX_STREAMS];
static unsigned int nr_streams, count = 64, runs = 1, length = 64;
static bool forever, await_all;
static int tap, listener = -1;
static unsigned long sent;
static struct tally tally;
static sig_atomic_t stopped;

static const char *take(char ***words)
{
	if (!**words)
		errx(1, "a word is missing");
	return *(*words)++;
}

static unsigned int take_number(char ***words, long most)
{
	long value = word_number(take(words));

	if (value < 1 || value > most)
		errx(1, "%ld is not between 1 and %ld", value, most);
	return value;
}

static void take_address(char ***words, struct stream *stream, struct in6_addr *address)
{
	const char *word = take(words);

	stream->family = strchr(word, ':') ? AF_INET6 : AF_INET;
	if (inet_pton(stream->family, word, address) != 1)
		errx(1, "'%s' is not an address", word);
}

static void parse_stream_word(const char *word, char ***words, struct stream *s)
{
	unsigned int *numbers[] = {
		&s->port, &s->flows, &s->repeat, &s->turn, &s->size, &s->ttl, &s->vlan,
	};
	bool *flags[] = { &s->spread, &s->reply, &s->fin, &s->fragment, &s->offload };
	int number = word_find(word,
			       WORDS("port", "flows", "repeat", "turn", "size", "ttl", "vlan"));
	int flag = word_find(word, WORDS("spread", "reply", "fin", "fragment", "offload"));

	if (number >= 0)
		*numbers[number] = take_number(words, UINT16_MAX);
	else if (flag >= 0)
		*flags[flag] = true;
	else
		take_address(words, s, word_choice(word, WORDS("from", "to")) ? &s->to : &s->from);
}

static void parse_option(const char *word, char ***words)
{
	unsigned int *numbers[] = { &count, &runs, &length };
	int number = word_find(word, WORDS("count", "runs", "length"));
	const char *netns;

	if (number >= 0) {
		*numbers[number] = take_number(words, INT32_MAX);
	} else if (!strcmp(word, "at")) {
		netns = take(words);
		listener = listen_on(netns, take(words));
	} else {
		*(word_choice(word, WORDS("wait", "forever")) ? &forever : &await_all) = true;
	}
}

static void parse(char **words)
{
	static const int protocols[] = { IPPROTO_UDP, IPPROTO_TCP, IPPROTO_ESP };

	while (*words) {
		const char *word = take(&words);
		int protocol = word_find(word, WORDS("udp", "tcp", "esp"));

		if (protocol >= 0 && nr_streams < MAX_STREAMS)
			streams[nr_streams++] = (struct stream){
				.protocol = protocols[protocol],
				.port = 4000, .flows = 1, .repeat = 1, .turn = 1, .ttl = 64,
			};
		else if (nr_streams)
			parse_stream_word(word, &words, &streams[nr_streams - 1]);
		else
			parse_option(word, &words);
	}
	if (!nr_streams)
		errx(1, "there is no stream");
}

static void settle_size(struct stream *stream)
{
	unsigned int least = (stream->family == AF_INET ? 20 : 40) +
			     (stream->protocol == IPPROTO_TCP ? 20 : 8) + sizeof(struct trailer);

	if (!stream->family)
		errx(1, "a stream has no addresses");
	if (!stream->size)
		stream->size = least < 46 ? 46 : least;
	if (stream->size < least || stream->size > MAX_FRAME - 32)
		errx(1, "a packet cannot have %u bytes", stream->size);
}

static void write_frame(struct frame *frame)
{
	const struct iovec parts[] = {
		{ &frame->vnet, sizeof(frame->vnet) + frame->link_len },
		{ frame->data + frame->link_len, frame->len - frame->link_len },
	};

	if (writev(tap, parts, 2) < 0)
		err(1, "writing to the tap");
}

static void send_next(void)
{
	static struct frame frame, rest;
	static unsigned int current;
	struct stream *stream = &streams[current];

	frame_build(&frame, stream, ++sent);
	if (stream->fragment)
		frame_split(&frame, &rest);
	write_frame(&frame);
	if (stream->fragment)
		write_frame(&rest);

	if (stream->sent % stream->turn == 0)
		current = (current + 1) % nr_streams;
}

static void receive(void)
{
	static __u8 packet[MAX_FRAME];
	ssize_t len;

	while (listener >= 0 && (len = recv(listener, packet, sizeof(packet), MSG_DONTWAIT)) >= 0)
		packet_check(packet, len, &tally);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

/* Returns the nanoseconds for one packet. */
static double run(void)
{
	double start = now();

	for (unsigned int i = 1; i <= count; i++) {
		send_next();
		if (i % length == 0 || i == count) {
			sched_yield();
			receive();
		}
	}
	return (now() - start) / count;
}

static void stop(int number)
{
	stopped = number;
}

static void run_until_stopped(void)
{
	signal(SIGTERM, stop);
	puts("started");
	fflush(stdout);
	while (!stopped) {
		run();
		usleep(PAUSE_US);
	}
}

int main(int argc, char **argv)
{
	struct pollfd arrival = { .events = POLLIN };
	double best = INFINITY;

	if (argc < 3)
		errx(1, "usage: FD attach DEV MODE | FD [OPTION...] STREAM...");
	tap = (int)word_number(argv[1]);
	if (argc == 5 && !strcmp(argv[2], "attach")) {
		tap_attach(tap, argv[3], argv[4]);
		return 0;
	}

	parse(argv + 2);
	for (unsigned int i = 0; i < nr_streams; i++)
		settle_size(&streams[i]);

	run_first(0);
	if (forever)
		run_until_stopped();
	while (!forever && runs--) {
		double time = run();

		best = time < best ? time : best;
	}

	arrival.fd = listener;
	do
		receive();
	while (await_all && tally.received < sent && poll(&arrival, 1, WAIT_MS) > 0);

	printf("%lu %lu %lu %lu %.1f %s\n", sent, tally.received, tally.disordered, tally.damaged,
	       best, tally.last);
	return 0;
}
