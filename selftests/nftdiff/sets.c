// SPDX-License-Identifier: GPL-2.0
/* Sets and maps, for each of the kernel's backends: hashes, bitmap, tree and pipapo. */
#include "nftdiff.h"

#define MAX_KEYS 80

/* Each part of a key fills whole registers. */
static unsigned int padded(unsigned int len)
{
	return (len + NFT_REG32_SIZE - 1) / NFT_REG32_SIZE * NFT_REG32_SIZE;
}

static unsigned int key_len(const struct set *set)
{
	if (!set->key[1])
		return set->key[0]->len;
	return padded(set->key[0]->len) + padded(set->key[1]->len);
}

static struct data key_part(const struct set *set, int part, __uint128_t value)
{
	if (set->flags & NFT_SET_INTERVAL)
		return big_endian(value, set->key[part]->len);
	return field_data(set->key[part], value);
}

static struct data key_data(const struct set *set, __uint128_t first, __uint128_t second)
{
	struct data key = key_part(set, 0, first);

	if (set->key[1])
		memcpy(key.bytes + padded(key.len), key_part(set, 1, second).bytes,
		       set->key[1]->len);
	key.len = key_len(set);
	return key;
}

static struct nlmsghdr *set_message(void *buffer, const struct ruleset *ruleset,
				    const struct set *set, int type)
{
	struct nlmsghdr *msg = message_start(buffer, ruleset->family, type,
					     type == NFT_MSG_DELSETELEM ? 0 : NLM_F_CREATE);

	put_name(msg, NFTA_SET_NAME, 's', set - ruleset->sets);
	return msg;
}

static void put_description(struct nlmsghdr *msg, const struct set *set, unsigned int size)
{
	struct nlattr *description = mnl_attr_nest_start(msg, NFTA_SET_DESC);

	if (size)
		put_attrs(msg, ATTRS(NFTA_SET_DESC_SIZE, size));
	if (set->flags & NFT_SET_CONCAT) {
		struct nlattr *list = mnl_attr_nest_start(msg, NFTA_SET_DESC_CONCAT);

		for (int part = 0; part < 2; part++) {
			struct nlattr *item = mnl_attr_nest_start(msg, NFTA_LIST_ELEM);

			put_attrs(msg, ATTRS(NFTA_SET_FIELD_LEN, set->key[part]->len));
			mnl_attr_nest_end(msg, item);
		}
		mnl_attr_nest_end(msg, list);
	}
	mnl_attr_nest_end(msg, description);
}

static void declare(struct ruleset *ruleset, struct set *set, unsigned int size, bool counts)
{
	char buffer[MESSAGE_SIZE];
	struct nlmsghdr *msg = set_message(buffer, ruleset, set, NFT_MSG_NEWSET);

	if (set->data == COUNTERS) {
		set->flags |= NFT_SET_OBJECT;
		put_attrs(msg, ATTRS(NFTA_SET_OBJ_TYPE, NFT_OBJECT_COUNTER));
	} else if (set->data) {
		set->flags |= NFT_SET_MAP;
		put_attrs(msg, ATTRS(NFTA_SET_DATA_LEN, 4, NFTA_SET_DATA_TYPE,
				     set->data == VERDICTS ? NFT_DATA_VERDICT : NFT_DATA_VALUE));
	}
	put_attrs(msg, ATTRS(NFTA_SET_ID, set - ruleset->sets, NFTA_SET_FLAGS, set->flags,
			     NFTA_SET_KEY_LEN, key_len(set)));
	if (set->flags & NFT_SET_TIMEOUT)
		put_u64(msg, NFTA_SET_TIMEOUT, 24 * 3600 * 1000);
	put_description(msg, set, size);
	if (counts)
		expr_close(expr_open_as(msg, NFTA_SET_EXPR, "counter", NULL));
	set->stateful = counts || set->flags & NFT_SET_EVAL;
	batch_add(ruleset->batch, msg);
}

/* Without a @key it is the catch-all. */
static void put_element(struct nlmsghdr *msg, struct ruleset *ruleset, const struct set *set,
			const struct data *key, const struct data *end)
{
	struct nlattr *element = mnl_attr_nest_start(msg, NFTA_LIST_ELEM);

	if (key)
		put_data(msg, NFTA_SET_ELEM_KEY, *key);
	else
		put_attrs(msg, ATTRS(NFTA_SET_ELEM_FLAGS, NFT_SET_ELEM_CATCHALL));
	if (end && set->key[1])
		put_data(msg, NFTA_SET_ELEM_KEY_END, *end);

	if (set->data == MARKS)
		put_data(msg, NFTA_SET_ELEM_DATA, host_u32(field_value(&fields[MARK])));
	else if (set->data == VERDICTS)
		put_verdict(msg, NFTA_SET_ELEM_DATA, verdict_pick(ruleset, set->chain));
	else if (set->data == COUNTERS)
		put_name(msg, NFTA_SET_ELEM_OBJREF, 'o', between(COUNTER_OBJECT, OBJECTS - 1));
	mnl_attr_nest_end(msg, element);

	if (end && !set->key[1]) {
		element = mnl_attr_nest_start(msg, NFTA_LIST_ELEM);
		put_data(msg, NFTA_SET_ELEM_KEY, *end);
		put_attrs(msg, ATTRS(NFTA_SET_ELEM_FLAGS, NFT_SET_ELEM_INTERVAL_END));
		mnl_attr_nest_end(msg, element);
	}
}

