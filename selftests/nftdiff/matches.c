// SPDX-License-Identifier: GPL-2.0
/*
 * The tests with which a rule begins. Most are encoded as nft encodes them, and
 * the rest as only another netlink client would.
 */
#include "nftdiff.h"

void wish_for(struct rule *rule, const struct field *field, __uint128_t value)
{
	struct wish *wish = rule->wish;

	wish->layers |= field->layers;
	if (wish->count == ARRAY_SIZE(wish->values))
		return;
	wish->values[wish->count].field = field;
	wish->values[wish->count++].value = value;
}

static void narrow_to(struct rule *rule, const struct field *field, __uint128_t value)
{
	wish_for(rule, field, value);
	rule->narrow |= !field->usual;
}

/* Unless the rule began by loading all its fields. */
static void load(struct rule *rule, const struct field *field, int reg)
{
	if (!rule->preloaded)
		field_load(rule->msg, field, reg);
	rule->loaded = reg;
}

static void equal(struct rule *rule, const struct test *test, int reg)
{
	__uint128_t value = field_value(test->field);

	load(rule, test->field, reg);
	put_cmp(rule->msg, reg, NFT_CMP_EQ, field_data(test->field, value));
	narrow_to(rule, test->field, value);
}

static void unequal(struct rule *rule, const struct test *test, int reg)
{
	load(rule, test->field, reg);
	put_cmp(rule->msg, reg, NFT_CMP_NEQ, field_data(test->field, field_value(test->field)));
}

/* The least or the greatest of the values that agree with @value under @mask, or @value. */
static __uint128_t edge_of(const struct field *field, __uint128_t value, __uint128_t mask)
{
	if (chance(40))
		return value;
	return chance(50) ? value & mask : (value | ~mask) & field_max(field);
}

/* For whole bytes, nft shortens the load, or for a name only the comparison. */
static void prefix(struct rule *rule, const struct test *test, int reg)
{
	const struct field *field = test->field;
	unsigned int bits = 8 * field->len, rest = test->detail % 2 ? test->detail : below(bits);
	__uint128_t value = field_value(field), mask;
	struct field part = *field;
	struct data data;

	rest = rest % (test->detail % 3 && bits > 12 ? 12 : bits);
	mask = field_max(field) >> rest << rest;
	data = field_data(field, value & mask);
	if (rest % 8 || field->flags & HOST_ORDER) {
		load(rule, field, reg);
		put_bitwise(rule->msg, reg, reg, field_data(field, mask), field_data(field, 0));
	} else {
		data.len -= rest / 8;
		if (field_is(field, "payload") && test->detail % 7)
			part.len = data.len;
		load(rule, &part, reg);
	}
	put_cmp(rule->msg, reg, chance(95) ? NFT_CMP_EQ : NFT_CMP_NEQ, data);
	wish_for(rule, field, edge_of(field, value, mask));
	rule->narrow |= !field->usual && rest < 5;
}

/* Now and then with bits outside the mask, which no packet can match. */
static void masked(struct rule *rule, const struct test *test, int reg)
{
	const struct field *field = test->field;
	__uint128_t value = field_value(field), mask = ~(__uint128_t)test->detail;
	__uint128_t xor = test->detail % 4 ? 0 : field_value(field);
	int to = test->detail % 5 ? reg : NFT_REG_4;

	load(rule, field, reg);
	put_bitwise(rule->msg, reg, to, field_data(field, mask), field_data(field, xor));
	put_cmp(rule->msg, to, test->detail % 3 ? NFT_CMP_EQ : NFT_CMP_NEQ,
		field_data(field, chance(95) ? (value & mask) ^ xor : value));
	wish_for(rule, field, edge_of(field, value, mask));
}

static void shifted(struct rule *rule, const struct test *test, int reg)
{
	int op = test->detail % 2 ? NFT_BITWISE_LSHIFT : NFT_BITWISE_RSHIFT;
	struct expr expr;

	load(rule, test->field, reg);
	expr = expr_open(rule->msg, "bitwise",
			 ATTRS(NFTA_BITWISE_SREG, reg, NFTA_BITWISE_DREG, reg,
			       NFTA_BITWISE_LEN, test->field->len, NFTA_BITWISE_OP, op));
	put_data(rule->msg, NFTA_BITWISE_DATA, host_u32(between(1, 31)));
	expr_close(expr);
	put_cmp(rule->msg, reg, between(NFT_CMP_EQ, NFT_CMP_GTE),
		big_endian(field_value(test->field), test->field->len));
}

static void ordered(struct rule *rule, const struct test *test, int reg)
{
	__uint128_t value = field_value(test->field);

	load(rule, test->field, reg);
	if (test->detail % 5)
		field_order(rule->msg, test->field, reg);
	put_cmp(rule->msg, reg, NFT_CMP_LT + test->detail % 4, big_endian(value, test->field->len));
	wish_for(rule, test->field, value);
}

static void put_range(struct nlmsghdr *msg, int reg, int op, struct data from, struct data to)
{
	struct expr expr = expr_open(msg, "range", ATTRS(NFTA_RANGE_SREG, reg, NFTA_RANGE_OP, op));

	put_data(msg, NFTA_RANGE_FROM_DATA, from);
	put_data(msg, NFTA_RANGE_TO_DATA, to);
	expr_close(expr);
}

