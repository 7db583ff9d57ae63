// SPDX-License-Identifier: GPL-2.0
/* What a rule does with a packet that has passed its tests. Nothing here depends on time. */
#include <netinet/tcp.h>

#include "nftdiff.h"

#define WEEK (7 * 24 * 3600)

struct action {
	void (*put)(struct rule *rule);
	unsigned int weight;
	unsigned int hooks;
};

static const struct field *pick_field(const struct rule *rule)
{
	return field_pick(rule->ruleset->hook, rule->wish->layers);
}

void put_quota(struct nlmsghdr *msg)
{
	put_u64(msg, NFTA_QUOTA_BYTES, ONE_OF(100, 400, 5000));
	put_attrs(msg, ATTRS(NFTA_QUOTA_FLAGS, chance(40) ? NFT_QUOTA_F_INV : 0));
}

/* So slow that only its burst matters. */
void put_limit(struct nlmsghdr *msg)
{
	int type = chance(70) ? NFT_LIMIT_PKTS : NFT_LIMIT_PKT_BYTES;

	put_u64(msg, NFTA_LIMIT_RATE, 1);
	put_u64(msg, NFTA_LIMIT_UNIT, WEEK);
	put_attrs(msg, ATTRS(NFTA_LIMIT_TYPE, type));
	put_attrs(msg, ATTRS(NFTA_LIMIT_BURST, between(1, type == NFT_LIMIT_PKTS ? 20 : 2000)));
	put_attrs(msg, ATTRS(NFTA_LIMIT_FLAGS, chance(40) ? NFT_LIMIT_F_INV : 0));
}

static void put_stateful(struct nlmsghdr *msg, int type)
{
	static const char *const names[] = { "quota", "limit", "last", "counter" };
	unsigned int which = below(ARRAY_SIZE(names));
	struct expr expr = expr_open_as(msg, type, names[which], NULL);

	if (which == 0)
		put_quota(msg);
	else if (which == 1)
		put_limit(msg);
	expr_close(expr);
}

static void stateful(struct rule *rule)
{
	put_stateful(rule->msg, NFTA_LIST_ELEM);
}

static void use_object(struct rule *rule)
{
	unsigned int object = below(OBJECTS);
	struct expr expr;

	if (object == TUNNEL_OBJECT && !(rule->ruleset->hook & NETDEV))
		return;
	expr = expr_open(rule->msg, "objref", ATTRS(NFTA_OBJREF_IMM_TYPE, object_type(object)));
	put_name(rule->msg, NFTA_OBJREF_IMM_NAME, 'o', object);
	expr_close(expr);
}

static void use_mapped_object(struct rule *rule)
{
	const struct set *set = set_add(rule, pick_field(rule), COUNTERS);
	struct expr expr;

	if (!set)
		return;
	set_load_key(rule, set);
	expr = expr_open(rule->msg, "objref", ATTRS(NFTA_OBJREF_SET_SREG, NFT_REG_1));
	put_name(rule->msg, NFTA_OBJREF_SET_NAME, 's', set - rule->ruleset->sets);
	expr_close(expr);
}

static void store_meta(struct rule *rule, int key, int reg)
{
	put_expr(rule->msg, "meta", ATTRS(NFTA_META_KEY, key, NFTA_META_SREG, reg));
}

static void set_meta(struct rule *rule)
{
	const struct field *field = &fields[chance(80) ? MARK : PRIORITY];

	put_immediate(rule->msg, NFT_REG_1, field_data(field, field_value(field)));
	store_meta(rule, field->key, NFT_REG_1);
}

/* Leaves a trace of each rule that a packet matched, and of their order. */
static void stir_priority(struct rule *rule)
{
	__u32 bits = random_bits();

	field_load(rule->msg, &fields[PRIORITY], NFT_REG_1);
	put_bitwise(rule->msg, NFT_REG_1, NFT_REG_1, host_u32(~(1U << below(32))), host_u32(bits));
	store_meta(rule, NFT_META_PRIORITY, NFT_REG_1);
}

/* A compiler that has decided the tests another way must still fill their registers. */
static void keep_tested_value(struct rule *rule)
{
	if (rule->loaded)
		store_meta(rule, chance(50) ? NFT_META_MARK : NFT_META_PRIORITY, rule->loaded);
}

static void map_mark(struct rule *rule)
{
	const struct set *set = &rule->ruleset->sets[GROWING_MAP];

	if (chance(75))
		set = set_add(rule, pick_field(rule), MARKS);
	if (!set)
		return;
	set_look_up(rule, set, ATTRS(NFTA_LOOKUP_DREG, NFT_REG_1));
	store_meta(rule, NFT_META_MARK, NFT_REG_1);
}

