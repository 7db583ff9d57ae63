// SPDX-License-Identifier: GPL-2.0
/* The changes that race each other. Any may be refused, since others get in its way. */
#include <assert.h>
#include <fcntl.h>
#include <bpf/bpf.h>

#include "churn.h"

#define HOST		(AT_HOME | VISITOR)
#define ANYONE		(HOST | CONTAINER)
#define TENANT_CHANGES	25
#define TRIES		4

static enum role role;
static bool is_tenant;

static void change_one(void);

static int program_pick(void)
{
	return churn_programs[below(CHURN_JUDGES)];
}

static enum hookchain_point_id side_pick(void)
{
	return ONE_OF(INBOUND, OUTBOUND);
}

static int tcx_attach(void)
{
	LIBBPF_OPTS(bpf_prog_attach_opts, options, .flags = 0);
	int ifindex = device_pick(), type = tcx_type(side_pick()), prog_fd = program_pick();

	if (!bpf_prog_attach_opts(prog_fd, ifindex, type, &options))
		return 0;
	if (chance(70))
		return bpf_prog_detach2(prog_fd, ifindex, type);
	options.flags = BPF_F_REPLACE;
	options.replace_prog_fd = prog_fd;
	return bpf_prog_attach_opts(program_pick(), ifindex, type, &options);
}

/* A link outlives its device's moves, and its device. */
static int tcx_link(void)
{
	static int links[4];
	int *link = &PICK(links), ifindex = device_pick(), type = tcx_type(side_pick());

	if (*link > 0 && chance(30))
		return bpf_link_update(*link, program_pick(), NULL);
	if (*link > 0)
		close(*link);
	*link = bpf_link_create(program_pick(), ifindex, type, NULL);
	return *link < 0 ? *link : 0;
}

static bool is_receiver(int ifindex)
{
	return ifindex == RECEIVER(0) || ifindex == RECEIVER(1);
}

static struct filter filter_pick(void)
{
	struct filter filter = {
		.ifindex = device_pick(), .point = side_pick(), .pref = between(10, 12),
	};

	if (is_receiver(filter.ifindex) && filter.point == INBOUND)
		filter.block = SHARED_BLOCK;
	return filter;
}

static int tc_add(void)
{
	int action = ONE_OF(TC_ACT_UNSPEC, TC_ACT_UNSPEC, TC_ACT_OK, TC_ACT_PIPE);
	struct filter filter = filter_pick();

	switch (filter.pref % 3) {
	case 0:
		return filter_set_matchall(&filter, action);
	case 1:
		return filter_set_bpf(&filter, program_pick());
	default:
		return filter_set_flower(&filter, below(USED_PORTS), action);
	}
}

static int tc_delete(void)
{
	struct filter filter = filter_pick();

	return filter_delete(&filter);
}

/* A new qdisc stops its device's queues for a moment, so the lanes' senders keep theirs. */
static int tc_qdisc(void)
{
	const char *kind = chance(70) ? "clsact" : "ingress";
	int ifindex = rough_pick(true);

	if (role == AT_HOME && chance(40))
		return qdisc_replace(RECEIVER(below(LANES)), kind, SHARED_BLOCK);
	if (chance(20))
		return qdisc_delete(ifindex);
	return qdisc_replace(ifindex, kind, chance(30) ? SHARED_BLOCK : 0);
}

/* A name stands for one point and priority. */
static struct nft_hook hook_pick(char letter)
{
	struct nft_hook hook = {
		.family = chance(70) && letter != 'f' ? NFPROTO_NETDEV : NFPROTO_INET,
		.table = format("churn%u", below(2)),
		.priority = (int)below(3) - 1,
		.ifindex = device_pick(),
	};

	hook.point = hook.family == NFPROTO_INET ? INBOUND : side_pick();
	hook.name = format("%c%u_%d", letter, hook.point, hook.priority + 1);
	return hook;
}