/* Returns how many: at least two, different and ascending. */
static unsigned int pick_keys(const struct field *field, __uint128_t *keys)
{
	int tries = ONE_OF(2, 2, 3, 3, 4, 8, 8, 24, MAX_KEYS);
	unsigned int count = 0;

	while (tries-- > 0 || count < 2) {
		__uint128_t key = field_value(field);
		unsigned int at = 0;

		while (at < count && keys[at] < key)
			at++;
		if (at < count && keys[at] == key)
			continue;
		memmove(keys + at + 1, keys + at, (count++ - at) * sizeof(*keys));
		keys[at] = key;
	}
	return count;
}

static void fill(struct ruleset *ruleset, struct set *set)
{
	char buffer[MESSAGE_SIZE];
	struct nlmsghdr *msg = set_message(buffer, ruleset, set, NFT_MSG_NEWSETELEM);
	struct nlattr *list = mnl_attr_nest_start(msg, NFTA_SET_ELEM_LIST_ELEMENTS);
	unsigned int step = set->flags & NFT_SET_INTERVAL ? 2 : 1;
	__uint128_t keys[MAX_KEYS];
	unsigned int count = pick_keys(set->key[0], keys);

	for (unsigned int i = 0; i + step <= count; i += step) {
		__uint128_t second = set->key[1] ? field_value(set->key[1]) : 0;
		struct data key = key_data(set, keys[i], second);
		struct data end = key_data(set, keys[i + step - 1], second | 7);

		put_element(msg, ruleset, set, &key, step == 2 ? &end : NULL);
		if (!below(i / step + 1)) {
			set->member[0] = keys[i + below(step)];
			set->member[1] = second;
		}
	}
	if (chance(8) && !(set->flags & NFT_SET_EVAL))
		put_element(msg, ruleset, set, NULL, NULL);
	mnl_attr_nest_end(msg, list);
	batch_add(ruleset->batch, msg);
}

/* NULL if the ruleset has enough sets. */
struct set *set_add(struct rule *rule, const struct field *field, enum set_data data)
{
	struct ruleset *ruleset = rule->ruleset;
	struct set *set = &ruleset->sets[ruleset->set_count];
	bool anonymous = chance(50), sized;

	if (ruleset->set_count == MAX_SETS)
		return NULL;
	ruleset->set_count++;
	*set = (struct set){ .key = { field }, .data = data, .chain = rule->wish->chain };
	if (chance(20))
		set->key[1] = field_pick(ruleset->hook, rule->wish->layers);
	if (chance(30))
		set->flags = NFT_SET_INTERVAL | (set->key[1] ? NFT_SET_CONCAT : 0);
	if (anonymous)
		set->flags |= NFT_SET_ANONYMOUS | NFT_SET_CONSTANT;
	sized = anonymous || chance(30);
	/* Those are the ones that get the resizable hash table. */
	set->writable = !sized && !set->flags && !data && key_len(set) > 2;
	declare(ruleset, set, sized ? 2 * MAX_KEYS + 2 : 0, chance(15));
	fill(ruleset, set);
	return set;
}

/*
 * A deleted element counts towards the size until the garbage collector has
 * run. So that its timing cannot matter, no set both grows and shrinks.
 */
void sets_add_dynamic(struct ruleset *ruleset)
{
	for (int i = 0; i < DYNAMIC_SETS; i++) {
		struct set *set = &ruleset->sets[ruleset->set_count++];
		unsigned int layers = layers_pick();

		*set = (struct set){ .data = i == GROWING_MAP ? MARKS : NO_DATA };
		set->flags = NFT_SET_EVAL | (chance(30) ? NFT_SET_TIMEOUT : 0);
		for (int part = chance(25); part >= 0; part--) {
			set->key[part] = field_pick(ruleset->hook, layers);
			set->member[part] = field_value(set->key[part]);
		}
		declare(ruleset, set, i == SHRINKING_SET ? MAX_KEYS : ONE_OF(3, 20, 100), false);
		if (i == SHRINKING_SET)
			fill(ruleset, set);
	}
}

/* Give some of the named sets other elements, which their rules must notice. */
void sets_refill(struct ruleset *ruleset)
{
	for (unsigned int i = DYNAMIC_SETS; i < ruleset->set_count; i++) {
		struct set *set = &ruleset->sets[i];
		char buffer[MESSAGE_SIZE];

		if (set->flags & NFT_SET_ANONYMOUS || chance(50))
			continue;
		batch_add(ruleset->batch, set_message(buffer, ruleset, set, NFT_MSG_DELSETELEM));
		fill(ruleset, set);
	}
}

/* A named set that only its owner has changed so far, but that a rule may add to; or NULL. */
struct set *set_find_writable(struct ruleset *ruleset)
{
	for (unsigned int i = DYNAMIC_SETS; i < ruleset->set_count; i++) {
		struct set *set = &ruleset->sets[i];

		if (!set->writable || chance(50))
			continue;
		set->stateful = true;
		return set;
	}
	return NULL;
}

/* Into the registers from NFT_REG_1 on. */
void set_load_key(struct rule *rule, const struct set *set)
{
	int reg = NFT_REG32_00;

	for (int part = 0; part < 2 && set->key[part]; part++) {
		field_load(rule->msg, set->key[part], reg);
		if (set->flags & NFT_SET_INTERVAL)
			field_order(rule->msg, set->key[part], reg);
		wish_for(rule, set->key[part], set->member[part]);
		reg += padded(set->key[part]->len) / NFT_REG32_SIZE;
	}
	rule->loaded = NFT_REG_1;
}

void set_look_up(struct rule *rule, const struct set *set, const __u32 *attrs)
{
	struct expr expr;

	set_load_key(rule, set);
	expr = expr_open(rule->msg, "lookup", attrs);
	put_attrs(rule->msg, ATTRS(NFTA_LOOKUP_SREG, NFT_REG_1));
	put_name(rule->msg, NFTA_LOOKUP_SET, 's', set - rule->ruleset->sets);
	expr_close(expr);
}
