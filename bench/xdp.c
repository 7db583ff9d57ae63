// SPDX-License-Identifier: GPL-2.0
/*
 * bench-xdp PINNED PORT MILLISECONDS RUNS
 *
 * Give UDP frames for PORT to an XDP program as a driver does, in batches from
 * a page pool, and have its verdicts carried out. Print the frames sent, and
 * the nanoseconds that one took in the best run.
 */
#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <err.h>
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/udp.h>
#include <stdio.h>
#include <stdlib.h>

/* The kernel takes a count and not a time. A frame needs about half a microsecond. */
#define FRAMES_PER_MS 2048

/* The IP header is aligned, as in a driver's buffer. */
struct frame {
	char headroom[2];
	struct ethhdr eth;
	struct iphdr ip;
	struct udphdr udp;
	char data[18];
};

static unsigned int ns_per_frame(int prog, int port, int count)
{
	struct frame frame = {
		.eth = { .h_dest = { 2, 0, 0, 0, 0, 2 }, .h_proto = htons(ETH_P_IP) },
		.ip = {
			.version = 4,
			.ihl = 5,
			.tot_len = htons(ETH_ZLEN - ETH_HLEN),
			.protocol = IPPROTO_UDP,
		},
		.udp = { .dest = htons(port) },
	};
	LIBBPF_OPTS(bpf_test_run_opts, opts, .data_in = &frame.eth, .data_size_in = ETH_ZLEN,
		    .repeat = count, .flags = BPF_F_TEST_XDP_LIVE_FRAMES);

	if (bpf_prog_test_run_opts(prog, &opts))
		err(1, "running the program");
	return opts.duration;
}

int main(int argc, char **argv)
{
	unsigned int best = -1;
	int prog, count, runs;

	if (argc != 5)
		errx(1, "usage: PINNED PORT MILLISECONDS RUNS");
	prog = bpf_obj_get(argv[1]);
	if (prog < 0)
		err(1, "%s", argv[1]);
	count = atoi(argv[3]) * FRAMES_PER_MS;
	runs = atoi(argv[4]);

	for (int run = 0; run < runs; run++) {
		unsigned int ns = ns_per_frame(prog, atoi(argv[2]), count);

		if (ns < best)
			best = ns;
	}
	printf("%d %u\n", count * runs, best);
	return 0;
}
