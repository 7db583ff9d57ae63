// SPDX-License-Identifier: GPL-2.0
/*
 * runmodel FIRST_SEED SEEDS
 *
 * A seed makes a few cases. Each has random entries of all kinds, with random verdicts and
 * options, on the four points of one device. Packets go through them in the C loop and then in
 * generated code. Both must do what a model predicts: where each packet ends up, who ran in
 * which order, and every counter. The model takes the order from show, and nothing else.
 *
 * To show that this can fail, each case is also predicted with one option left out.
 */
#include <linux/if_packet.h>
#include <sched.h>

#include "../tools/words.h"
#include "runmodel.h"

#define CASES_PER_SEED	6

static const char *const way_names[] = { "received", "sent", "sent past the qdisc" };
static const char *const options[] = { "mandatory", "observer", "disabled", "on-ok", "bypass" };

static struct scene scene;
static int sock;

static struct {
	unsigned long cases, entries, packets;
	bool noticed[ARRAY_SIZE(options)];
	struct hc_stats stats;
} totals;

static int entry_index(const struct hc_pipeline *pipeline, const struct hc_entry *shown)
{
	for_each_entry(entry, &scene)
		if (entry->present && entry->point == pipeline->point &&
		    entry->kind == shown->kind && !strcmp(entry->name, shown->name))
			return entry - scene.entries;
	errx(1, "show lists %s, which should not be there", shown->name);
}

static void stats_add(struct hc_stats *sum, const struct hc_stats *stats, int factor)
{
	sum->seen += factor * stats->seen;
	sum->cont += factor * stats->cont;
	sum->ok += factor * stats->ok;
	sum->drop += factor * stats->drop;
	sum->taken += factor * stats->taken;
	sum->skipped += factor * stats->skipped;
}

/* Read the order, and add @factor times each entry's counters to @stats. */
static void show(enum hookchain_mode mode, struct hc_stats *stats, int factor)
{
	const struct hc_pipeline *pipeline;
	struct hc_list *list;
	int missing = 0;

	memset(scene.order, -1, sizeof(scene.order));
	for_each_entry(entry, &scene)
		missing += entry->present;

	MUST(hc_get_pipelines(hookchain, "dut", HC_ANY_POINT, HC_WITH_STATS, &list));
	for (pipeline = hc_list_first(list); pipeline; pipeline = pipeline->next) {
		int *order = scene.order[pipeline->point];

		if (pipeline->entries && pipeline->mode != (int)mode)
			errx(1, "%s is not in mode %s", hc_point_name(pipeline->point),
			     hc_mode_name(mode));
		for (const struct hc_entry *shown = pipeline->entries; shown; shown = shown->next) {
			*order = entry_index(pipeline, shown);
			stats_add(&stats[*order++], shown->stats, factor);
			missing--;
		}
	}
	hc_list_free(list);
	if (missing)
		errx(1, "%d entries are not listed", missing);
}

/* All frames go through this CPU's backlog in turn, so those before the fence have had theirs. */
static void collect(int *delivered)
{
	struct sockaddr_ll from = {};
	socklen_t len = sizeof(from);
	struct frame frame;

	MUST(frame_send(sock, FENCE, 0, 0, 0, 0));
	for (;;) {
		if (recvfrom(sock, &frame, sizeof(frame), 0, (struct sockaddr *)&from, &len) < 0)
			err(1, "receiving");
		if (from.sll_ifindex == FENCE_PEER)
			return;
		/* A duplicate makes a sum that is no device's. */
		delivered[ntohs(frame.udp.dest)] += from.sll_ifindex;
	}
}

static void observe_way(enum way way, struct outcome *outcome)
{
	int bypass = way == SENT_PAST_QDISC;

	if (setsockopt(sock, SOL_PACKET, PACKET_QDISC_BYPASS, &bypass, sizeof(bypass)))
		err(1, "PACKET_QDISC_BYPASS");
	memset(bench->trails, 0, sizeof(bench->trails));
	for (int port = 0; port < PORTS; port++)
		frame_send(sock, way == RECEIVED ? OUTSIDE : DUT, 0, port, 0, 0);

	/* A frame that is redirected back out goes through the backlog twice. */
	collect(outcome->delivered[way]);
	collect(outcome->delivered[way]);
	memcpy(outcome->trails[way], bench->trails, sizeof(bench->trails));
	totals.packets += PORTS;
}

static void observe(enum hookchain_mode mode, struct outcome *outcome)
{
	memset(outcome, 0, sizeof(*outcome));
	MUST(jit_set(mode == HOOKCHAIN_MODE_JIT));
	show(mode, outcome->stats, -1);
	for (enum way way = 0; way < WAYS; way++)
		observe_way(way, outcome);
	show(mode, outcome->stats, 1);
}

