// SPDX-License-Identifier: GPL-2.0
/* What rules load, and the values that rules and packets draw on, so that the two meet. */
#include <linux/if_packet.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>

#include "nftdiff.h"

#define LL	"payload", NFT_PAYLOAD_LL_HEADER
#define NH	"payload", NFT_PAYLOAD_NETWORK_HEADER
#define TH	"payload", NFT_PAYLOAD_TRANSPORT_HEADER
#define IH	"payload", NFT_PAYLOAD_INNER_HEADER
#define META(key) "meta", NFT_META_##key, 0
#define OPTION(op) "exthdr", NFT_EXTHDR_OP_##op

#define ETHERTYPES	LIST(ETH_P_IP, ETH_P_IP, ETH_P_IPV6, ETH_P_ARP, ETH_P_8021Q)
#define PROTOCOLS	LIST(IPPROTO_TCP, IPPROTO_UDP, IPPROTO_ICMP, IPPROTO_ICMPV6, IPPROTO_SCTP)
#define LENGTHS		LIST(28, 40, 48, 60, 64, 80, 100)
#define TCP_FLAGS	LIST(TH_SYN, TH_ACK, TH_SYN | TH_ACK, TH_FIN | TH_SYN, TH_RST, 0)
#define BOOLEAN		LIST(0, 1)
/* The start of "dut" and of "dummy". */
#define NAMES		LIST(0x64757400, 0x64756d6d, 0)

