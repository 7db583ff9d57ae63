// SPDX-License-Identifier: GPL-2.0
/* Choose what runs the chains, and ask hookchain what did. */
#include <fcntl.h>
#include <libhookchain.h>
#include <sched.h>
#include <unistd.h>

#include "nftdiff.h"

const char *const engine_names[ENGINES] = { "interpreter", "lookups", "native" };

static struct hc_sock *sock;
static int compile_fd, jit_fd;
static char jit_mode;

static int must_open(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void enter(int netns)
{
	if (setns(netns, CLONE_NEWNET))
		err(1, "setns");
	close(netns);
}

/* Only the initial namespace has the sysctls. */
void engine_open(void)
{
	int ours = must_open("/proc/self/ns/net", O_RDONLY);

	enter(must_open("/proc/1/ns/net", O_RDONLY));
	compile_fd = must_open("/proc/sys/net/netfilter/nf_tables_compile", O_WRONLY);
	jit_fd = must_open("/proc/sys/net/core/hookchain_jit", O_RDWR);
	enter(ours);
	if (pread(jit_fd, &jit_mode, 1, 0) != 1)
		err(1, "reading hookchain_jit");
	if (hc_open(&sock))
		errx(1, "cannot reach hookchain");
}

/* A bpf entry comes after the chains, and what it redirects does not skip them. */
void engine_attach(int ifindex, bool egress, int prog_fd)
{
	struct hc_op op = {
		.action = HOOKCHAIN_ACTION_ATTACH,
		.point = egress ? HOOKCHAIN_POINT_EGRESS : HOOKCHAIN_POINT_INGRESS,
		.ifindex = ifindex,
		.prog_fd = prog_fd,
		.owner = "nftdiff",
		.flags = HOOKCHAIN_FLAG_BOUND,
	};
	struct hc_txn *txn = hc_txn_new();

	if (!txn || hc_txn_add(txn, &op, sizeof(op)) || hc_commit(sock, txn, 0))
		errx(1, "cannot attach: %s", hc_error(sock));
	hc_txn_free(txn);
}

/* Each write returns once all chains and pipelines run as it says. */
void engine_select(enum engine engine)
{
	char digit = '0' + engine;

	if (pwrite(compile_fd, &digit, 1, 0) != 1 || pwrite(jit_fd, &jit_mode, 1, 0) != 1)
		err(1, "selecting the %s", engine_names[engine]);
}

static struct hc_list *get_pipeline(const struct ruleset *ruleset)
{
	int point = ruleset->hook & INGRESS ? HOOKCHAIN_POINT_INGRESS : HOOKCHAIN_POINT_EGRESS;
	struct hc_list *list;

	if (hc_get_pipelines(sock, "dut", point, HC_WITH_STATS, &list))
		errx(1, "cannot read the pipeline: %s", hc_error(sock));
	return list;
}

static void add_verdicts(struct state *state, unsigned int chain, const struct hc_stats *stats,
			 unsigned int sent)
{
	struct fact place = { .owner = "pipeline", .number = chain, .nth = sent }, *fact;

	fact = state_add(state, &place, "drop, taken");
	fact->values[0] = stats->drop;
	fact->values[1] = stats->taken;
	state_add(state, &place, "cont")->values[0] = stats->cont;
}

/* Stop unless @engine runs every base chain, and they have met all packets that were @sent. */
void engine_read(struct state *state, enum engine engine, const struct ruleset *ruleset,
		 unsigned int sent)
{
	struct hc_list *list = get_pipeline(ruleset);
	const struct hc_entry *entry = hc_list_first(list)->entries;

	if (entry->stats->seen != sent)
		errx(1, "%s saw %lu of %u packets", entry->name, entry->stats->seen, sent);
	for (unsigned int i = 0; i < ruleset->base_count; i++, entry = entry->next) {
		if (entry->kind != HOOKCHAIN_KIND_NFT)
			errx(1, "base chain %u is not in the pipeline", i);
		if (entry->engine != HOOKCHAIN_ENGINE_STOCK + engine && !ruleset->traced)
			errx(1, "the engine of %s is %s, not %s", entry->name,
			     hc_engine_name(entry->engine), engine_names[engine]);
		add_verdicts(state, i, entry->stats, sent);
	}
	hc_list_free(list);
}
