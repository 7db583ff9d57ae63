/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which the traffic tool hands a packet to the kernel. */
#ifndef SENDER_H
#define SENDER_H

#include <linux/if_ether.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_VLANS	4
#define MAX_PAYLOAD	1400
#define MAX_SEGMENTS	8

enum via { VIA_UDP, VIA_PACKET, VIA_BYPASS, VIA_XDP, VIA_ZERO_COPY, VIA_ANY_XDP };

enum tamper { TAMPER_NOT, TAMPER_CHECKSUM, TAMPER_RING };

/* How every payload starts. */
struct stamp {
	uint32_t flow;
	uint32_t number;
};

struct sender {
	enum via via;
	const char *dev;
	struct in_addr src, dst;
	uint8_t mac[ETH_ALEN];
	uint16_t vlans[MAX_VLANS];
	int vlan_count;
	uint16_t ethertype, claim;
	enum tamper tamper;
	int mark;
	size_t size;
	unsigned int segments;

	int fd;
	int ifindex;
	void *umem;
	struct xdp_desc *tx_slot;
	uint32_t *tx_producer, *completion_producer, *completion_consumer;
};

void sender_open(struct sender *sender);
/* Sends @sender->segments packets, numbered from @stamp. Returns 0 or the errno of the send. */
int sender_send(struct sender *sender, uint16_t port, struct stamp stamp);

int open_socket(int family, int type);
void set_option(int fd, int level, int name, int value);

#endif
