/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that wire.c shares with wire.bpf.c. */
#ifndef WIRE_H
#define WIRE_H

#include <linux/types.h>

#define PACKETS		1024
#define MAX_FRAME	256
#define MAX_SIGHTINGS	(8 * PACKETS)

/* What a packet has beside its bytes. A @tag of 0 is none. */
struct packet_meta {
	__u32 mark;
	__u32 priority;
	__u32 tag;
};

/* A packet that came out of the chains, or a copy of it, or an answer to it. */
struct sighting {
	__u32 packet;
	__u32 ifindex;
	__u32 egress;
	__u32 pkt_type;
	__u32 protocol;
	struct packet_meta meta;
	__u32 len;
	__u8 bytes[MAX_FRAME];
};

/* Of the packets that are sent, the first @limit go to @ifindex, with @redirect_flags. */
struct wire {
	__u32 ifindex;
	__u32 redirect_flags;
	__u32 limit;
	__u32 sent;
	__u32 sighted;
	struct packet_meta meta[PACKETS];
	struct sighting sightings[MAX_SIGHTINGS];
};

#endif
