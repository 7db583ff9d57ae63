// SPDX-License-Identifier: GPL-2.0
/* A table: its objects, its chains, and the runs of similar rules that fill them. */
#include "nftdiff.h"

/* The kernel allows 16 levels. */
#define DEEPEST 15

/* How often, in percent, the rules of a run have each part. */
struct habits {
	unsigned int counter;
	unsigned int statement;
	unsigned int ending;
};

int object_type(unsigned int object)
{
	switch (object) {
	case QUOTA_OBJECT:
		return NFT_OBJECT_QUOTA;
	case LIMIT_OBJECT:
		return NFT_OBJECT_LIMIT;
	case TUNNEL_OBJECT:
		return NFT_OBJECT_TUNNEL;
	default:
		return NFT_OBJECT_COUNTER;
	}
}

static void put_tunnel(struct nlmsghdr *msg)
{
	struct nlattr *ip = mnl_attr_nest_start(msg, NFTA_TUNNEL_KEY_IP);

	put_attrs(msg, ATTRS(NFTA_TUNNEL_KEY_IP_DST, 0xc0000201));
	mnl_attr_nest_end(msg, ip);
	put_attrs(msg, ATTRS(NFTA_TUNNEL_KEY_ID, 1));
}

static void add_object(struct ruleset *ruleset, unsigned int object)
{
	char buffer[MESSAGE_SIZE];
	struct nlmsghdr *msg = message_start(buffer, ruleset->family, NFT_MSG_NEWOBJ, NLM_F_CREATE);
	struct nlattr *data;

	put_name(msg, NFTA_OBJ_NAME, 'o', object);
	put_attrs(msg, ATTRS(NFTA_OBJ_TYPE, object_type(object)));
	data = mnl_attr_nest_start(msg, NFTA_OBJ_DATA);
	if (object == QUOTA_OBJECT)
		put_quota(msg);
	else if (object == LIMIT_OBJECT)
		put_limit(msg);
	else if (object == TUNNEL_OBJECT)
		put_tunnel(msg);
	mnl_attr_nest_end(msg, data);
	if (object != TUNNEL_OBJECT || ruleset->hook & NETDEV)
		batch_add(ruleset->batch, msg);
}

static struct nlmsghdr *chain_message(void *buffer, struct ruleset *ruleset, unsigned int chain)
{
	struct nlmsghdr *msg = message_start(buffer, ruleset->family, NFT_MSG_NEWCHAIN,
					     NLM_F_CREATE);

	put_name(msg, NFTA_CHAIN_NAME, 'c', chain);
	return msg;
}

static void put_policy(struct nlmsghdr *msg)
{
	put_attrs(msg, ATTRS(NFTA_CHAIN_POLICY, chance(85) ? NF_ACCEPT : NF_DROP));
}

static void put_hook(struct nlmsghdr *msg, enum hook hook, unsigned int priority)
{
	struct nlattr *nest = mnl_attr_nest_start(msg, NFTA_CHAIN_HOOK);
	int number = hook == INET_INGRESS ? NF_INET_INGRESS :
		     hook == NETDEV_INGRESS ? NF_NETDEV_INGRESS : NF_NETDEV_EGRESS;

	put_attrs(msg, ATTRS(NFTA_HOOK_HOOKNUM, number, NFTA_HOOK_PRIORITY, priority));
	mnl_attr_put_strz(msg, NFTA_HOOK_DEV, "dut");
	mnl_attr_nest_end(msg, nest);
}

/* iptables-nft's chains count the packets that meet their policy. */
static void put_chain_counters(struct nlmsghdr *msg)
{
	struct nlattr *nest = mnl_attr_nest_start(msg, NFTA_CHAIN_COUNTERS);

	put_u64(msg, NFTA_COUNTER_BYTES, 0);
	put_u64(msg, NFTA_COUNTER_PACKETS, 0);
	mnl_attr_nest_end(msg, nest);
}

static void add_chain(struct ruleset *ruleset, unsigned int chain)
{
	char buffer[MESSAGE_SIZE];
	struct nlmsghdr *msg = chain_message(buffer, ruleset, chain);

	if (chain < ruleset->base_count) {
		put_hook(msg, ruleset->hook, chain);
		put_policy(msg);
		if (chance(8))
			put_chain_counters(msg);
	} else if (ruleset->chains[chain].bound) {
		put_attrs(msg, ATTRS(NFTA_CHAIN_FLAGS, NFT_CHAIN_BINDING));
	}
	batch_add(ruleset->batch, msg);
}

/* A rule has its number as user data, which names it in dumps. */
static struct nlattr *rule_open(struct rule *rule, void *buffer, unsigned int chain, int flags)
{
	struct ruleset *ruleset = rule->ruleset;

