// SPDX-License-Identifier: GPL-2.0
/* Put random entries on the device, give them random terms, and note what was asked for. */
#include <bpf/bpf.h>

#include "runmodel.h"

#define MAX_OPS		(2 * MAX_ENTRIES)

static const char *const owners[] = { "a", "b", "sample" };
static const unsigned int most[POINTS][KINDS] = {
	[EARLY]		= { [BPF] = 3 },
	[INBOUND]	= { 3, 4, 2, 5, 1 },
	[OUTBOUND]	= { 3, 4, 2, 5, 1 },
	[XMIT]		= { [BPF] = 3 },
};

static int programs[MAX_ENTRIES];
static struct hc_op ops[MAX_OPS];
static unsigned int op_count;

/* A device whose judge notes each packet that is sent to it. */
static void sink_add(unsigned int judge)
{
	const struct hc_op op = {
		.ifindex = FIRST_SINK + judge, .point = XMIT, .owner = "sink",
		.prog_fd = judge_load(judge, "sink"),
	};

	MUST(link_add(op.ifindex, format("sink%u", judge), 0, NULL));
	MUST(transact(&op, 1, false));
}

static void entry_add(struct scene *scene, enum hookchain_point_id point, enum hookchain_kind kind)
{
	unsigned int number = scene->count++;

	scene->entries[number] = (struct entry){ point, kind, PROGRAM, number };
	bench->judges[number].redirect_to = point == OUTBOUND ? FIRST_SINK + ELSEWHERE : DUT;
	if (kind == NFT)
		sink_add(number);
	else if (kind != MODULE)
		programs[number] = judge_load(number, format("j%u", number));

	/* A chain's twin comes right after it. */
	if (kind == NFT && point == INBOUND)
		scene->entries[scene->count++] = (struct entry){ EARLY, NFT, TWIN, number };
}

void scene_open(struct scene *scene)
{
	MUST(link_add(OUTSIDE, "outside", DUT, "dut"));
	MUST(link_add(FENCE, "fence", FENCE_PEER, "fence_peer"));
	MUST(qdisc_replace(DUT, "clsact", 0));
	sink_add(ELSEWHERE);
	for (int i = 0; i < POINTS * KINDS; i++)
		for (unsigned int n = 0; n < most[i / KINDS][i % KINDS]; n++)
			entry_add(scene, i / KINDS, i % KINDS);
}

/* Give @entry a form and a name, and for now have it do nothing. */
static struct judge *entry_start(struct entry *entry, enum form form, const char *name)
{
	struct judge *judge = &bench->judges[entry->judge];

	entry->form = form;
	snprintf(entry->name, sizeof(entry->name), "%s", name);
	for (int port = 0; port < PORTS; port++) {
		judge->results[port] = TC_ACT_UNSPEC;
		judge->marks[port] = 0;
	}
	return judge;
}

static void register_tcx(struct entry *entry)
{
	entry_start(entry, PROGRAM, format("j%u", entry->judge));
	MUST(bpf_prog_attach(programs[entry->judge], DUT, tcx_type(entry->point), 0));
}

static struct filter filter_of(const struct entry *entry)
{
	return (struct filter){ DUT, entry->point, 0, entry->judge };
}

static void register_tc(struct entry *entry)
{
	int action = ONE_OF(TC_ACT_OK, TC_ACT_SHOT, TC_ACT_PIPE, TC_ACT_STOLEN, TC_ACT_RECLASSIFY);
	struct filter filter = filter_of(entry);
	int port = below(PORTS);
	struct judge *judge;

	if (chance(55)) {
		entry_start(entry, PROGRAM, format("%u/bpf/j%u", filter.pref, entry->judge));
		MUST(filter_set_bpf(&filter, programs[entry->judge]));
	} else if (chance(75)) {
		judge = entry_start(entry, FLOWER, format("%u/flower", filter.pref));
		judge->results[port] = action;
		MUST(filter_set_flower(&filter, port, action));
	} else {
		judge = entry_start(entry, MATCHALL, format("%u/matchall", filter.pref));
		action = chance(50) ? TC_ACT_UNSPEC : action;
		for (port = 0; port < PORTS; port++)
			judge->results[port] = action;
		MUST(filter_set_matchall(&filter, action));
	}
}