static int nft_chain(void)
{
	struct nft_hook chain = hook_pick('c');
	struct nlmsghdr *rule;

	nft_begin();
	nft_add_table(&chain);
	if (chance(25))
		nft_request(&chain, NFT_MSG_DELCHAIN, 0);
	nft_add_chain(&chain);
	nft_request(&chain, NFT_MSG_DELRULE, 0);
	rule = nft_open_rule(&chain, below(USED_PORTS));
	nft_put_mark(rule, 0x100);
	nft_close_rule(rule, NF_ACCEPT);
	return nft_commit();
}

static int nft_flowtable(void)
{
	struct nft_hook flowtable = hook_pick('f');

	nft_begin();
	nft_add_table(&flowtable);
	if (chance(30))
		nft_request(&flowtable, NFT_MSG_DELFLOWTABLE, 0);
	else
		nft_add_flowtable(&flowtable);
	return nft_commit();
}

static int nft_delete(void)
{
	struct nft_hook chain = hook_pick('c');

	nft_begin();
	nft_request(&chain, chance(20) ? NFT_MSG_DELTABLE : NFT_MSG_DELCHAIN, 0);
	return nft_commit();
}

static int note_handle(const struct nlmsghdr *msg, void *handle)
{
	*(__u64 *)handle = attr_number(message_attr(msg, NFTA_CHAIN_HANDLE));
	return MNL_CB_OK;
}

static int nft_rename(void)
{
	struct nft_hook chain = hook_pick(chance(70) ? 'c' : 'd');
	__u64 handle = 0;

	nft_request(&chain, NFT_MSG_GETCHAIN, 0);
	request_send(netfilter_sock, note_handle, &handle);
	chain.name = format("%c%s", *chain.name == 'c' ? 'd' : 'c', chain.name + 1);
	nft_begin();
	put_u64(nft_request(&chain, NFT_MSG_NEWCHAIN, 0), NFTA_CHAIN_HANDLE, handle);
	return nft_commit();
}

static int nft_dormant(void)
{
	struct nft_hook chain = hook_pick('c');
	__u32 flags = chance(30) ? NFT_TABLE_F_DORMANT : 0;

	nft_begin();
	put_attrs(nft_request(&chain, NFT_MSG_NEWTABLE, 0), ATTRS(NFTA_TABLE_FLAGS, flags));
	return chance(80) ? nft_commit() : nft_abort();
}

/* A batch that would delete the guards and drop every packet, but is not committed. */
static int nft_fail(void)
{
	struct nft_hook chain = hook_pick('x'), guard = { chain.family, "guard" };

	nft_begin();
	if (role == AT_HOME && chance(50))
		nft_request(&guard, NFT_MSG_DELTABLE, 0);
	nft_add_table(&chain);
	put_attrs(nft_add_chain(&chain), ATTRS(NFTA_CHAIN_POLICY, NF_DROP));
	nft_close_rule(nft_open_rule(&chain, -1), NF_DROP);
	if (chance(50))
		return nft_abort();

	chain.name = "absent";
	nft_request(&chain, NFT_MSG_DELCHAIN, 0);
	if (!nft_commit())
		errx(1, "a batch deleted what was never there");
	return 0;
}

static int module_placed(void)
{
	const char *first = link_name(device_pick()), *second = link_name(device_pick());
	unsigned int point = below(POINTS), verdict = below(HOOKCHAIN_VERDICT_DROP);

	if (!module_unload("placed_hook"))
		return 0;
	return module_load("selftests/features/placed_hook",
			   format("devs=%s,%s point=%u verdict=%u before_bpf=guard set=31 scope=3",
				  first, second, point, verdict));
}

static int module_netfilter(void)
{
	if (!module_unload("plain_hook"))
		return 0;
	return module_load("selftests/features/plain_hook", "");
}

static const char *rough_name(void)
{
	return format("r%c%u", chance(50) ? 'a' : 'b', below(1000));
}

static int device_add(void)
{
	int ifindex = rough_pick(false), peer = rough_pick(false);
	const char *name = rough_name();

	return link_add(ifindex, name, peer, rough_name()) ?: qdisc_replace(ifindex, "clsact", 0);
}

