// SPDX-License-Identifier: GPL-2.0
/* Teach a filter's screen the rules that u32 and flower are about to add. */

#include <linux/bitmap.h>
#include <linux/export.h>

#include "tc.h"

/* With more shapes than this, a screen could cost more than its classifier. */
#define HOOKCHAIN_TC_U32_SHAPES		4
#define HOOKCHAIN_TC_FLOWER_SHAPES	32

/* With more bits set, it would refuse too few packets to pay for itself. */
#define HOOKCHAIN_TC_MAX_HASHES		(BIT(HOOKCHAIN_TC_HASH_BITS) * 3 / 4)

/* Failing only makes the filter as slow as it is without a screen. */
#define HOOKCHAIN_TC_GFP		(GFP_NOWAIT | __GFP_ACCOUNT)

static const struct hookchain_tc_shape hookchain_tc_admit_all = { .reach = INT_MAX };

static enum hookchain_tc_screen_type hookchain_tc_screen_type(const char *kind)
{
	if (!IS_ENABLED(CONFIG_HOOKCHAIN_JIT))
		return HOOKCHAIN_TC_SCREEN_NONE;
	if (!strcmp(kind, "flower"))
		return HOOKCHAIN_TC_SCREEN_FLOWER;

	/* With this, u32 counts packets in rules that they do not match. */
	if (IS_ENABLED(CONFIG_CLS_U32_PERF))
		return HOOKCHAIN_TC_SCREEN_NONE;

	return strcmp(kind, "u32") ? HOOKCHAIN_TC_SCREEN_NONE : HOOKCHAIN_TC_SCREEN_U32;
}

void hookchain_tc_screen_init(struct hookchain_tc_screen *screen, const char *kind)
{
	RCU_INIT_POINTER(screen->first, &hookchain_tc_admit_all);
	screen->type = hookchain_tc_screen_type(kind);
	spin_lock_init(&screen->lock);
}

bool hookchain_tc_screen_works(const struct hookchain_tc_screen *screen)
{
	return rcu_access_pointer(screen->first) != &hookchain_tc_admit_all;
}

/* For a screen that neither packets nor new rules can reach. */
void hookchain_tc_screen_free(struct hookchain_tc_screen *screen)
{
	struct hookchain_tc_shape *shape, *next;

	for (shape = screen->shapes; shape; shape = next) {
		next = shape->next;
		bitmap_free(rcu_dereference_raw(shape->hashes));
		kfree(shape);
	}
}

static bool hookchain_tc_shape_learn(struct hookchain_tc_shape *shape, u64 hash)
{
	unsigned long *hashes = rcu_dereference_raw(shape->hashes);

	if (hash == shape->hash)
		return true;

	if (!hashes) {
		hashes = bitmap_zalloc(BIT(HOOKCHAIN_TC_HASH_BITS), HOOKCHAIN_TC_GFP);
		if (!hashes)
			return false;

		__set_bit(hookchain_tc_hash_bit(shape->hash), hashes);
		rcu_assign_pointer(shape->hashes, hashes);
	}
	shape->nr_hashes += !test_and_set_bit(hookchain_tc_hash_bit(hash), hashes);

	return shape->nr_hashes < HOOKCHAIN_TC_MAX_HASHES;
}

static bool hookchain_tc_screen_learn(struct hookchain_tc_screen *screen,
				      const struct hookchain_tc_shape *rule,
				      unsigned int max_shapes)
{
	struct hookchain_tc_shape *shape;

	lockdep_assert_held(&screen->lock);

	for (shape = screen->shapes; shape; shape = shape->next)
		if (!memcmp(shape->words, rule->words, sizeof(rule->words)))
			return hookchain_tc_shape_learn(shape, rule->hash);

	if (!rule->len || screen->nr_shapes == max_shapes)
		return false;

	shape = kmemdup(rule, sizeof(*rule), HOOKCHAIN_TC_GFP);
	if (!shape)
		return false;

	shape->next = screen->shapes;
	screen->shapes = shape;
	screen->nr_shapes++;
	rcu_assign_pointer(screen->first, shape);

	return true;
}

static void hookchain_tc_learn(struct tcf_proto *tp, const struct hookchain_tc_shape *rule,
			       unsigned int max_shapes)
{
	struct hookchain_tc_filter *filter;
	struct hookchain_tc_screen *screen;

	rcu_read_lock();
	filter = READ_ONCE(tp->hookchain);
	if (filter && filter->screen.type) {
		screen = &filter->screen;
		spin_lock(&screen->lock);
		if (!screen->given_up && !hookchain_tc_screen_learn(screen, rule, max_shapes)) {
			WRITE_ONCE(screen->given_up, true);
			rcu_assign_pointer(screen->first, &hookchain_tc_admit_all);
		}
		spin_unlock(&screen->lock);
	}
	rcu_read_unlock();
}

/* Note one thing that a rule needs. Leaving any out only admits more packets. */
static void hookchain_tc_need(struct hookchain_tc_shape *rule, int offset, __be32 mask,
			      __be32 value)
{
	if (!mask || offset < 0 || offset > U16_MAX || rule->len == HOOKCHAIN_TC_MAX_WORDS)
		return;

	rule->words[rule->len++] = (struct hookchain_tc_word){ offset, mask };
	rule->reach = max_t(int, rule->reach, offset + sizeof(value));
	rule->hash = hookchain_tc_hash(rule->hash, value & mask);
}

