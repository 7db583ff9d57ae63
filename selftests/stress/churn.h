/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CHURN_H
#define CHURN_H

#include <pthread.h>
#include <stdatomic.h>

#include "stress.h"

/* Lane N is a veth pair. The rough devices have any of ROUGH_DEVICES indexes. */
#define LANES		2
#define SENDER(lane)	(10 + 2 * (int)(lane))
#define RECEIVER(lane)	(11 + 2 * (int)(lane))
#define FIRST_ROUGH	100
#define ROUGH_DEVICES	8
#define SHARED_BLOCK	1

/* Nothing drops the first ports. Each later one is dropped by one guard. */
#define OPEN_PORTS	8
#define GUARDS		11
#define USED_PORTS	(OPEN_PORTS + GUARDS)

/* The programs that come and go are judges 0 and up. The guards and witnesses follow. */
#define CHURN_JUDGES	6
#define DROPPING_JUDGE	CHURN_JUDGES

#define MAX_OPERATIONS	40

/* What all processes see. A change holds @lock for reading, and an audit for writing. */
struct shared {
	pthread_rwlock_t lock;
	atomic_bool stop_changes, stop_traffic;
	atomic_ulong done[MAX_OPERATIONS], refused[MAX_OPERATIONS];
	atomic_ulong sent[LANES][USED_PORTS], sent_rough, arrived_rough;
	atomic_ulong audited, audited_as_code, records, events;
};

/* churn.c */

extern struct shared *shared;
extern const char *planted;
extern int home, away;

bool is_planted(const char *fault);
int netns_create(bool in_container);
void netns_enter(int netns, bool as_its_root);
pid_t spawn(void);
void reap(pid_t pid);

/* churn_guards.c */

struct guard {
	enum hookchain_point_id point;
	enum hookchain_kind kind;
	int family;
};

extern const struct guard guards[GUARDS];

void guards_install(void);
int guard_replace(void);
void guards_check_counters(void);

/* churn_traffic.c */

void traffic_run(int cpu);
int traffic_send_rough(void);

/* churn_changes.c */

/* Who makes changes: the host among the lanes, the host elsewhere, or a container's root. */
enum role { AT_HOME = 1, VISITOR = 2, CONTAINER = 4 };

void changes_prepare(void);
void changes_run(enum role role);
bool changes_all_made(void);
unsigned long changes_report(void);

/* churn_lines.c */

extern int churn_programs[CHURN_JUDGES + 1];

int device_pick(void);
int rough_pick(bool taken);
int line_attach(void);
int line_place(void);
int line_remove(void);
int line_promote(void);
int lines_flush(void);
int lines_commit(void);
int lines_fail(void);
int lines_unbind(void);

/* churn_audit.c */

int audit(void);

#endif