static void print_stats(const char *who, const struct hc_stats *stats)
{
	printf("%s: %ju cont, %ju ok, %ju drop, %ju taken, %ju skipped\n", who, stats->cont,
	       stats->ok, stats->drop, stats->taken, stats->skipped);
}

static void print_way(const char *who, const struct outcome *outcome, enum way way, int port)
{
	const struct trail *trail = &outcome->trails[way][port];

	printf("%s: port %d, %s, ran", who, port, way_names[way]);
	for (unsigned int i = 0; i < trail->len && i < TRAIL_LEN; i++)
		printf(" j%u", trail->judges[i]);
	printf(", and was delivered by device %d\n", outcome->delivered[way][port]);
}

static void print_entry(const struct entry *entry, int port)
{
	const struct judge *judge = &bench->judges[entry->judge];
	const struct hc_terms *terms = &entry->terms;

	printf("%s %s:%s: owner %s, flags %#x, on-ok %d, bypass %#x scope %u mask %#x; ",
	       hc_point_name(entry->point), hc_kind_name(entry->kind), entry->name, terms->owner,
	       terms->flags, terms->has_on_ok_skip ? (int)terms->on_ok_skip : -1,
	       terms->bypass.kinds, terms->bypass.scope, terms->bypass.mask);
	printf("port %d gets %d, mark %#x\n", port, judge->results[port], judge->marks[port]);
}

static void print_difference(const char *mode, const struct outcome *got,
			     const struct outcome *want)
{
	int port = 0;

	for (int i = 0; i < WAYS * PORTS; i++) {
		enum way way = i / PORTS;

		if (got->delivered[way][i % PORTS] == want->delivered[way][i % PORTS] &&
		    !memcmp(&got->trails[way][i % PORTS], &want->trails[way][i % PORTS],
			    sizeof(struct trail)))
			continue;
		port = i % PORTS;
		print_way(mode, got, way, port);
		print_way("model", want, way, port);
		break;
	}
	for (int point = 0; point < POINTS; point++) {
		for (const int *index = scene.order[point]; *index >= 0; index++) {
			print_entry(&scene.entries[*index], port);
			if (!memcmp(&got->stats[*index], &want->stats[*index], sizeof(*got->stats)))
				continue;
			print_stats(mode, &got->stats[*index]);
			print_stats("model", &want->stats[*index]);
		}
	}
}

static bool notices_loss_of(unsigned int option, const struct outcome *got)
{
	static const __u32 flags[ARRAY_SIZE(options)] = {
		HOOKCHAIN_FLAG_MANDATORY, HOOKCHAIN_FLAG_OBSERVER, HOOKCHAIN_FLAG_DISABLED,
	};
	static struct outcome want;
	struct scene faulty = scene;

	for_each_entry(entry, &faulty) {
		entry->terms.flags &= ~flags[option];
		if (!strcmp(options[option], "on-ok"))
			entry->terms.has_on_ok_skip = false;
		if (!strcmp(options[option], "bypass"))
			entry->terms.bypass.kinds = 0;
	}
	predict(&faulty, &want);
	return memcmp(got, &want, sizeof(want));
}

static void run_case(long seed)
{
	static struct outcome got, want;

	scene_place(&scene);
	for (enum hookchain_mode mode = HOOKCHAIN_MODE_LOOP; mode <= HOOKCHAIN_MODE_JIT; mode++) {
		observe(mode, &got);
		predict(&scene, &want);
		if (memcmp(&got, &want, sizeof(want))) {
			print_difference(hc_mode_name(mode), &got, &want);
			fflush(stdout);
			errx(1, "seed %ld: the model disagrees", seed);
		}
	}

	totals.cases++;
	for_each_entry(entry, &scene) {
		totals.entries += entry->present;
		stats_add(&totals.stats, &got.stats[entry - scene.entries], 1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		totals.noticed[i] = totals.noticed[i] || notices_loss_of(i, &got);
}

int main(int argc, char **argv)
{
	cpu_set_t cpus = {};

	if (argc != 3)
		errx(1, "usage: runmodel FIRST_SEED SEEDS");
	CPU_SET(0, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "CPU 0");
	jit_open();
	sockets_open();
	judges_open();
	scene_open(&scene);
	sock = frame_socket(0);

	for (long i = 0; i < word_number(argv[2]); i++) {
		random_state = word_number(argv[1]) + i;
		scene_register(&scene);
		for (int round = 0; round < CASES_PER_SEED; round++)
			run_case(word_number(argv[1]) + i);
		scene_clear(&scene);
	}

	printf("%lu cases, %lu entries, %lu packets\n", totals.cases, totals.entries,
	       totals.packets);
	print_stats("in each mode", &totals.stats);
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		printf("a model without %s was %s\n", options[i],
		       totals.noticed[i] ? "caught" : "missed");
	return 0;
}
