// SPDX-License-Identifier: GPL-2.0
/* Packets that aim at a rule, or just beside it, and are then often damaged. */
#include <netinet/ip.h>
#include <netinet/tcp.h>

#include "nftdiff.h"

/* @starts has the offset of each payload base. */
struct draft {
	struct packet *packet;
	unsigned int layers;
	bool tag_in_frame;
	unsigned int starts[NFT_PAYLOAD_INNER_HEADER + 1];
	const struct wish *wishes[MAX_CHAINS];
	unsigned int wish_count;
};

unsigned int layers_pick(void)
{
	unsigned int layers = chance(15) ? VLAN : 0;

	if (chance(4))
		return layers | ARP;
	layers |= chance(60) ? IP4 : IP6;
	return layers | ONE_OF(TCP, TCP, TCP, TCP, TCP, UDP, UDP, UDP, UDP, UDP, ICMP, SCTP, DCCP);
}

unsigned int protocol_of(unsigned int layers)
{
	switch (layers & TRANSPORT) {
	case TCP:
		return IPPROTO_TCP;
	case UDP:
		return IPPROTO_UDP;
	case ICMP:
		return layers & IP6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP;
	case SCTP:
		return IPPROTO_SCTP;
	case DCCP:
		return IPPROTO_DCCP;
	default:
		return IPPROTO_ESP;
	}
}

static void store(struct packet *packet, unsigned int offset, __uint128_t value, unsigned int len)
{
	memcpy(packet->bytes + offset, big_endian(value, len).bytes, len);
}

static void append(struct packet *packet, __uint128_t value, unsigned int len)
{
	store(packet, packet->len, value, len);
	packet->len += len;
}

/* The bytes are zero already. */
static void skip(struct packet *packet, unsigned int len)
{
	packet->len += len;
}

static void add_link(struct packet *packet, unsigned int layers, unsigned int tags)
{
	skip(packet, 2 * ETH_ALEN);
	while (tags--) {
		append(packet, chance(90) ? ETH_P_8021Q : ETH_P_8021AD, 2);
		skip(packet, 2);
	}
	append(packet, layers & IP4 ? ETH_P_IP : layers & IP6 ? ETH_P_IPV6 :
		       layers & ARP ? ETH_P_ARP : ETH_P_802_EX1, 2);
}

static void add_ip4(struct packet *packet, unsigned int protocol)
{
	bool option = chance(10);

	append(packet, 0x45 + option, 1);
	skip(packet, 8);
	append(packet, protocol, 1);
	skip(packet, 10);
	if (option)
		append(packet, (__u32)IPOPT_RA << 24 | 4 << 16 | below(2), 4);
}

static void add_ip6(struct packet *packet, unsigned int protocol)
{
	unsigned int next = packet->len + 6;

	append(packet, 0x60, 1);
	skip(packet, 39);
	for (int count = ONE_OF(0, 0, 0, 0, 0, 0, 1, 1, 2); count > 0; count--) {
		unsigned int type = ONE_OF(IPPROTO_HOPOPTS, IPPROTO_DSTOPTS, IPPROTO_FRAGMENT,
					   IPPROTO_FRAGMENT);

		packet->bytes[next] = type;
		next = packet->len;
		append(packet, type == IPPROTO_FRAGMENT ? ONE_OF(0, 1, 8) : 0, 4);
		skip(packet, 4);
	}
	packet->bytes[next] = protocol;
}

static void add_tcp(struct packet *packet)
{
	bool options = chance(50);

	skip(packet, 12);
	append(packet, (options ? 7 : 5) << 4, 1);
	skip(packet, 7);
	if (!options)
		return;
	append(packet, TCPOPT_MAXSEG << 24 | TCPOLEN_MAXSEG << 16 | ONE_OF(536, 1400, 1460), 4);
	append(packet, chance(50) ? TCPOPT_SACK_PERMITTED << 24 | TCPOLEN_SACK_PERMITTED << 16 : 0,
	       4);
}

static void add_transport(struct packet *packet, unsigned int layers)
{
	if (layers & TCP) {
		add_tcp(packet);
	} else if (layers & SCTP) {
		/* One chunk: its type, and a length of 4. */
		skip(packet, 12);
		append(packet, below(2) << 24 | 4, 4);
	} else if (layers & DCCP) {
		/* A data packet of four words, the last of them options. */
		skip(packet, 4);
		append(packet, 4 << 24, 4);
		append(packet, 2 << 25, 4);
		append(packet, ONE_OF(0, 2), 4);
	} else {
		skip(packet, 8);
	}
}

static void add_data(struct packet *packet, unsigned int layers)
{
	if (layers & VXLAN) {
		append(packet, below(2) << 8, 8);
		add_link(packet, IP4, 0);
		add_ip4(packet, ONE_OF(IPPROTO_TCP, IPPROTO_UDP));
		append(packet, below(2), 1);
	}
	skip(packet, ONE_OF(0, 0, 4, 8, 12, 20, 32));
}

static void set_ip_length(const struct draft *draft)
{
	unsigned int network = draft->starts[NFT_PAYLOAD_NETWORK_HEADER];
	struct packet *packet = draft->packet;

	if (draft->layers & IP4)
		store(packet, network + 2, packet->len - network, 2);
	if (draft->layers & IP6)
		store(packet, network + 4, packet->len - network - 40, 2);
}

