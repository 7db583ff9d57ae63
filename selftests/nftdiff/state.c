// SPDX-License-Identifier: GPL-2.0
/* Read back all that packets can change in a table, as a sorted list of facts. */
#include "nftdiff.h"

struct fact *state_add(struct state *state, const struct fact *place, const char *what)
{
	struct fact *fact = &state->facts[state->count];

	if (state->count++ == MAX_FACTS)
		errx(1, "the ruleset has too much state");
	*fact = *place;
	memccpy(fact->what, what, '\0', NAME_SIZE - 1);
	return fact;
}

static struct fact place_of(const struct nlmsghdr *msg, int name_attr)
{
	struct fact place = {};

	memccpy(place.owner, mnl_attr_get_str(message_attr(msg, name_attr)), '\0', NAME_SIZE - 1);
	return place;
}

static void add_numbers(struct fact *fact, const struct nlattr *nest, int first, int second)
{
	fact->values[0] = attr_number(nested_attr(nest, first));
	fact->values[1] = attr_number(nested_attr(nest, second));
}

/* A limit's tokens cannot be read, and last's time must not be. */
static void add_data(struct state *state, const struct fact *place, const char *name,
		     const struct nlattr *data)
{
	if (!strcmp(name, "counter"))
		add_numbers(state_add(state, place, name), data, NFTA_COUNTER_PACKETS,
			    NFTA_COUNTER_BYTES);
	else if (!strcmp(name, "quota"))
		add_numbers(state_add(state, place, name), data, NFTA_QUOTA_CONSUMED,
			    NFTA_QUOTA_FLAGS);
	else if (!strcmp(name, "last"))
		add_numbers(state_add(state, place, name), data, NFTA_LAST_SET, NFTA_LAST_UNSPEC);
}

static void add_expr(struct state *state, const struct fact *place, const struct nlattr *expr)
{
	add_data(state, place, mnl_attr_get_str(nested_attr(expr, NFTA_EXPR_NAME)),
		 nested_attr(expr, NFTA_EXPR_DATA));
}

static int add_rule(const struct nlmsghdr *msg, void *state)
{
	const struct nlattr *exprs = message_attr(msg, NFTA_RULE_EXPRESSIONS), *expr;
	struct fact place = place_of(msg, NFTA_RULE_CHAIN);

	place.number = attr_number(message_attr(msg, NFTA_RULE_USERDATA));
	mnl_attr_for_each_nested(expr, exprs) {
		place.nth++;
		add_expr(state, &place, expr);
	}
	return MNL_CB_OK;
}

static int add_chain(const struct nlmsghdr *msg, void *state)
{
	struct fact place = place_of(msg, NFTA_CHAIN_NAME);

	add_numbers(state_add(state, &place, "policy"), message_attr(msg, NFTA_CHAIN_COUNTERS),
		    NFTA_COUNTER_PACKETS, NFTA_COUNTER_BYTES);
	return MNL_CB_OK;
}

static int add_object(const struct nlmsghdr *msg, void *state)
{
	int type = attr_number(message_attr(msg, NFTA_OBJ_TYPE));
	struct fact place = place_of(msg, NFTA_OBJ_NAME);

	if (type == NFT_OBJECT_COUNTER || type == NFT_OBJECT_QUOTA)
		add_data(state, &place, type == NFT_OBJECT_QUOTA ? "quota" : "counter",
			 message_attr(msg, NFTA_OBJ_DATA));
	return MNL_CB_OK;
}

static void add_element(struct state *state, struct fact place, const struct nlattr *element)
{
	const struct nlattr *key = nested_attr(element, NFTA_SET_ELEM_KEY);
	const struct nlattr *expr = nested_attr(element, NFTA_SET_ELEM_EXPR);

	key = nested_attr(key, NFTA_DATA_VALUE);
	if (key) {
		place.key.len = mnl_attr_get_payload_len(key);
		memcpy(place.key.bytes, mnl_attr_get_payload(key), place.key.len);
	}
	place.nth = attr_number(nested_attr(element, NFTA_SET_ELEM_FLAGS));
	add_numbers(state_add(state, &place, "element"), nested_attr(element, NFTA_SET_ELEM_DATA),
		    NFTA_DATA_VALUE, NFTA_DATA_UNSPEC);
	if (expr)
		add_expr(state, &place, expr);
}

static int add_elements(const struct nlmsghdr *msg, void *state)
{
	const struct nlattr *list = message_attr(msg, NFTA_SET_ELEM_LIST_ELEMENTS), *element;
	struct fact place = place_of(msg, NFTA_SET_ELEM_LIST_SET);

	mnl_attr_for_each_nested(element, list)
		add_element(state, place, element);
	return MNL_CB_OK;
}

static int add_trace(const struct nlmsghdr *msg, void *data)
{
	const struct nlattr *verdict = message_attr(msg, NFTA_TRACE_VERDICT);
	struct fact place = place_of(msg, NFTA_TRACE_CHAIN);
	struct state *state = data;

	place.number = attr_number(message_attr(msg, NFTA_TRACE_RULE_HANDLE));
	place.nth = state->count;
	place.values[0] = attr_number(message_attr(msg, NFTA_TRACE_TYPE));
	place.values[1] = attr_number(nested_attr(verdict, NFTA_VERDICT_CODE));
	state_add(state, &place, "trace");
	return MNL_CB_OK;
}

int fact_order(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct fact));
}

/* A hash table that is resized while it is dumped may show an element twice. */
static void sort(struct state *state)
{
	unsigned int kept = 0;

	qsort(state->facts, state->count, sizeof(*state->facts), fact_order);
	for (unsigned int i = 0; i < state->count; i++)
		if (!kept || fact_order(&state->facts[kept - 1], &state->facts[i]))
			state->facts[kept++] = state->facts[i];
	state->count = kept;
}

void state_read(struct state *state, const struct ruleset *ruleset)
{
	int family = ruleset->family;
	char buffer[MESSAGE_SIZE];

	netlink_read_traces(add_trace, state);
	netlink_dump(message_start(buffer, family, NFT_MSG_GETRULE, NLM_F_DUMP), add_rule, state);
	netlink_dump(message_start(buffer, family, NFT_MSG_GETCHAIN, NLM_F_DUMP), add_chain, state);
	netlink_dump(message_start(buffer, family, NFT_MSG_GETOBJ, NLM_F_DUMP), add_object, state);
	for (unsigned int i = 0; i < ruleset->set_count; i++) {
		struct nlmsghdr *msg;

		if (!ruleset->sets[i].stateful)
			continue;
		msg = message_start(buffer, family, NFT_MSG_GETSETELEM, NLM_F_DUMP);
		put_name(msg, NFTA_SET_ELEM_LIST_SET, 's', i);
		netlink_dump(msg, add_elements, state);
	}
	sort(state);
}