static void add_rule(const struct nft_hook *chain, struct judge *judge, int port)
{
	struct nlmsghdr *rule = nft_open_rule(chain, port);

	judge->results[port] = ONE_OF(TC_ACT_UNSPEC, TC_ACT_UNSPEC, TC_ACT_SHOT, TC_ACT_REDIRECT);
	judge->marks[port] = ONE_OF(0, MARK_MASK, MARK_MASK, 1);

	if (judge->marks[port])
		nft_put_mark(rule, judge->marks[port]);
	if (judge->results[port] == TC_ACT_REDIRECT)
		nft_put_device(rule, "fwd", judge->redirect_to);
	nft_close_rule(rule, judge->results[port] == TC_ACT_SHOT ? NF_DROP : NF_ACCEPT);
}

/* A chain leaves its trail by sending a copy to its sink. */
static void register_nft(struct entry *entry)
{
	const struct nft_hook chain = {
		NFPROTO_NETDEV, "t", format("j%u", entry->judge), entry->point, below(2), DUT,
	};
	struct judge *judge = entry_start(entry, CHAIN, format("netdev/t/%s", chain.name));
	struct nlmsghdr *rule;

	nft_begin();
	nft_add_table(&chain);
	nft_add_chain(&chain);
	rule = nft_open_rule(&chain, -1);
	nft_put_device(rule, "dup", FIRST_SINK + entry->judge);
	nft_close_rule(rule, NFT_CONTINUE);
	for (int port = 0; port < PORTS; port++)
		if (chance(20))
			add_rule(&chain, judge, port);
	MUST(nft_commit());
}

/* The sample can be at one point at a time. */
static void register_module(struct entry *entry)
{
	struct judge *judge = entry_start(entry, SAMPLE, "ports");
	int port = below(PORTS - 2), err;

	judge->results[port] = TC_ACT_OK;
	judge->results[port + 1] = TC_ACT_SHOT;
	judge->results[port + 2] = TC_ACT_STOLEN;
	err = module_load("samples/module/hookchain_sample",
			  format("dev=dut egress=%d ok=%d drop=%d take=%d",
				 entry->point == OUTBOUND, port, port + 1, port + 2));
	entry->present = err != -EEXIST;
	MUST(entry->present ? err : 0);
}

/* The entries that are not hookchain's own stay until scene_clear(). */
void scene_register(struct scene *scene)
{
	unsigned int density = between(20, 80);

	for_each_entry(entry, scene) {
		entry->present = entry->kind != BPF && entry->form != TWIN &&
				 chance(entry->kind == MODULE ? density / 2 : density);
		if (!entry->present)
			continue;

		if (entry->kind == TCX)
			register_tcx(entry);
		else if (entry->kind == TC)
			register_tc(entry);
		else if (entry->kind == NFT)
			register_nft(entry);
		else
			register_module(entry);
	}
}

void scene_clear(struct scene *scene)
{
	const struct nft_hook table = { NFPROTO_NETDEV, "t" };

	for_each_entry(entry, scene)
		if (entry->present && entry->kind == TCX)
			MUST(bpf_prog_detach2(programs[entry->judge], DUT, tcx_type(entry->point)));
	MUST(qdisc_delete(DUT));
	MUST(qdisc_replace(DUT, "clsact", 0));
	nft_begin();
	nft_add_table(&table);
	nft_request(&table, NFT_MSG_DELTABLE, 0);
	MUST(nft_commit());
	module_unload("hookchain_sample");
}