static void add_headers(struct draft *draft)
{
	struct packet *packet = draft->packet;
	unsigned int layers = draft->layers, network, transport;

	if (layers & VLAN && !draft->tag_in_frame)
		packet->meta.tag = 1;
	add_link(packet, layers, (layers & VLAN && !packet->meta.tag) + chance(2));
	network = packet->len;
	if (layers & IP4)
		add_ip4(packet, protocol_of(layers));
	else if (layers & IP6)
		add_ip6(packet, protocol_of(layers));
	else
		skip(packet, 20);
	transport = packet->len;
	add_transport(packet, layers);
	draft->starts[NFT_PAYLOAD_NETWORK_HEADER] = network;
	draft->starts[NFT_PAYLOAD_TRANSPORT_HEADER] = transport;
	draft->starts[NFT_PAYLOAD_INNER_HEADER] = packet->len;
	add_data(packet, layers);

	set_ip_length(draft);
	if (layers & UDP)
		store(packet, transport + 4, packet->len - transport, 2);
}

static void set_field(struct draft *draft, const struct field *field, __uint128_t value)
{
	struct packet *packet = draft->packet;

	if (field == &fields[MARK])
		packet->meta.mark = value;
	else if (field == &fields[PRIORITY])
		packet->meta.priority = value;
	else if (field == &fields[VLAN_TAG] && packet->meta.tag)
		packet->meta.tag = (__u16)value;
	else if (!(field->layers & ~draft->layers) && field_is(field, "payload"))
		store(packet, draft->starts[field->key] + field->offset, value, field->len);
}

static void set_fields(struct draft *draft)
{
	for (const struct field *field = fields; field < fields + field_count; field++)
		if (!(field->flags & DERIVED) && !(field->layers & ~draft->layers) &&
		    (field <= &fields[PRIORITY] || field_is(field, "payload")))
			set_field(draft, field, field_value(field));

	for (unsigned int i = 0; i < draft->wish_count; i++) {
		const struct wish *wish = draft->wishes[i];

		for (unsigned int n = 0; n < wish->count; n++) {
			const struct field *field = wish->values[n].field;
			int miss = chance(85) ? 0 : (int)ONE_OF(1, -1);

			if (!(field->flags & DERIVED) || chance(50))
				set_field(draft, field, wish->values[n].value + miss);
		}
	}
}

/* Aim at a rule, and at those that lead to its chain. */
static void aim(struct draft *draft, const struct ruleset *ruleset)
{
	const struct wish *wish;

	if (!ruleset->rule_count || chance(10))
		return;
	wish = &ruleset->wishes[below(ruleset->rule_count)];
	if (wish->layers && chance(92))
		draft->layers = wish->layers;
	for (; wish; wish = ruleset->chains[wish->chain].way_in)
		draft->wishes[draft->wish_count++] = wish;
}

/* Only reject looks at it. */
static void set_ip4_checksum(struct packet *packet, unsigned int network)
{
	unsigned int sum = 0;

	for (unsigned int i = 0; i < 4U * (packet->bytes[network] & 15); i++)
		sum += packet->bytes[network + i] << (i % 2 ? 0 : 8);
	store(packet, network + 10, 0xffff - sum % 0xffff, 2);
}

static void damage(struct packet *packet, unsigned int network)
{
	unsigned int type = packet->bytes[12] << 8 | packet->bytes[13];

	if (chance(3))
		packet->bytes[network + below(8)] ^= 1 << below(8);
	if (chance(4))
		skip(packet, between(1, 16));
	else if (chance(8))
		packet->len = between(network, packet->len);

	/* Without two bytes after its VLAN tag, a frame is dropped before any hook. */
	if ((type == ETH_P_8021Q || type == ETH_P_8021AD) && packet->len < ETH_HLEN + 6)
		packet->len = ETH_HLEN + 6;
}

/* Cut it short, and have the network header agree, so that only later headers are missing. */
static void shorten(const struct draft *draft)
{
	struct packet *packet = draft->packet;

	packet->len = between(draft->starts[NFT_PAYLOAD_TRANSPORT_HEADER], packet->len);
	set_ip_length(draft);
}

/*
 * Stock's ipv6_find_hdr() reads the IPv6 header's protocol without asking whether
 * it is in the linear part. If it is not, no two runs need agree.
 */
static unsigned int pick_linear(const struct packet *packet)
{
	const __u8 *ipv6 = memmem(packet->bytes + 2 * ETH_ALEN, 10, "\x86\xdd", 2);
	unsigned int least = ipv6 ? ipv6 - packet->bytes + 2 + 8 : ETH_HLEN;

	return chance(65) || packet->len < least ? packet->len : between(least, packet->len);
}

void packet_generate(struct packet *packet, const struct ruleset *ruleset)
{
	struct draft draft = { .packet = packet, .layers = chance(98) ? layers_pick() : 0 };

	*packet = (struct packet){};
	/* Stock's tracing warns on egress if the tag is beside the frame. */
	draft.tag_in_frame = chance(50) || (ruleset->traced && ruleset->hook == NETDEV_EGRESS);
	aim(&draft, ruleset);
	add_headers(&draft);
	set_fields(&draft);
	if (chance(6))
		shorten(&draft);
	if (draft.layers & IP4)
		set_ip4_checksum(packet, draft.starts[NFT_PAYLOAD_NETWORK_HEADER]);
	damage(packet, draft.starts[NFT_PAYLOAD_NETWORK_HEADER]);
	packet->linear = pick_linear(packet);
}
