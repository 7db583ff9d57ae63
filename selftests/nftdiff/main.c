// SPDX-License-Identifier: GPL-2.0
/*
 * nftdiff OBJECT FIRST-SEED SEEDS [traced]
 *
 * For each seed, make a ruleset and packets, and run them with each engine.
 * Stop with a report, and status 2, if one differs from the interpreter.
 * OBJECT is wire.bpf.o. With "traced", rulesets have some packets traced.
 */
#include <sched.h>

#include "nftdiff.h"

struct outcome {
	unsigned int sighting_count;
	struct sighting sightings[MAX_SIGHTINGS];
	struct state state;
};

static struct ruleset ruleset;
static struct packet packets[PACKETS];
static struct outcome expected, found, bad_expected, bad_found;
static __u64 seed;

/* What the interpreter did, which shows whether the packets reach the rules. */
static struct {
	__u64 rules, counters, counted, dropped, taken, traces;
} totals;

/* The first @limit packets meet the ruleset, which changes halfway. */
static void run(struct outcome *outcome, enum engine engine, unsigned int limit)
{
	outcome->state.count = 0;
	engine_select(engine);
	wire_start(ruleset.hook, limit);
	for (unsigned int half = 0; half < 2; half++) {
		unsigned int end = (half + 1) * PACKETS / 2;

		if (!batch_commit(&ruleset.batches[half]))
			exit(1);
		engine_select(engine);
		wire_send(PACKETS / 2);
		engine_read(&outcome->state, engine, &ruleset, end < limit ? end : limit);
	}
	outcome->sighting_count = wire_collect(outcome->sightings);
	state_read(&outcome->state, &ruleset);
	ruleset_remove(&ruleset);
}

/* Compare with what the interpreter did, and keep both outcomes if they differ. */
static bool agrees(enum engine engine, unsigned int limit)
{
	run(&found, engine, limit);
	if (found.sighting_count == expected.sighting_count &&
	    found.state.count == expected.state.count &&
	    !memcmp(found.sightings, expected.sightings,
		    found.sighting_count * sizeof(*found.sightings)) &&
	    !memcmp(found.state.facts, expected.state.facts,
		    found.state.count * sizeof(*found.state.facts)))
		return true;
	bad_expected = expected;
	bad_found = found;
	return false;
}

/* The first packet that came out differently, or else the last of all. */
static unsigned int first_bad_sighting(void)
{
	unsigned int left = bad_expected.sighting_count, right = bad_found.sighting_count;

	for (unsigned int i = 0; i < left || i < right; i++) {
		const struct sighting *a = &bad_expected.sightings[i], *b = &bad_found.sightings[i];

		if (i == left || i == right)
			return i == left ? b->packet : a->packet;
		if (memcmp(a, b, sizeof(*a)))
			return a->packet < b->packet ? a->packet : b->packet;
	}
	return PACKETS - 1;
}

/* A counter does not say which packet it counted, so find that by halving. */
static unsigned int first_bad_packet(enum engine engine)
{
	unsigned int good = 0, bad = first_bad_sighting() + 1;

	/* Leave out of the report what later packets did. */
	run(&expected, INTERPRETER, bad);
	if (agrees(engine, bad))
		printf("the difference does not always show\n");
	while (bad - good > 1) {
		unsigned int middle = (good + bad) / 2;

		run(&expected, INTERPRETER, middle);
		if (agrees(engine, middle))
			good = middle;
		else
			bad = middle;
	}
	return bad - 1;
}

static void report_outcome(enum engine engine, unsigned int packet, const struct outcome *outcome,
			   const struct state *other)
{
	for (unsigned int i = 0; i < outcome->sighting_count; i++)
		if (outcome->sightings[i].packet == packet)
			print_sighting(engine_names[engine], &outcome->sightings[i]);
	for (unsigned int i = 0; i < outcome->state.count; i++) {
		const struct fact *fact = &outcome->state.facts[i];

		if (!bsearch(fact, other->facts, other->count, sizeof(*fact), fact_order))
			print_fact(engine_names[engine], fact);
	}
}

static void report(enum engine engine)
{
	unsigned int packet = first_bad_packet(engine);

	printf("seed %llu: %s and interpreter differ at packet %u:\n", seed, engine_names[engine],
	       packet);
	print_packet(&packets[packet]);
	report_outcome(INTERPRETER, packet, &bad_expected, &bad_found.state);
	report_outcome(engine, packet, &bad_found, &bad_expected.state);
	print_ruleset(&ruleset);
	exit(2);
}

static void add_to_totals(const struct fact *fact)
{
	if (!strcmp(fact->what, "counter")) {
		totals.counters++;
		totals.counted += fact->values[0] > 0;
	} else if (!strcmp(fact->what, "trace")) {
		totals.traces++;
	} else if (!strcmp(fact->what, "drop, taken") && fact->nth == PACKETS) {
		totals.dropped += fact->values[0];
		totals.taken += fact->values[1];
	}
}

static void try_seed(bool traced)
{
	random_state = seed;
	random_state = random_bits();
	ruleset_generate(&ruleset, traced);
	for (int i = 0; i < PACKETS; i++)
		packet_generate(&packets[i], &ruleset);
	wire_load(packets);

	run(&expected, INTERPRETER, PACKETS);
	for (enum engine engine = LOOKUPS; engine < ENGINES; engine++)
		if (!agrees(engine, PACKETS))
			report(engine);

	totals.rules += ruleset.rule_count;
	for (unsigned int i = 0; i < expected.state.count; i++)
		add_to_totals(&expected.state.facts[i]);
}

static void print_totals(__u64 pairs)
{
	printf("%llu pairs agree: %llu rules, %llu of %llu counters counted, ", pairs,
	       totals.rules, totals.counted, totals.counters);
	printf("%llu passed, %llu dropped, %llu taken, %llu traces\n",
	       pairs - totals.dropped - totals.taken, totals.dropped, totals.taken, totals.traces);
	print_unused_exprs();
}

/* "meta cpu" must not vary. */
static void stay_on_one_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_setaffinity");
}

static void name_the_seed(int status, void *unused)
{
	if (status == 1)
		warnx("stopped at seed %llu", seed);
}

int main(int argc, char **argv)
{
	__u64 seeds;

	if (argc != 4 && (argc != 5 || strcmp(argv[4], "traced")))
		errx(1, "usage: OBJECT FIRST-SEED SEEDS [traced]");
	seed = strtoull(argv[2], NULL, 0);
	seeds = strtoull(argv[3], NULL, 0);
	stay_on_one_cpu();
	netlink_open();
	engine_open();
	wire_open(argv[1]);

	on_exit(name_the_seed, NULL);
	for (__u64 i = 0; i < seeds; i++, seed++)
		try_seed(argc == 5);
	print_totals(seeds * PACKETS);
	return 0;
}