const struct field fields[] = {
	[MARK] = { META(MARK), 4, 0, COMMON | HOST_ORDER },
	[PRIORITY] = { META(PRIORITY), 4, 0, HOST_ORDER },
	[VLAN_TAG] = { LL, 14, 2, VLAN, COMMON },
	{ LL, 0, 6, 0, 0, LIST(2, 2, 3) },
	{ LL, 6, 6 },
	{ LL, 12, 2, 0, DERIVED, ETHERTYPES },
	{ LL, 16, 2, VLAN, DERIVED, ETHERTYPES },
	{ LL, 10, 8, 0, DERIVED },
	{ LL, 26, 4, IP4, DERIVED },

	{ NH, 0, 1, IP4, DERIVED, LIST(0x45, 0x46, 0x44, 0x65) },
	{ NH, 1, 1, IP4 },
	{ NH, 2, 2, IP4, DERIVED, LENGTHS },
	{ NH, 4, 2, IP4 },
	{ NH, 6, 2, IP4, 0, LIST(0, 0, 0, 0, 0, IP_DF, IP_DF, IP_DF, IP_DF, IP_MF, IP_MF | 1, 3) },
	{ NH, 8, 1, IP4, 0, LIST(1, 2, 64, 64, 255) },
	{ NH, 9, 1, IP4, DERIVED, PROTOCOLS },
	/* Two addresses in one load, as nft merges them. Each half is then set again. */
	{ NH, 12, 8, IP4 },
	{ NH, 12, 4, IP4, COMMON },
	{ NH, 16, 4, IP4, COMMON },
	{ NH, 1, 3, IP6 },
	{ NH, 4, 2, IP6, DERIVED, LENGTHS },
	{ NH, 6, 1, IP6, DERIVED, PROTOCOLS },
	{ NH, 7, 1, IP6, 0, LIST(1, 64, 255) },
	{ NH, 8, 16, IP6, COMMON },
	{ NH, 24, 16, IP6, COMMON },
	{ NH, 6, 2, ARP, 0, LIST(1, 2) },
	{ NH, 14, 4, ARP, COMMON },
	/* Unaligned, or in what another base calls its own, or often past the end. */
	{ NH, 15, 2, IP4, DERIVED, BOOLEAN },
	{ NH, 22, 2, IP4, DERIVED, BOOLEAN },
	{ NH, 60, 4, 0, DERIVED, BOOLEAN },
	{ TH, 1, 2, 0, DERIVED, BOOLEAN },
	{ TH, 20, 1, 0, DERIVED, BOOLEAN },

	{ TH, 0, 4, TCP },
	{ TH, 0, 2, TCP, COMMON },
	{ TH, 2, 2, TCP, COMMON },
	{ TH, 4, 4, TCP },
	{ TH, 13, 1, TCP, COMMON, TCP_FLAGS },
	{ TH, 0, 2, UDP, COMMON },
	{ TH, 2, 2, UDP, COMMON },
	{ TH, 4, 2, UDP, DERIVED, LENGTHS },
	{ TH, 0, 1, ICMP, COMMON, LIST(0, 3, 8, 128, 135) },
	{ TH, 1, 1, ICMP },
	{ TH, 2, 2, SCTP, COMMON },
	{ TH, 2, 2, DCCP, COMMON },
	{ TH, 2, 2, 0, DERIVED },
	{ IH, 0, 4, UDP },
	{ IH, 1, 3, TCP },

	{ META(PROTOCOL), 2, 0, DERIVED, ETHERTYPES },
	{ META(NFPROTO), 1, 0, 0, LIST(NFPROTO_IPV4, NFPROTO_IPV6, NFPROTO_NETDEV) },
	{ META(L4PROTO), 1, 0, DERIVED, PROTOCOLS },
	{ META(LEN), 4, 0, HOST_ORDER, LENGTHS },
	{ META(IIF), 4, 0, HOST_ORDER, LIST(DUT_IFINDEX, 0) },
	{ META(OIF), 4, 0, HOST_ORDER, LIST(DUT_IFINDEX, 0) },
	{ META(IIFNAME), 16, 0, 0, NAMES },
	{ META(OIFNAME), 16, 0, 0, NAMES },
	{ META(IIFKIND), 16, 0, 0, NAMES },
	{ META(OIFKIND), 16, 0, 0, NAMES },
	{ META(IIFTYPE), 2, 0, HOST_ORDER, BOOLEAN },
	{ META(OIFTYPE), 2, 0, HOST_ORDER, BOOLEAN },
	{ META(IIFGROUP), 4, 0, HOST_ORDER, BOOLEAN },
	{ META(OIFGROUP), 4, 0, HOST_ORDER, BOOLEAN },
	{ META(SKUID), 4, 0, HOST_ORDER, BOOLEAN },
	{ META(SKGID), 4, 0, HOST_ORDER, BOOLEAN },
	{ META(CPU), 4, 0, HOST_ORDER, BOOLEAN },
	{ META(PKTTYPE), 1, 0, 0, LIST(PACKET_HOST, PACKET_MULTICAST, PACKET_OTHERHOST) },
	{ META(SECPATH), 1, 0, 0, BOOLEAN, .hooks = NETDEV_INGRESS },
	{ META(PRANDOM), 4, 0, UNSTABLE, BOOLEAN },
	{ META(TIME_NS), 8, 0, UNSTABLE, BOOLEAN },
	{ META(TIME_DAY), 1, 0, UNSTABLE, BOOLEAN },
	{ META(TIME_HOUR), 4, 0, UNSTABLE, BOOLEAN },

	/* An offset of 0 asks only whether the header is there. */
	{ OPTION(IPV6), 0, 1, IP6, 0, BOOLEAN, IPPROTO_DSTOPTS },
	{ OPTION(IPV6), 2, 2, IP6, 0, LIST(0, 1, 8), IPPROTO_FRAGMENT },
	{ OPTION(IPV4), 0, 1, IP4, 0, BOOLEAN, IPOPT_RA },
	{ OPTION(IPV4), 2, 2, IP4, 0, BOOLEAN, IPOPT_RA },
	{ OPTION(TCPOPT), 0, 1, TCP, 0, BOOLEAN, TCPOPT_SACK_PERMITTED },
	{ OPTION(TCPOPT), 2, 2, TCP, 0, LIST(536, 1400, 1460), TCPOPT_MAXSEG },
	{ OPTION(SCTP), 0, 1, SCTP, COMMON, BOOLEAN, 1 },
	{ OPTION(DCCP), 0, 1, DCCP, COMMON, BOOLEAN, 2 },

	{ "inner", NFT_PAYLOAD_TUN_HEADER, 4, 3, UDP | VXLAN, 0, BOOLEAN },
	{ "inner", NFT_PAYLOAD_NETWORK_HEADER, 9, 1, UDP | VXLAN, 0, PROTOCOLS },
	{ "inner", NFT_PAYLOAD_TRANSPORT_HEADER, 0, 1, UDP | VXLAN, 0, BOOLEAN },
	{ "numgen", NFT_NG_INCREMENTAL, 0, 4, 0, HOST_ORDER, LIST(0, 1, 2) },
	{ "numgen", NFT_NG_RANDOM, 0, 4, 0, UNSTABLE, BOOLEAN },
	{ "hash", NFT_HASH_JENKINS, 0, 4, 0, HOST_ORDER, LIST(0, 1, 2) },
	{ "hash", NFT_HASH_SYM, 0, 4, 0, HOST_ORDER, LIST(0, 1, 2) },
	{ "fib", NFT_FIB_RESULT_OIF, 0, 4, 0, HOST_ORDER, BOOLEAN, .hooks = NETDEV_INGRESS },
	{ "fib", NFT_FIB_RESULT_ADDRTYPE, 0, 4, 0, HOST_ORDER, LIST(1, 3, 5, 7), .hooks = NETDEV },
	{ "tunnel", NFT_TUNNEL_PATH, 0, 1, 0, 0, BOOLEAN, .hooks = NETDEV },
	{ "tunnel", NFT_TUNNEL_ID, 0, 4, 0, HOST_ORDER, BOOLEAN, .hooks = NETDEV },
	{ "ct", NFT_CT_STATE, 0, 4, 0, HOST_ORDER, LIST(1, 64), .hooks = INET_INGRESS },
	{ "ct", NFT_CT_MARK, 0, 4, 0, HOST_ORDER, BOOLEAN, .hooks = INET_INGRESS },
	{ "rt", NFT_RT_NEXTHOP4, 0, 4, 0, 0, BOOLEAN, .hooks = INET_INGRESS },
};

