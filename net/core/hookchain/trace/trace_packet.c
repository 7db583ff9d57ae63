// SPDX-License-Identifier: GPL-2.0
/* Recognise a packet at its next pipeline.
 *
 * An skb has no room for a number, and a trace must not write to it. So a session
 * remembers where the packets that it saw are in memory. The next packet often gets
 * the same memory, which a print of the contents and the way taken so far tell apart.
 */

#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/jhash.h>
#include <linux/tcp.h>
#include <linux/udp.h>

#include "trace.h"

#define HOOKCHAIN_PRINT_TAIL	32

/* A hash of what routing, NAT and link padding leave alone: the IPv4 length and id or
 * the IPv6 flow label and length, and the end of the payload.
 */
static u32 hookchain_packet_print(const struct sk_buff *skb)
{
	int headers = sizeof(struct ipv6hdr) + sizeof(struct tcphdr);
	int start = max(skb_network_offset(skb), 0), end = skb->len, len;
	u8 tail[HOOKCHAIN_PRINT_TAIL];
	struct iphdr ip = {};

	if (!skb_copy_bits(skb, start, &ip, sizeof(ip)) && skb->protocol == htons(ETH_P_IP)) {
		headers = sizeof(ip) + (ip.protocol == IPPROTO_UDP ? sizeof(struct udphdr) :
								     sizeof(struct tcphdr));
		end = min(end, start + ntohs(ip.tot_len));
	}

	len = clamp(end - start - headers, 0, HOOKCHAIN_PRINT_TAIL);
	if (skb_copy_bits(skb, end - len, tail, len))
		len = 0;

	return jhash(tail, len, (__force u32)ip.tot_len << 16 | (__force u32)ip.id);
}

void hookchain_packet_describe(struct hookchain_packet *packet, const struct sk_buff *skb)
{
	packet->skb = skb;
	packet->head = skb->head;
	packet->print = hookchain_packet_print(skb);
}

static struct hookchain_sighting *hookchain_sighting(struct hookchain_memory *memory,
						     const struct hookchain_packet *packet)
{
	return &memory->sightings[packet->print % ARRAY_SIZE(memory->sightings)];
}

/* A clone keeps the head, and an skb that was made writable keeps its own address. */
static bool hookchain_packet_is(const struct hookchain_packet *a, const struct hookchain_packet *b)
{
	return a->print == b->print && (a->skb == b->skb || a->head == b->head);
}

/* Whether one packet could come to @next after the stops in @sighting. */
static bool hookchain_sighting_leads_to(const struct hookchain_sighting *sighting,
					const struct hookchain_stop *next)
{
	const struct hookchain_stop *first = &sighting->first, *last = &sighting->last;

	if (next->returns)
		return true;
	if (next->ifindex == first->ifindex && next->point == first->point)
		return false;
	if (next->ifindex != last->ifindex || next->ifindex == LOOPBACK_IFINDEX)
		return true;

	return next->point != last->point && next->point != HOOKCHAIN_POINT_EARLY &&
	       (hookchain_point_receives(last->point) || next->point == HOOKCHAIN_POINT_XMIT);
}

/* Fill in the journey of a packet that has been seen before, and return whether it has. */
bool hookchain_memory_recall(struct hookchain_memory *memory, struct hookchain_sighting *now)
{
	const struct hookchain_sighting *before = hookchain_sighting(memory, &now->packet);
	bool known;

	/* Packets that the trace does not follow stay off the lock. */
	if (data_race(before->packet.print) != now->packet.print)
		return false;

	spin_lock(&memory->lock);
	known = before->number && hookchain_packet_is(&before->packet, &now->packet) &&
		hookchain_sighting_leads_to(before, &now->last);
	if (known) {
		now->number = before->number;
		now->first = before->first;
	}
	spin_unlock(&memory->lock);

	return known;
}

void hookchain_memory_keep(struct hookchain_memory *memory, const struct hookchain_sighting *now)
{
	spin_lock(&memory->lock);
	*hookchain_sighting(memory, &now->packet) = *now;
	spin_unlock(&memory->lock);
}

void hookchain_memory_forget(struct hookchain_memory *memory, const struct hookchain_packet *packet)
{
	struct hookchain_sighting *sighting = hookchain_sighting(memory, packet);

	spin_lock(&memory->lock);
	if (sighting->packet.skb == packet->skb)
		sighting->number = 0;
	spin_unlock(&memory->lock);
}