static void results_pick(struct judge *judge)
{
	unsigned int busy = ONE_OF(0, 10, 25, 50);

	for (int port = 0; port < PORTS; port++) {
		judge->results[port] = !chance(busy) ? TC_ACT_UNSPEC :
			(int)ONE_OF(TC_ACT_OK, TC_ACT_OK, TC_ACT_OK, TC_ACT_OK, TC_ACT_SHOT,
				    TC_ACT_PIPE, TC_ACT_STOLEN, TC_ACT_REDIRECT, TC_ACT_REDIRECT);
		judge->marks[port] = chance(busy) ? ONE_OF(MARK_MASK, MARK_MASK | 1, 1) : 0;
	}
}

/* Some entry that @point may have, or all of its kind. */
static struct hc_selector selector_pick(const struct scene *scene, enum hookchain_point_id point)
{
	const struct entry *entry;

	do
		entry = &scene->entries[below(scene->count)];
	while (entry->point != point);
	return (struct hc_selector){
		entry->kind, *entry->name && entry->present && chance(70) ? entry->name : NULL,
	};
}

static void bypass_pick(struct hc_op *op, enum hookchain_kind kind)
{
	op->bypass.kinds = between(1, BIT(KINDS) - 1) | (op->point == XMIT ? BIT(BPF) : 0);
	op->bypass.scope = op->point == XMIT ? HOOKCHAIN_SCOPE_HERE : between(1, 3);
	if (!op->ether && (kind == NFT || op->flags & HOOKCHAIN_FLAG_OBSERVER || chance(40)))
		op->bypass = (struct hc_bypass){
			op->bypass.kinds, op->bypass.scope, MARK_MASK, MARK_MASK,
		};
	else if (op->ether && (op->verdict != HOOKCHAIN_VERDICT_OK ||
			       op->flags & HOOKCHAIN_FLAG_OBSERVER))
		op->bypass = (struct hc_bypass){};
}

/* Each option has a chance of @percent, or less. */
static void terms_pick(const struct scene *scene, struct hc_op *op, enum hookchain_kind kind,
		       unsigned int percent)
{
	if (chance(percent))
		op->flags |= HOOKCHAIN_FLAG_MANDATORY;
	else if (op->ether)
		op->flags |= HOOKCHAIN_FLAG_OPTIONAL;
	if (kind != NFT && chance(percent / 2))
		op->flags |= HOOKCHAIN_FLAG_OBSERVER;
	if (chance(percent / 3))
		op->flags |= HOOKCHAIN_FLAG_DISABLED;
	if (kind != NFT && chance(percent)) {
		op->given = HC_OP_ON_OK_SKIP;
		op->on_ok_skip = below(BIT(KINDS));
		op->on_ok_skip &= op->point == XMIT ? BIT(BPF) : ~0U;
	}
	if (chance(percent))
		bypass_pick(op, kind);
	if (chance(2 * percent))
		op->where = between(HOOKCHAIN_WHERE_FIRST, HOOKCHAIN_WHERE_AFTER);
	if (op->where >= HOOKCHAIN_WHERE_BEFORE)
		op->anchor = selector_pick(scene, op->point);
}

/* The newest wins, option by option. */
static void terms_merge(struct hc_terms *terms, const struct hc_op *op)
{
	terms->flags |= op->flags;
	if (op->given & HC_OP_ON_OK_SKIP) {
		terms->has_on_ok_skip = true;
		terms->on_ok_skip = op->on_ok_skip;
	}
	if (op->bypass.kinds)
		terms->bypass = op->bypass;
}

static struct hc_op *op_add(enum hookchain_action action, enum hookchain_point_id point)
{
	ops[op_count] = (struct hc_op){ action, point, .ifindex = DUT, .owner = PICK(owners) };
	return &ops[op_count++];
}