/**
 * hookchain_tc_u32_rule - a rule is about to be added to a u32 filter's root table
 * @tp: the filter that owns the table
 * @sel: the rule's selector; NULL if it tests the mark, and so counts packets that miss its keys
 *
 * Other tables are reached, and offsets come to vary, only after such a rule has matched.
 */
void hookchain_tc_u32_rule(struct tcf_proto *tp, const struct tc_u32_sel *sel)
{
	struct hookchain_tc_shape rule = {};
	unsigned int i;

	for (i = 0; sel && i < sel->nkeys; i++)
		hookchain_tc_need(&rule, sel->keys[i].off, sel->keys[i].mask, sel->keys[i].val);

	hookchain_tc_learn(tp, &rule, HOOKCHAIN_TC_U32_SHAPES);
}
EXPORT_SYMBOL_GPL(hookchain_tc_u32_rule);

/* Where the flow dissector finds its keys in a plain packet. */
struct hookchain_tc_layout {
	enum flow_dissector_key_id addresses;
	u8 source, address_len, protocol, ports;
};

static const struct hookchain_tc_layout hookchain_tc_ipv4 = {
	.addresses	= FLOW_DISSECTOR_KEY_IPV4_ADDRS,
	.source		= offsetof(struct iphdr, saddr),
	.address_len	= sizeof(struct in_addr),
	.protocol	= offsetof(struct iphdr, protocol),
	.ports		= sizeof(struct iphdr),
}, hookchain_tc_ipv6 = {
	.addresses	= FLOW_DISSECTOR_KEY_IPV6_ADDRS,
	.source		= offsetof(struct ipv6hdr, saddr),
	.address_len	= sizeof(struct in6_addr),
	.protocol	= offsetof(struct ipv6hdr, nexthdr),
	.ports		= sizeof(struct ipv6hdr),
};

/* Keys and headers both have the destination after the source. It goes first here. */
static void hookchain_tc_need_addresses(struct hookchain_tc_shape *rule,
					const struct flow_rule *flow,
					const struct hookchain_tc_layout *layout)
{
	const struct flow_match *match = &flow->match;
	struct flow_match_control control;
	const __be32 *key, *mask;
	int i;

	flow_rule_match_control(flow, &control);
	if (!flow_rule_match_key(flow, layout->addresses) || control.mask->addr_type != U16_MAX ||
	    control.key->addr_type != layout->addresses)
		return;

	key = skb_flow_dissector_target(match->dissector, layout->addresses, match->key);
	mask = skb_flow_dissector_target(match->dissector, layout->addresses, match->mask);
	for (i = 2 * layout->address_len / sizeof(*key) - 1; i >= 0; i--)
		hookchain_tc_need(rule, layout->source + i * sizeof(*key), mask[i], key[i]);
}

static void hookchain_tc_need_ports(struct hookchain_tc_shape *rule, const struct flow_rule *flow,
				    const struct hookchain_tc_layout *layout)
{
	struct flow_match_ports ports;

	if (!flow_rule_match_key(flow, FLOW_DISSECTOR_KEY_PORTS))
		return;

	/* A fragment's ports count as 0, whatever is in their place. */
	flow_rule_match_ports(flow, &ports);
	if (ports.key->ports & ports.mask->ports)
		hookchain_tc_need(rule, layout->ports, ports.mask->ports, ports.key->ports);
}

static void hookchain_tc_need_byte(struct hookchain_tc_shape *rule, int offset, u8 mask, u8 value)
{
	hookchain_tc_need(rule, offset, htonl((u32)mask << 24), htonl((u32)value << 24));
}

/**
 * hookchain_tc_flower_rule - a rule is about to be added to a flower filter
 * @tp: the filter
 * @match: what the rule matches
 *
 * A rule for one IP version matches no plain packet of the other, so whatever its
 * shape makes of such a packet is right.
 */
void hookchain_tc_flower_rule(struct tcf_proto *tp, const struct flow_match *match)
{
	const struct hookchain_tc_layout *layout = NULL;
	const struct flow_rule flow = { .match = *match };
	struct hookchain_tc_shape rule = {};
	struct flow_match_basic basic;

	flow_rule_match_basic(&flow, &basic);
	if (basic.key->n_proto == htons(ETH_P_IP))
		layout = &hookchain_tc_ipv4;
	else if (basic.key->n_proto == htons(ETH_P_IPV6))
		layout = &hookchain_tc_ipv6;

	if (layout && basic.mask->n_proto == htons(U16_MAX)) {
		hookchain_tc_need_ports(&rule, &flow, layout);
		hookchain_tc_need_addresses(&rule, &flow, layout);
		hookchain_tc_need_byte(&rule, layout->protocol, basic.mask->ip_proto,
				       basic.key->ip_proto);
	}

	hookchain_tc_learn(tp, &rule, HOOKCHAIN_TC_FLOWER_SHAPES);
}
EXPORT_SYMBOL_GPL(hookchain_tc_flower_rule);