static void set_pkttype(struct rule *rule)
{
	put_immediate(rule->msg, NFT_REG_1, big_endian(below(4), 1));
	store_meta(rule, NFT_META_PKTTYPE, NFT_REG_1);
}

/* Often one that this rule has tested, as its neighbours then do. */
static const struct field *pick_payload(const struct rule *rule)
{
	const struct wish *wish = rule->wish;

	for (;;) {
		const struct field *field = pick_field(rule);

		if (wish->count && chance(50))
			field = wish->values[below(wish->count)].field;
		if (field_is(field, "payload"))
			return field;
	}
}

static void set_payload(struct rule *rule)
{
	const struct field *field = pick_payload(rule);
	struct expr expr;

	put_immediate(rule->msg, NFT_REG_1, field_data(field, field_value(field)));
	expr = expr_open(rule->msg, "payload",
			 ATTRS(NFTA_PAYLOAD_SREG, NFT_REG_1, NFTA_PAYLOAD_BASE, field->key,
			       NFTA_PAYLOAD_OFFSET, field->offset, NFTA_PAYLOAD_LEN, field->len));
	if (field->layers & (IP4 | TCP) && chance(70))
		put_attrs(rule->msg,
			  ATTRS(NFTA_PAYLOAD_CSUM_TYPE, NFT_PAYLOAD_CSUM_INET,
				NFTA_PAYLOAD_CSUM_OFFSET, field->layers & IP4 ? 10 : 16));
	if (field->layers & (IP4 | IP6) && chance(50))
		put_attrs(rule->msg, ATTRS(NFTA_PAYLOAD_CSUM_FLAGS, NFT_PAYLOAD_L4CSUM_PSEUDOHDR));
	expr_close(expr);
}

/* Lower the MSS, or strip it. */
static void change_tcp_option(struct rule *rule)
{
	struct expr expr;

	put_immediate(rule->msg, NFT_REG_1, big_endian(ONE_OF(536, 1400), 2));
	expr = expr_open(rule->msg, "exthdr", ATTRS(NFTA_EXTHDR_OP, NFT_EXTHDR_OP_TCPOPT));
	mnl_attr_put_u8(rule->msg, NFTA_EXTHDR_TYPE, TCPOPT_MAXSEG);
	if (chance(60))
		put_attrs(rule->msg, ATTRS(NFTA_EXTHDR_SREG, NFT_REG_1, NFTA_EXTHDR_OFFSET, 2,
					   NFTA_EXTHDR_LEN, 2));
	expr_close(expr);
}

static void change_set(struct rule *rule)
{
	const struct set *named = chance(30) ? set_find_writable(rule->ruleset) : NULL;
	unsigned int set = named ? named - rule->ruleset->sets : below(DYNAMIC_SETS);
	int op = ONE_OF(NFT_DYNSET_OP_ADD, NFT_DYNSET_OP_UPDATE);
	struct expr expr;

	set_load_key(rule, &rule->ruleset->sets[set]);
	if (set == GROWING_MAP)
		field_load(rule->msg, &fields[MARK], NFT_REG_4);
	expr = expr_open(rule->msg, "dynset",
			 ATTRS(NFTA_DYNSET_SREG_KEY, NFT_REG_1,
			       NFTA_DYNSET_OP, set == SHRINKING_SET ? NFT_DYNSET_OP_DELETE : op,
			       NFTA_DYNSET_FLAGS, chance(10) ? NFT_DYNSET_F_INV : 0));
	put_name(rule->msg, NFTA_DYNSET_SET_NAME, 's', set);
	if (set == GROWING_MAP)
		put_attrs(rule->msg, ATTRS(NFTA_DYNSET_SREG_DATA, NFT_REG_4));
	if (set == GROWING_SET && chance(70))
		put_stateful(rule->msg, NFTA_DYNSET_EXPR);
	expr_close(expr);
}

static void log_packet(struct rule *rule)
{
	put_expr(rule->msg, "log", ATTRS(NFTA_LOG_LEVEL, NFT_LOGLEVEL_DEBUG));
}

static void notrack(struct rule *rule)
{
	put_expr(rule->msg, "notrack", NULL);
}

/* Its count depends on time, so the limit is out of reach. */
static void connlimit(struct rule *rule)
{
	put_expr(rule->msg, "connlimit", ATTRS(NFTA_CONNLIMIT_COUNT, 1 << 30,
					       NFTA_CONNLIMIT_FLAGS, below(2)));
}

static void duplicate(struct rule *rule)
{
	put_immediate(rule->msg, NFT_REG_1, host_u32(SINK_IFINDEX));
	put_expr(rule->msg, "dup", ATTRS(NFTA_DUP_SREG_DEV, NFT_REG_1));
}