/* One that wraps round is empty. */
static void range(struct rule *rule, const struct test *test, int reg)
{
	const struct field *field = test->field;
	__uint128_t low = field_value(field);
	__uint128_t high = chance(85) ? (low + below(12)) & field_max(field) : field_value(field);
	struct data from = big_endian(low, field->len), to = big_endian(high, field->len);

	load(rule, field, reg);
	field_order(rule->msg, field, reg);
	if (test->detail % 2) {
		put_cmp(rule->msg, reg, chance(90) ? NFT_CMP_GTE : NFT_CMP_GT, from);
		put_cmp(rule->msg, reg, chance(90) ? NFT_CMP_LTE : NFT_CMP_LT, to);
	} else {
		put_range(rule->msg, reg, test->detail % 5 ? NFT_RANGE_EQ : NFT_RANGE_NEQ,
			  from, to);
	}
	wish_for(rule, field, chance(50) ? low : high);
	rule->narrow |= !field->usual && high - low < 12 && test->detail % 10;
}

static void in_set(struct rule *rule, const struct test *test, int reg)
{
	const struct set *set = set_add(rule, test->field, NO_DATA);

	if (set)
		set_look_up(rule, set, ATTRS(NFTA_LOOKUP_FLAGS, chance(15) ? NFT_LOOKUP_F_INV : 0));
	else
		equal(rule, test, reg);
}

static void in_dynamic_set(struct rule *rule, const struct test *test, int reg)
{
	set_look_up(rule, &rule->ruleset->sets[test->detail % DYNAMIC_SETS],
		    ATTRS(NFTA_LOOKUP_FLAGS, chance(25) ? NFT_LOOKUP_F_INV : 0));
}

static void check(struct rule *rule, struct field field, unsigned int value)
{
	field_load(rule->msg, &field, NFT_REG_1);
	put_cmp(rule->msg, NFT_REG_1, NFT_CMP_EQ, big_endian(value, field.len));
}

static void check_network(struct rule *rule, unsigned int layer, bool by_header)
{
	unsigned int type = layer == IP4 ? ETH_P_IP : layer == IP6 ? ETH_P_IPV6 : ETH_P_ARP;
	unsigned int offset = rule->checked & VLAN ? 16 : 12;

	if (by_header)
		check(rule, (struct field){ "payload", NFT_PAYLOAD_LL_HEADER, offset, 2 }, type);
	else if (rule->ruleset->family == NFPROTO_INET && layer != ARP)
		check(rule, (struct field){ "meta", NFT_META_NFPROTO, 0, 1 },
		      layer == IP4 ? NFPROTO_IPV4 : NFPROTO_IPV6);
	else
		check(rule, (struct field){ "meta", NFT_META_PROTOCOL, 0, 2 }, type);
}

/* The tests that nft puts before the first field of each protocol. */
static void check_layers(struct rule *rule, const struct shape *shape, unsigned int layers)
{
	unsigned int missing = layers & ~rule->checked;
	struct field protocol = { "meta", NFT_META_L4PROTO, 0, 1 };

	if (missing & VLAN)
		check(rule, (struct field){ "payload", NFT_PAYLOAD_LL_HEADER, 12, 2 }, ETH_P_8021Q);
	if (missing & NETWORK)
		check_network(rule, missing & NETWORK, shape->checks_headers);
	if (shape->checks_headers && rule->checked & IP4)
		protocol = (struct field){ "payload", NFT_PAYLOAD_NETWORK_HEADER, 9, 1 };
	if (missing & TRANSPORT)
		check(rule, protocol, protocol_of(shape->layers));
	rule->checked |= missing;
}

static void pick_test(struct test *test, enum hook hook, unsigned int layers, bool plain)
{
	static void (*const compares[])(struct rule *rule, const struct test *test, int reg) = {
		equal, equal, equal, equal, equal, equal, prefix, prefix, prefix, range, range,
		range, unequal, masked, masked, ordered, shifted, in_set, in_set, in_dynamic_set,
	};

	test->field = field_pick(hook, layers);
	test->compare = compares[below(plain ? 12 : ARRAY_SIZE(compares))];
	test->detail = below(1 << 16);
}

/* Mostly for packets of @layers, unless that is 0. */
void shape_generate(struct shape *shape, enum hook hook, unsigned int layers)
{
	bool plain = chance(50);

	shape->layers = layers && chance(90) ? layers : layers_pick();
	shape->count = ONE_OF(1, 1, 1, 2, 2, 2, 2, 3, 3, 4);
	for (unsigned int i = 0; i < shape->count; i++)
		pick_test(&shape->tests[i], hook, shape->layers, plain);
	shape->unchecked = chance(8);
	shape->checks_headers = chance(15);
	shape->loads_first = chance(6);
	shape->odd_registers = chance(10);
	shape->interrupted = chance(8);
}

static int register_of(const struct shape *shape, unsigned int test)
{
	if (shape->loads_first)
		return NFT_REG_1 + test;
	return shape->odd_registers ? NFT_REG32_00 + shape->tests[test].detail % 9 : NFT_REG_1;
}

void shape_match(const struct shape *shape, struct rule *rule)
{
	rule->wish->layers = shape->layers;
	rule->preloaded = shape->loads_first;
	for (unsigned int i = 0; shape->loads_first && i < shape->count; i++)
		field_load(rule->msg, shape->tests[i].field, register_of(shape, i));

	for (unsigned int i = 0; i < shape->count; i++) {
		const struct test *test = &shape->tests[i];

		if (!shape->unchecked && !shape->loads_first)
			check_layers(rule, shape, test->field->layers);
		test->compare(rule, test, register_of(shape, i));
		if (shape->interrupted && chance(50))
			put_statement(rule);
	}
}
