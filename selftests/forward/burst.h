/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of burst share. burst.c has the meanings. */
#ifndef BURST_H
#define BURST_H

#include <linux/virtio_net.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_FRAME	4096
#define TRAILER_MAGIC	0xb0b5

struct stream {
	int family, protocol;
	struct in6_addr from, to;
	unsigned int port, flows, repeat, turn, size, ttl, vlan;
	bool spread, reply, fin, fragment, offload;
	unsigned long sent;
};

/* The last bytes of every packet. */
struct trailer {
	__u16 magic, flow;
	__u32 number;
};

struct frame {
	struct virtio_net_hdr vnet;
	__u8 data[MAX_FRAME];
	unsigned int len, link_len;
};

struct tally {
	unsigned long received, disordered, damaged;
	char last[128];
};

/* frame.c */
void frame_build(struct frame *frame, struct stream *stream, __u32 number);
void frame_split(struct frame *frame, struct frame *rest);
void packet_check(const __u8 *packet, unsigned int len, struct tally *tally);

/* tap.c */
void tap_attach(int fd, const char *dev, const char *mode);
void run_first(pid_t pid);
int listen_on(const char *netns, const char *dev);

#endif