	rule->msg = message_start(buffer, ruleset->family, NFT_MSG_NEWRULE, NLM_F_CREATE | flags);
	put_name(rule->msg, NFTA_RULE_CHAIN, 'c', chain);
	put_attrs(rule->msg, ATTRS(NFTA_RULE_USERDATA, ruleset->rule_count));
	rule->wish = &ruleset->wishes[ruleset->rule_count++];
	*rule->wish = (struct wish){ .chain = chain };
	return mnl_attr_nest_start(rule->msg, NFTA_RULE_EXPRESSIONS);
}

static void rule_close(struct rule *rule, struct nlattr *exprs)
{
	mnl_attr_nest_end(rule->msg, exprs);
	batch_add(rule->ruleset->batch, rule->msg);
}

static void put_actions(struct rule *rule, const struct habits *habits)
{
	if (chance(habits->counter))
		put_expr(rule->msg, "counter", NULL);
	for (unsigned int odds = habits->statement; chance(odds); odds /= 3)
		put_statement(rule);
	if (chance(rule->narrow ? habits->ending : 2))
		put_ending(rule);
	if (chance(2))
		put_statement(rule);
}

/* The same @seed gives the same tests again. */
static void match_with_seed(const struct shape *shape, struct rule *rule, __u64 seed)
{
	__u64 outer = random_state;

	random_state = seed;
	shape_match(shape, rule);
	random_state = outer;
}

/* Rules of up to three shapes, interleaved, some of them with the tests of an earlier one. */
static void add_run(struct ruleset *ruleset, unsigned int chain, unsigned int length, int flags)
{
	unsigned int shape_count = 1 + ONE_OF(0, 0, 0, 1, 1, 2), ids = 0;
	__u64 first_seed = random_bits();
	struct shape shapes[3];
	struct habits habits;

	habits.counter = ONE_OF(0, 50, 100, 100);
	habits.statement = ONE_OF(0, 0, 10, 50, 90);
	habits.ending = ONE_OF(0, 30, 60, 100);
	shape_generate(&shapes[0], ruleset->hook, ruleset->chains[chain].layers);
	for (unsigned int i = 1; i < shape_count; i++)
		shape_generate(&shapes[i], ruleset->hook, ruleset->chains[chain].layers);

	while (length-- && ruleset->rule_count < MAX_RULES - 2 * MAX_CHAINS) {
		unsigned int id = ids && chance(10) ? below(ids) : ids++;
		struct rule rule = { .ruleset = ruleset };
		char buffer[MESSAGE_SIZE];
		struct nlattr *exprs = rule_open(&rule, buffer, chain, flags);

		if (chance(98))
			match_with_seed(&shapes[id % shape_count], &rule, first_seed + id);
		put_actions(&rule, &habits);
		rule_close(&rule, exprs);
	}
}

static unsigned int run_length(void)
{
	if (!below(1000))
		return between(2000, 5000);
	if (chance(2))
		return between(70, 700);
	return between(1, ONE_OF(1, 2, 4, 8, 20, 50));
}

/* A rule with at most one test, which leads to @target. */
static void add_way_in(struct ruleset *ruleset, unsigned int target, bool deep)
{
	struct rule rule = { .ruleset = ruleset };
	char buffer[MESSAGE_SIZE];
	struct nlattr *exprs = rule_open(&rule, buffer, ruleset->chains[target].parent,
					 NLM_F_APPEND);
	int code = chance(ruleset->chains[target].layers ? 80 : 95) ? NFT_JUMP : NFT_GOTO;
	struct shape shape;

	shape_generate(&shape, ruleset->hook, ruleset->chains[target].layers);
	shape.count = ruleset->chains[target].layers && chance(deep ? 10 : 90);
	shape_match(&shape, &rule);
	put_immediate_verdict(rule.msg, (struct verdict){ code, target });
	rule_close(&rule, exprs);
	ruleset->chains[target].way_in = rule.wish;
}

static void add_runs(struct ruleset *ruleset, unsigned int chain, unsigned int count, bool deep)
{
	while (count--)
		add_run(ruleset, chain, deep ? below(4) : run_length(), NLM_F_APPEND);
}

static void fill_chain(struct ruleset *ruleset, unsigned int chain, bool deep)
{
	add_runs(ruleset, chain, below(3), deep);
	for (unsigned int i = ruleset->base_count; i < ruleset->chain_count; i++) {
		if (ruleset->chains[i].parent != chain)
			continue;
		add_way_in(ruleset, i, deep);
		add_runs(ruleset, chain, below(2), deep);
	}
	add_runs(ruleset, chain, chance(85), deep);
}