const unsigned int field_count = ARRAY_SIZE(fields);

/* A field's values differ from @centre in the bits of @spread. */
static struct cluster {
	__uint128_t centre;
	__uint128_t spread;
} clusters[ARRAY_SIZE(fields)];

static __uint128_t random_number(void)
{
	__uint128_t high = random_bits();

	return high << 64 | random_bits();
}

void fields_cluster(void)
{
	for (unsigned int i = 0; i < field_count; i++) {
		struct cluster *cluster = &clusters[i];

		cluster->centre = chance(80) ? random_number() : (__uint128_t)0 - below(2);
		cluster->spread = ONE_OF(0x1f, 0xff, 0x3ff, 0xfff, 0x30f0f, 0xffffffff);
		if (chance(50))
			cluster->spread |= (__uint128_t)7 << below(8 * fields[i].len);
	}
}

/* One that @hook allows, and that packets of @layers have. */
const struct field *field_pick(enum hook hook, unsigned int layers)
{
	unsigned int flags = chance(75) ? COMMON : 0;

	if (layers & UDP)
		layers |= VXLAN;
	for (;;) {
		const struct field *field = &fields[below(field_count)];

		if ((field->flags & flags) == flags && !(field->layers & ~layers) &&
		    (!field->hooks || field->hooks & hook))
			return field;
	}
}

bool field_is(const struct field *field, const char *expr)
{
	return !strcmp(field->expr, expr);
}

__uint128_t field_max(const struct field *field)
{
	return ~(__uint128_t)0 >> (128 - 8 * field->len);
}

__uint128_t field_value(const struct field *field)
{
	const struct cluster *cluster = &clusters[field - fields];

	if (chance(2))
		return chance(50) ? field_max(field) : 0;
	if (field->usual)
		return (__uint128_t)member_of(field->usual) << (field->len == 16 ? 96 : 0);
	return (cluster->centre ^ (random_number() & cluster->spread)) & field_max(field);
}

/* As field_load() leaves it. */
struct data field_data(const struct field *field, __uint128_t value)
{
	if (!(field->flags & HOST_ORDER))
		return big_endian(value, field->len);
	return field->len == 2 ? big_endian(ntohs(value), 2) : host_u32(value);
}

static void load_payload(struct nlmsghdr *msg, int type, const struct field *field, int reg)
{
	expr_close(expr_open_as(msg, type, "payload",
				ATTRS(NFTA_PAYLOAD_DREG, reg, NFTA_PAYLOAD_BASE, field->key,
				      NFTA_PAYLOAD_OFFSET, field->offset,
				      NFTA_PAYLOAD_LEN, field->len)));
}

