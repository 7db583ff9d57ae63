// SPDX-License-Identifier: GPL-2.0
/* One CPU's packets. A lane keeps them in order, so a loss shows as a gap in their numbers. */
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>

#include "churn.h"

/* Eight CPUs' bursts fit in a veth's ring. */
#define BURST		24
#define ROUGH_LANE	LANES
#define PATIENCE	120

static __u64 numbered[LANES], arrived[LANES];
static int sock, source;

static void check_arrival(const struct frame *frame)
{
	int port = ntohs(frame->udp.dest);

	if (port >= OPEN_PORTS)
		errx(1, "a packet passed a mandatory drop: the %s guard at %s of lane %u",
		     hc_kind_name(guards[port - OPEN_PORTS].kind),
		     hc_point_name(guards[port - OPEN_PORTS].point), frame->lane);
	if (frame->lane == ROUGH_LANE)
		shared->arrived_rough++;
	else if (frame->number != arrived[frame->lane]++)
		errx(1, "a packet was lost or repeated: lane %u delivered number %llu for %llu",
		     frame->lane, frame->number, arrived[frame->lane] - 1);
}

static void receive(void)
{
	struct frame frame;

	while (recv(sock, &frame, sizeof(frame), MSG_DONTWAIT) > 0)
		check_arrival(&frame);
}

/* A guard on the way out makes the send fail, and any other failure shows as a loss. */
static void send_on_lane(int lane, int port)
{
	shared->sent[lane][port]++;
	frame_send(sock, SENDER(lane), source, port, lane, numbered[lane]);
	numbered[lane] += port < OPEN_PORTS;
}

/* When the last packet is late, another one tells whether it is lost. */
static void drain_lane(int lane)
{
	struct pollfd readable = { .fd = sock, .events = POLLIN };
	int waits = 0;

	send_on_lane(lane, 0);
	for (receive(); arrived[lane] != numbered[lane]; receive()) {
		if (poll(&readable, 1, 1000))
			continue;
		if (++waits == PATIENCE)
			errx(1, "a packet was lost, and lane %d delivers no more", lane);
		send_on_lane(lane, 0);
	}
}

/* Rough devices have only the bpf guards, and only at home. */
static int rough_port(bool from_home)
{
	int guard = below(GUARDS);
	bool inbound = guards[guard].point == EARLY || guards[guard].point == INBOUND;

	if (guards[guard].kind == BPF && (from_home || inbound))
		return OPEN_PORTS + guard;
	return below(OPEN_PORTS);
}

static int send_rough(int from, int count, bool from_home)
{
	int ifindex = rough_pick(true), sent = 0;

	for (int i = 0; i < count; i++)
		sent += !frame_send(from, ifindex, source, rough_port(from_home), ROUGH_LANE, 0);
	shared->sent_rough += sent;
	return sent ? 0 : -ENETDOWN;
}

/* From any namespace. What reaches home is checked by the first CPU's process. */
int traffic_send_rough(void)
{
	static pid_t opener;
	static int from;

	if (opener != getpid())
		from = socket(AF_PACKET, SOCK_RAW, 0);
	opener = getpid();
	return send_rough(from, BURST, false);
}

void traffic_run(int cpu)
{
	cpu_set_t cpus = {};

	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "CPU %d", cpu);
	/* Changes sleep a lot, which leaves time enough. */
	setpriority(PRIO_PROCESS, 0, 5);
	source = cpu;
	sock = frame_socket(source);
	do {
		send_rough(sock, BURST / 2, true);
		for (int lane = 0; lane < LANES; lane++) {
			for (int i = 0; i < BURST; i++)
				send_on_lane(lane, i % USED_PORTS);
			drain_lane(lane);
		}
	} while (!shared->stop_traffic);
}