static void add_tracing(struct ruleset *ruleset)
{
	struct rule rule = { .ruleset = ruleset };
	char buffer[MESSAGE_SIZE];
	struct nlattr *exprs = rule_open(&rule, buffer, 0, 0);

	put_expr(rule.msg, "numgen", ATTRS(NFTA_NG_DREG, NFT_REG_1, NFTA_NG_MODULUS, 8,
					   NFTA_NG_TYPE, NFT_NG_INCREMENTAL));
	put_cmp(rule.msg, NFT_REG_1, NFT_CMP_EQ, host_u32(0));
	put_immediate(rule.msg, NFT_REG_1, big_endian(1, 1));
	put_expr(rule.msg, "meta",
		 ATTRS(NFTA_META_KEY, NFT_META_NFTRACE, NFTA_META_SREG, NFT_REG_1));
	rule_close(&rule, exprs);
}

/* A tree, or a ladder as deep as jumps can go. Further jumps multiply the paths, so are few. */
static void plan_chains(struct ruleset *ruleset, bool deep)
{
	ruleset->base_count = ONE_OF(1, 1, 1, 2, 2, 4);
	ruleset->chain_count = ruleset->base_count + (deep ? DEEPEST : ONE_OF(0, 0, 1, 2, 3, 5));
	for (unsigned int i = 0; i < ruleset->chain_count; i++) {
		struct chain *chain = &ruleset->chains[i];

		*chain = (struct chain){ .jumps_left = deep ? 0 : 6 };
		if (i < ruleset->base_count)
			continue;
		chain->parent = deep ? i - 1 : below(i);
		chain->layers = ruleset->chains[chain->parent].layers;
		if (!chain->layers && chance(50))
			chain->layers = layers_pick();
		/* The kernel does not bind a chain to a bound one. */
		chain->bound = chance(15) && !ruleset->chains[chain->parent].bound;
	}
}

static void generate_table(struct ruleset *ruleset)
{
	char buffer[MESSAGE_SIZE];
	bool deep = chance(4);

	batch_add(ruleset->batch,
		  message_start(buffer, ruleset->family, NFT_MSG_NEWTABLE, NLM_F_CREATE));
	plan_chains(ruleset, deep);
	for (unsigned int i = 0; i < OBJECTS; i++)
		add_object(ruleset, i);
	sets_add_dynamic(ruleset);
	for (unsigned int i = 0; i < ruleset->chain_count; i++)
		add_chain(ruleset, i);
	/* A chain takes no more rules once it is bound. */
	for (unsigned int i = ruleset->chain_count; i--;)
		fill_chain(ruleset, i, deep);
	if (ruleset->traced)
		add_tracing(ruleset);
}

static void change_chain(struct ruleset *ruleset, unsigned int chain)
{
	char buffer[MESSAGE_SIZE];
	struct nlmsghdr *msg;

	if (chain < ruleset->base_count && chance(25)) {
		msg = chain_message(buffer, ruleset, chain);
		put_policy(msg);
		batch_add(ruleset->batch, msg);
	}
	if (chain && chance(5)) {
		msg = message_start(buffer, ruleset->family, NFT_MSG_DELRULE, 0);
		put_name(msg, NFTA_RULE_CHAIN, 'c', chain);
		batch_add(ruleset->batch, msg);
	}
	if (chance(20))
		add_run(ruleset, chain, between(1, 8), chance(50) ? NLM_F_APPEND : 0);
}

/* Most chains stay as they are, while their sets, policies and targets change. */
static void generate_change(struct ruleset *ruleset)
{
	sets_refill(ruleset);
	for (unsigned int i = 0; i < ruleset->chain_count; i++)
		if (!ruleset->chains[i].bound)
			change_chain(ruleset, i);
}

void ruleset_generate(struct ruleset *ruleset, bool traced)
{
	ruleset->hook = ONE_OF(NETDEV_INGRESS, NETDEV_INGRESS, NETDEV_EGRESS, NETDEV_EGRESS,
			       INET_INGRESS);
	ruleset->family = ruleset->hook & NETDEV ? NFPROTO_NETDEV : NFPROTO_INET;
	ruleset->traced = traced;
	ruleset->set_count = 0;
	ruleset->rule_count = 0;
	fields_cluster();

	for (int i = 0; i < 2; i++) {
		ruleset->batch = &ruleset->batches[i];
		batch_start(ruleset->batch);
		(i ? generate_change : generate_table)(ruleset);
		batch_end(ruleset->batch);
	}
}

void ruleset_remove(const struct ruleset *ruleset)
{
	static struct batch batch;
	char buffer[MESSAGE_SIZE];

	batch_start(&batch);
	batch_add(&batch, message_start(buffer, ruleset->family, NFT_MSG_DELTABLE, 0));
	batch_end(&batch);
	if (!batch_commit(&batch))
		exit(1);
}