static void load_exthdr(struct nlmsghdr *msg, const struct field *field, int reg)
{
	struct expr expr = expr_open(msg, "exthdr",
				     ATTRS(NFTA_EXTHDR_DREG, reg, NFTA_EXTHDR_OP, field->key,
					   NFTA_EXTHDR_OFFSET, field->offset,
					   NFTA_EXTHDR_LEN, field->len, NFTA_EXTHDR_FLAGS,
					   field->offset ? 0 : NFT_EXTHDR_F_PRESENT));

	mnl_attr_put_u8(msg, NFTA_EXTHDR_TYPE, field->type);
	expr_close(expr);
}

static struct expr open_inner(struct nlmsghdr *msg, int type)
{
	return expr_open(msg, "inner", ATTRS(NFTA_INNER_NUM, 0, NFTA_INNER_TYPE, type,
					     NFTA_INNER_FLAGS, NFT_INNER_MASK,
					     NFTA_INNER_HDRSIZE, 8));
}

/*
 * Stock caches a tunnel's offsets by the skb's address, and so may use those of an
 * earlier packet. A load for another type of tunnel takes the cache first.
 */
static void load_inner(struct nlmsghdr *msg, const struct field *field, int reg)
{
	struct expr expr = open_inner(msg, NFT_INNER_UNSPEC);

	expr_close(expr_open_as(msg, NFTA_INNER_EXPR, "meta",
				ATTRS(NFTA_META_DREG, reg, NFTA_META_KEY, NFT_META_PROTOCOL)));
	expr_close(expr);
	expr = open_inner(msg, NFT_INNER_VXLAN);
	load_payload(msg, NFTA_INNER_EXPR, field, reg);
	expr_close(expr);
}

static void load_hash(struct nlmsghdr *msg, const struct field *field, int reg)
{
	struct expr expr;

	if (field->key == NFT_HASH_JENKINS)
		put_expr(msg, "meta", ATTRS(NFTA_META_DREG, reg, NFTA_META_KEY, NFT_META_MARK));
	expr = expr_open(msg, "hash", ATTRS(NFTA_HASH_DREG, reg, NFTA_HASH_TYPE, field->key,
					    NFTA_HASH_MODULUS, 3));
	if (field->key == NFT_HASH_JENKINS)
		put_attrs(msg, ATTRS(NFTA_HASH_SREG, reg, NFTA_HASH_LEN, 4, NFTA_HASH_SEED, 1));
	expr_close(expr);
}

void field_load(struct nlmsghdr *msg, const struct field *field, int reg)
{
	if (field_is(field, "payload"))
		load_payload(msg, NFTA_LIST_ELEM, field, reg);
	else if (field_is(field, "exthdr"))
		load_exthdr(msg, field, reg);
	else if (field_is(field, "inner"))
		load_inner(msg, field, reg);
	else if (field_is(field, "hash"))
		load_hash(msg, field, reg);
	else if (field_is(field, "numgen"))
		put_expr(msg, "numgen",
			 ATTRS(NFTA_NG_DREG, reg, NFTA_NG_TYPE, field->key, NFTA_NG_MODULUS, 3));
	else if (field_is(field, "fib"))
		put_expr(msg, "fib", ATTRS(NFTA_FIB_DREG, reg, NFTA_FIB_RESULT, field->key,
					   NFTA_FIB_FLAGS, NFTA_FIB_F_SADDR));
	else if (field_is(field, "tunnel"))
		put_expr(msg, "tunnel", ATTRS(NFTA_TUNNEL_DREG, reg, NFTA_TUNNEL_KEY, field->key));
	else /* ct and rt number their attributes as meta does. */
		put_expr(msg, field->expr, ATTRS(NFTA_META_DREG, reg, NFTA_META_KEY, field->key));

	if (field->flags & UNSTABLE)
		put_bitwise(msg, reg, reg, field_data(field, 0), field_data(field, 0));
}

/* Big-endian, which is how the kernel orders values. */
void field_order(struct nlmsghdr *msg, const struct field *field, int reg)
{
	if (field->flags & HOST_ORDER)
		put_expr(msg, "byteorder",
			 ATTRS(NFTA_BYTEORDER_SREG, reg, NFTA_BYTEORDER_DREG, reg,
			       NFTA_BYTEORDER_OP, NFT_BYTEORDER_HTON,
			       NFTA_BYTEORDER_LEN, field->len, NFTA_BYTEORDER_SIZE, field->len));
}
