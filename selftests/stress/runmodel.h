/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RUNMODEL_H
#define RUNMODEL_H

#include "stress.h"

/* The pipelines are on DUT, whose peer is OUTSIDE. Entry N's sink is FIRST_SINK + N. */
enum { OUTSIDE = 10, DUT, FENCE, FENCE_PEER, FIRST_SINK = 100 };

#define MAX_ENTRIES	48

/* What a redirect from egress leads to. */
#define ELSEWHERE	MAX_ENTRIES

#define MARK_MASK	0x100

enum form { PROGRAM, PCAP_FILTER, FLOWER, MATCHALL, CHAIN, TWIN, SAMPLE };

/* How packets meet DUT. */
enum way { RECEIVED, SENT, SENT_PAST_QDISC, WAYS };

/**
 * struct entry - one that a case may have
 * @point: where
 * @kind: its kind
 * @form: what it is made of
 * @judge: it does what this one of bench->judges says, whatever its form
 * @present: this case has it
 * @name: as shown
 * @terms: those that it should end up with
 */
struct entry {
	enum hookchain_point_id point;
	enum hookchain_kind kind;
	enum form form;
	unsigned int judge;
	bool present;
	char name[32];
	struct hc_terms terms;
};

/* @order lists each point's entries by their index, and ends with -1. */
struct scene {
	unsigned int count;
	struct entry entries[MAX_ENTRIES];
	int order[POINTS][MAX_ENTRIES + 1];
};

#define for_each_entry(pos, scene) \
	for (__auto_type pos = (scene)->entries; (pos) < (scene)->entries + (scene)->count; \
	     (pos)++)

/* What one packet for each way and port does. @delivered has an ifindex, or 0. */
struct outcome {
	int delivered[WAYS][PORTS];
	struct trail trails[WAYS][PORTS];
	struct hc_stats stats[MAX_ENTRIES];
};

/* runmodel_scene.c */

void scene_open(struct scene *scene);
void scene_register(struct scene *scene);
void scene_place(struct scene *scene);
void scene_clear(struct scene *scene);

/* runmodel_predict.c */

void predict(const struct scene *scene, struct outcome *outcome);

#endif