static void put_one_of(struct rule *rule, const struct action *actions, unsigned int count)
{
	for (;;) {
		const struct action *action = &actions[below(count)];

		if ((!action->hooks || action->hooks & rule->ruleset->hook) &&
		    chance(action->weight))
			return action->put(rule);
	}
}

void put_statement(struct rule *rule)
{
	static const struct action statements[] = {
		{ stateful, 80 },
		{ use_object, 30 },
		{ use_mapped_object, 4 },
		{ set_meta, 60 },
		{ stir_priority, 100 },
		{ keep_tested_value, 30 },
		{ map_mark, 8 },
		{ set_pkttype, 6, NETDEV_INGRESS },
		{ set_payload, 70 },
		{ change_tcp_option, 10 },
		{ change_set, 40 },
		{ log_packet, 10 },
		{ notrack, 4 },
		{ connlimit, 2, INET_INGRESS },
		{ duplicate, 10, NETDEV },
	};

	put_one_of(rule, statements, ARRAY_SIZE(statements));
}

/* Only later chains are targets, so there are no loops. */
struct verdict verdict_pick(struct ruleset *ruleset, unsigned int chain)
{
	unsigned int first = chain < ruleset->base_count ? ruleset->base_count : chain + 1;

	if (first < ruleset->chain_count && ruleset->chains[chain].jumps_left && chance(30)) {
		unsigned int target = between(first, ruleset->chain_count - 1);

		ruleset->chains[chain].jumps_left--;
		if (!ruleset->chains[target].bound)
			return (struct verdict){ chance(70) ? NFT_JUMP : NFT_GOTO, target };
	}
	return (struct verdict){ ONE_OF(NF_ACCEPT, NF_ACCEPT, NF_ACCEPT, NF_DROP, NF_DROP,
					NFT_RETURN, NFT_CONTINUE, NFT_BREAK) };
}

void put_immediate_verdict(struct nlmsghdr *msg, struct verdict verdict)
{
	struct expr expr = expr_open(msg, "immediate", ATTRS(NFTA_IMMEDIATE_DREG, NFT_REG_VERDICT));

	put_verdict(msg, NFTA_IMMEDIATE_DATA, verdict);
	expr_close(expr);
}

static void decide(struct rule *rule)
{
	put_immediate_verdict(rule->msg, verdict_pick(rule->ruleset, rule->wish->chain));
}

static void map_verdict(struct rule *rule)
{
	const struct set *set = set_add(rule, pick_field(rule), VERDICTS);

	if (set)
		set_look_up(rule, set, ATTRS(NFTA_LOOKUP_DREG, NFT_REG_VERDICT));
}

/* Write the IP header's last byte back, which makes all of the header linear. */
static void pull_ip_header(struct rule *rule)
{
	for (int write = 0; write < 2; write++)
		expr_close(expr_open(rule->msg, "payload",
				     ATTRS(write ? NFTA_PAYLOAD_SREG : NFTA_PAYLOAD_DREG, NFT_REG_1,
					   NFTA_PAYLOAD_BASE, NFT_PAYLOAD_NETWORK_HEADER,
					   NFTA_PAYLOAD_OFFSET, 19, NFTA_PAYLOAD_LEN, 1)));
}

static void forward(struct rule *rule)
{
	bool to_neighbour = chance(30);
	struct expr expr;

	/* Stock's fwd reads the TTL without pulling it, and its verdict would be chance. */
	if (to_neighbour)
		pull_ip_header(rule);
	put_immediate(rule->msg, NFT_REG_1, host_u32(SINK_IFINDEX));
	put_immediate(rule->msg, NFT_REG_2, big_endian(0xc0000201, 4));
	expr = expr_open(rule->msg, "fwd", ATTRS(NFTA_FWD_SREG_DEV, NFT_REG_1));
	if (to_neighbour)
		put_attrs(rule->msg,
			  ATTRS(NFTA_FWD_SREG_ADDR, NFT_REG_2, NFTA_FWD_NFPROTO, NFPROTO_IPV4));
	expr_close(expr);
}

static void reject(struct rule *rule)
{
	int type = ONE_OF(NFT_REJECT_TCP_RST, NFT_REJECT_ICMPX_UNREACH);
	struct expr expr = expr_open(rule->msg, "reject", ATTRS(NFTA_REJECT_TYPE, type));

	mnl_attr_put_u8(rule->msg, NFTA_REJECT_ICMP_CODE, NFT_REJECT_ICMPX_PORT_UNREACH);
	expr_close(expr);
}

void put_ending(struct rule *rule)
{
	static const struct action endings[] = {
		{ decide, 100 },
		{ map_verdict, 8 },
		{ forward, 10, NETDEV },
		{ reject, 5, INGRESS },
	};

	put_one_of(rule, endings, ARRAY_SIZE(endings));
}