static void use_pcap_filter(struct entry *entry, struct hc_op *op)
{
	static struct sock_filter codes[MAX_ENTRIES][4];
	static struct sock_fprog filters[MAX_ENTRIES];
	struct judge *judge = entry_start(entry, PCAP_FILTER, format("j%u", entry->judge));
	int port = below(PORTS);
	const struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_H | BPF_ABS, offsetof(struct frame, udp.dest)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, port, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, 1),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};

	memcpy(codes[entry->judge], code, sizeof(code));
	filters[entry->judge] = (struct sock_fprog){ ARRAY_SIZE(code), codes[entry->judge] };
	op->ether = &filters[entry->judge];
	op->verdict = ONE_OF(HOOKCHAIN_VERDICT_OK, HOOKCHAIN_VERDICT_DROP);
	judge->results[port] = op->verdict == HOOKCHAIN_VERDICT_OK ? TC_ACT_OK : TC_ACT_SHOT;
}

static void attach(const struct scene *scene, struct entry *entry, unsigned int percent)
{
	struct hc_op *op = op_add(HOOKCHAIN_ACTION_ATTACH, entry->point);

	if (chance(15)) {
		use_pcap_filter(entry, op);
	} else {
		entry_start(entry, PROGRAM, format("j%u", entry->judge));
		op->prog_fd = programs[entry->judge];
	}
	op->name = entry->name;
	terms_pick(scene, op, BPF, percent);
	entry->terms.owner = op->owner;
	terms_merge(&entry->terms, op);
}

static void place(struct scene *scene, enum hookchain_point_id point, struct hc_selector selector,
		  unsigned int percent)
{
	struct hc_op *op = op_add(HOOKCHAIN_ACTION_PLACE, point);

	op->selector = selector;
	terms_pick(scene, op, selector.kind, percent);
	for_each_entry(entry, scene)
		if (entry->point == point && entry->kind == selector.kind &&
		    (!selector.glob || selector.glob == entry->name))
			terms_merge(&entry->terms, op);
}

/* After the placements for the chain, which comes just before @twin. */
static void promote(struct entry *twin)
{
	struct entry *chain = twin - 1;

	twin->present = chain->present && chance(30);
	if (!twin->present)
		return;
	memcpy(twin->name, chain->name, sizeof(twin->name));
	twin->terms.flags = chain->terms.flags;
	chain->terms.flags |= HOOKCHAIN_FLAG_PROMOTED;
}

/* A disabled placement at early leaves the chain at ingress. */
static void demote_if_disabled(struct entry *twin, const struct hc_op *placement)
{
	if (placement->flags & HOOKCHAIN_FLAG_DISABLED) {
		twin->present = false;
		twin[-1].terms.flags &= ~HOOKCHAIN_FLAG_PROMOTED;
	}
}

static void ops_pick(struct scene *scene)
{
	unsigned int density = between(20, 80), percent = ONE_OF(5, 15, 30);

	op_count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(owners); i++)
		ops[op_count++] = (struct hc_op){ HOOKCHAIN_ACTION_FLUSH, .owner = owners[i] };

	for_each_entry(entry, scene) {
		entry->terms = (struct hc_terms){ .owner = "sample" };
		if (entry->kind == BPF)
			entry->present = chance(density);
		if (entry->kind == BPF && entry->present)
			attach(scene, entry, percent);
	}
	for (int point = 0; point < POINTS; point++) {
		struct hc_selector all = { point == EARLY || point == XMIT ? BPF : below(KINDS) };

		if (chance(30))
			place(scene, point, all, percent);
	}
	for_each_entry(entry, scene) {
		if (entry->form == TWIN)
			promote(entry);
		if (entry->present && (entry->kind != BPF || chance(30)))
			place(scene, entry->point, (struct hc_selector){ entry->kind, entry->name },
			      percent);
		if (entry->present && entry->form == TWIN)
			demote_if_disabled(entry, &ops[op_count - 1]);
		if (entry->present && entry->form == PROGRAM)
			results_pick(&bench->judges[entry->judge]);
	}
}

/* Replace all attachments and placements, and what the programs say. */
void scene_place(struct scene *scene)
{
	int err;

	do {
		ops_pick(scene);
		err = transact(ops, op_count, false);
	} while (err == -ELOOP);
	if (err)
		errx(1, "operation %d: %s", hc_error_op(hookchain), hc_error(hookchain));
}
