// SPDX-License-Identifier: GPL-2.0
/*
 * churn SEED SECONDS [FAULT]
 *
 * Several processes make random changes, while one on each CPU sends numbered packets.
 *
 *	 home					 away, a container's	 tenants
 *	 sender --- veth --- receiver		 +---------------+	+--------+
 *	 sender --- veth --- receiver (GRO)	 | the host and	 |	| short- |
 *	 rough devices  <-------- move ------->	 | its own root	 |	| lived	 |
 *
 * The two lanes stay. Mandatory guards of every kind drop one port each there, and all that comes
 * and goes lets packets pass, or tries to make them skip the guards. Rough devices are also made,
 * moved and deleted, and standing lines guard them.
 *
 * The seed decides what each process does, but not how they interleave. The run lasts SECONDS,
 * and longer if some kind of change has yet to succeed. With a FAULT it makes no changes, and
 * breaks one invariant on purpose: leak, loss, counter, tcx, tc or nft.
 */
#include <fcntl.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../tools/words.h"
#include "churn.h"

static const enum role roles[] = { AT_HOME, AT_HOME, AT_HOME, AT_HOME, VISITOR, CONTAINER };

struct shared *shared;
const char *planted;
int home, away;

bool is_planted(const char *fault)
{
	return planted && !strcmp(planted, fault);
}

/* A child with random numbers of its own. */
pid_t spawn(void)
{
	__u64 seed = random_bits();
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		random_state = seed;
	}
	return pid;
}

/* A child that fails has said why. */
static void reap_with(pid_t pid, int options)
{
	int status = 0;

	if (waitpid(pid, &status, options) < 0)
		err(1, "waitpid");
	if (WIFSIGNALED(status))
		errx(1, "a process was killed by signal %d", WTERMSIG(status));
	if (status)
		exit(1);
}

void reap(pid_t pid)
{
	reap_with(pid, 0);
}

int netns_create(bool in_container)
{
	int flags = CLONE_NEWNET | (in_container ? CLONE_NEWUSER : 0);
	pid_t pid = syscall(SYS_clone, flags | SIGCHLD, NULL, NULL, NULL, 0);
	int netns;

	if (!pid)
		_exit(pause());
	netns = open(format("/proc/%d/ns/net", pid), O_RDONLY);
	if (pid < 0 || netns < 0)
		err(1, "making a namespace");
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	return netns;
}

void netns_enter(int netns, bool as_its_root)
{
	if (setns(netns, CLONE_NEWNET) ||
	    (as_its_root && setns(ioctl(netns, NS_GET_USERNS), CLONE_NEWUSER)))
		err(1, "entering a namespace");
	sockets_open();
}

static void share_memory(void)
{
	pthread_rwlockattr_t attributes;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	if (shared == MAP_FAILED)
		err(1, "mmap");
	pthread_rwlockattr_init(&attributes);
	pthread_rwlockattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
	pthread_rwlock_init(&shared->lock, &attributes);
}

static void race(long seconds)
{
	time_t end = time(NULL) + seconds;

	away = netns_create(true);
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		if (spawn())
			continue;
		netns_enter(roles[i] == AT_HOME ? home : away, roles[i] == CONTAINER);
		changes_run(roles[i]);
		exit(0);
	}
	while (time(NULL) < end || !changes_all_made()) {
		reap_with(-1, WNOHANG);
		sleep(1);
	}
	shared->stop_changes = true;
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		reap(-1);

	/* It holds its device. */
	module_unload("plain_hook");
}

static void report(long seed)
{
	unsigned long open = 0, guarded = 0, operations = changes_report();

	for (int i = 0; i < LANES * USED_PORTS; i++)
		*(i / LANES < OPEN_PORTS ? &open : &guarded) += shared->sent[i % LANES][i / LANES];
	printf("audits: %lu pipelines, %lu of them as generated code\n", shared->audited,
	       shared->audited_as_code);
	printf("read: %lu trace records, %lu events\n", shared->records, shared->events);
	printf("lanes: %lu packets delivered, %lu dropped by guards\n", open, guarded);
	printf("rough devices: %lu packets sent, %lu delivered\n", shared->sent_rough,
	       shared->arrived_rough);
	printf("seed %ld: %lu operations, %lu packets\n", seed, operations,
	       open + guarded + shared->sent_rough);
}

int main(int argc, char **argv)
{
	int cpus = sysconf(_SC_NPROCESSORS_ONLN);

	if (argc != 3 && argc != 4)
		errx(1, "usage: churn SEED SECONDS [FAULT]");
	random_state = word_number(argv[1]);
	planted = argv[3];
	home = open("/proc/self/ns/net", O_RDONLY);
	share_memory();
	jit_open();
	sockets_open();
	judges_open();
	changes_prepare();
	guards_install();

	for (int cpu = 0; cpu < cpus; cpu++) {
		if (spawn())
			continue;
		traffic_run(cpu);
		exit(0);
	}
	if (!planted)
		race(word_number(argv[2]));
	shared->stop_traffic = true;
	for (int cpu = 0; cpu < cpus; cpu++)
		reap(-1);

	audit();
	guards_check_counters();
	report(word_number(argv[1]));
	return 0;
}