static int device_rename(void)
{
	int ifindex = device_pick();

	if (ifindex == RECEIVER(0))
		ifindex = RECEIVER(1);
	if (ifindex >= FIRST_ROUGH)
		return link_rename(ifindex, rough_name());
	return link_rename(ifindex, format("s%d%c", ifindex, chance(50) ? 'a' : 'b'));
}

/* Keeping its index where it can, it takes a tcx program along. */
static int move_to(int netns)
{
	int ifindex = rough_pick(true), type = tcx_type(side_pick());
	int new_ifindex = chance(50) ? ifindex : rough_pick(false);

	bpf_prog_attach(program_pick(), ifindex, type, 0);
	return link_move(ifindex, netns, new_ifindex, rough_name());
}

static int device_move(void)
{
	return move_to(role == AT_HOME || (is_tenant && chance(50)) ? away : home);
}

static int device_delete(void)
{
	return link_delete(rough_pick(true));
}

/* A namespace is given devices, is changed for a while, and dies with all that it has. */
static int tenant(void)
{
	bool in_container = chance(60);
	int netns;
	pid_t pid;

	if (is_tenant)
		return -EPERM;

	netns = netns_create(in_container);
	move_to(netns);
	pid = spawn();
	if (!pid) {
		is_tenant = true;
		role = in_container && chance(70) ? CONTAINER : VISITOR;
		netns_enter(netns, role == CONTAINER);
		device_add();
		for (int i = 0; i < TENANT_CHANGES; i++)
			change_one();
		exit(0);
	}
	close(netns);
	reap(pid);
	return 0;
}

static struct hc_sock *watcher_open(void)
{
	struct hc_sock *sock;

	MUST(hc_open(&sock));
	fcntl(hc_fd(sock), F_SETFL, O_NONBLOCK);
	return sock;
}

/* The trace lasts for a few other changes, and is stopped or just closed. */
static int trace(void)
{
	struct hc_trace what = { .point = (int)below(POINTS + 1) - 1, .snap_len = below(64) };
	struct hc_sock *sock = watcher_open();
	const struct hc_record *record;
	int err;

	what.dev = chance(80) ? link_name(device_pick()) : NULL;
	err = hc_trace_start(sock, &what, sizeof(what));
	for (int i = below(3); i >= 0; i--)
		change_one();
	if (!err && chance(50))
		hc_trace_stop(sock);
	for (int i = 0; !err && i < 32 && !hc_next_record(sock, &record); i++)
		shared->records += !record->lost;
	hc_close(sock);
	return err;
}

static int monitor(void)
{
	struct hc_sock *sock = watcher_open();
	const struct hc_event *event;
	int err = hc_listen(sock);

	change_one();
	for (int i = 0; !err && i < 32 && !hc_next_event(sock, &event); i++)
		shared->events++;
	hc_close(sock);
	return err;
}

static int show(void)
{
	const char *dev = chance(80) ? link_name(device_pick()) : NULL;
	struct hc_list *list;
	int err = hc_get_pipelines(hookchain, dev, HC_ANY_POINT, HC_WITH_STATS | HC_WITH_DETAILS,
				   &list);

	hc_list_free(list);
	return err;
}

/* Left alone, pipelines that change so often would seldom get their code. */
static int generate_code(void)
{
	return jit_set(chance(95));
}

/* Nobody else changes a tenant's namespace, so it need not stop the others. */
static int stop_and_audit(void)
{
	if (is_tenant)
		return audit();

	pthread_rwlock_unlock(&shared->lock);
	pthread_rwlock_wrlock(&shared->lock);
	/* A process that exits closes its links without the lock. */
	if (!shared->stop_changes)
		audit();
	pthread_rwlock_unlock(&shared->lock);
	pthread_rwlock_rdlock(&shared->lock);
	return 0;
}

static const struct change {
	const char *name;
	int (*make)(void);
	unsigned int weight;
	unsigned int roles;
} changes[] = {
	{ "tcx program",	tcx_attach,		60, ANYONE },
	{ "tcx link",		tcx_link,		40, ANYONE },
	{ "tc add",		tc_add,			70, ANYONE },
	{ "tc delete",		tc_delete,		50, ANYONE },
	{ "qdisc",		tc_qdisc,		30, ANYONE },
	{ "nft chain",		nft_chain,		50, ANYONE },
	{ "nft flowtable",	nft_flowtable,		15, ANYONE },
	{ "nft delete",		nft_delete,		25, ANYONE },
	{ "nft rename",		nft_rename,		15, ANYONE },
	{ "nft dormant",	nft_dormant,		15, ANYONE },
	{ "nft abort",		nft_fail,		30, ANYONE },
	{ "attach",		line_attach,		60, ANYONE },
	{ "place",		line_place,		60, ANYONE },
	{ "detach, unplace",	line_remove,		70, ANYONE },
	{ "promote",		line_promote,		40, ANYONE },
	{ "flush",		lines_flush,		 5, ANYONE },
	{ "transaction",	lines_commit,		30, ANYONE },
	{ "failed transaction",	lines_fail,		20, ANYONE },
	{ "socket close",	lines_unbind,		10, ANYONE },
	{ "guard replace",	guard_replace,		70, AT_HOME },
	{ "module entry",	module_placed,		10, HOST },
	{ "netfilter module",	module_netfilter,	 4, AT_HOME },
	{ "device add",		device_add,		20, ANYONE },
	{ "device rename",	device_rename,		25, ANYONE },
	{ "device move",	device_move,		25, HOST },
	{ "device delete",	device_delete,		20, ANYONE },
	{ "namespace",		tenant,			 6, HOST },
	{ "send",		traffic_send_rough,	30, VISITOR | CONTAINER },
	{ "trace",		trace,			10, ANYONE },
	{ "monitor",		monitor,		10, ANYONE },
	{ "show",		show,			15, ANYONE },
	{ "generate code",	generate_code,		15, AT_HOME },
	{ "audit",		stop_and_audit,		10, HOST },
};

static void change_one(void)
{
	const struct change *change;

	do
		change = &PICK(changes);
	while (!(change->roles & role) || !chance(change->weight));

	/* A refusal is quick, and most are for something that is not there. */
	for (int try = 0; try < TRIES; try++) {
		if (!change->make()) {
			shared->done[change - changes]++;
			return;
		}
		shared->refused[change - changes]++;
	}
}

void changes_run(enum role as)
{
	role = as;
	pthread_rwlock_rdlock(&shared->lock);
	while (!shared->stop_changes) {
		change_one();
		pthread_rwlock_unlock(&shared->lock);
		pthread_rwlock_rdlock(&shared->lock);
	}
	pthread_rwlock_unlock(&shared->lock);
}

void changes_prepare(void)
{
	static_assert(ARRAY_SIZE(changes) <= MAX_OPERATIONS, "too many kinds of changes");

	for (int port = 0; port < PORTS; port++) {
		bench->judges[DROPPING_JUDGE].results[port] = TC_ACT_SHOT;
		for (struct judge *judge = bench->judges; judge < bench->judges + CHURN_JUDGES;
		     judge++) {
			judge->results[port] = ONE_OF(TC_ACT_UNSPEC, TC_ACT_UNSPEC, TC_ACT_UNSPEC,
						      TC_ACT_OK, TC_ACT_OK, TC_ACT_PIPE);
			judge->marks[port] = ONE_OF(0, 0, 0x100, 0x200);
		}
	}
	for (int i = 0; i <= DROPPING_JUDGE; i++)
		churn_programs[i] = judge_load(i, i < CHURN_JUDGES ? format("c%d", i) : "doomed");
}

bool changes_all_made(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++)
		if (!shared->done[i])
			return false;
	return true;
}

/* Returns how many were made. */
unsigned long changes_report(void)
{
	unsigned long total = 0;

	printf("%-20s %9s %9s\n", "operation", "done", "refused");
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		printf("%-20s %9lu %9lu\n", changes[i].name, shared->done[i], shared->refused[i]);
		total += shared->done[i];
	}
	return total;
}
