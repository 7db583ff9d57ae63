// SPDX-License-Identifier: GPL-2.0
/* Use tcx as an agent does: through libbpf, with one system call for each change. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <net/if.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 21
#define PROBE_US 500

static const char usage[] =
	"usage: add DEV ingress|egress OBJECT PROGRAM COUNT\n"
	"       attach PREFIX FIRST LAST PINNED [PINNED-TO-REPLACE]\n"
	"       detach PREFIX FIRST LAST PINNED\n"
	"       time DEV PINNED";

static atomic_long longest_wait;

static int index_of(const char *dev)
{
	int ifindex = if_nametoindex(dev);

	if (!ifindex)
		err(1, "%s", dev);
	return ifindex;
}

static int pinned(const char *path)
{
	int fd = bpf_obj_get(path);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static int load(const char *path, const char *name)
{
	struct bpf_object *object = bpf_object__open(path);
	struct bpf_program *prog;

	if (!object)
		err(1, "%s", path);
	bpf_object__for_each_program(prog, object)
		bpf_program__set_autoload(prog, !strcmp(bpf_program__name(prog), name));
	prog = bpf_object__find_program_by_name(object, name);
	if (!prog || bpf_object__load(object))
		err(1, "%s of %s", name, path);
	return bpf_program__fd(prog);
}

/* In the place of @old, unless that is 0. */
static void attach(int prog, int ifindex, enum bpf_attach_type point, int old)
{
	LIBBPF_OPTS(bpf_prog_attach_opts, opts, .flags = old ? BPF_F_REPLACE : 0,
		    .replace_prog_fd = old);

	if (bpf_prog_attach_opts(prog, ifindex, point, &opts))
		err(1, "attach");
}

static void detach(int prog, int ifindex)
{
	if (bpf_prog_detach_opts(prog, ifindex, BPF_TCX_INGRESS, NULL))
		err(1, "detach");
}

/* tcx refuses a program that it already has, so each is loaded afresh. */
static void add_copies(char **argv)
{
	enum bpf_attach_type point = strcmp(argv[1], "ingress") ? BPF_TCX_EGRESS : BPF_TCX_INGRESS;

	for (int count = atoi(argv[4]); count > 0; count--)
		attach(load(argv[2], argv[3]), index_of(argv[0]), point, 0);
}

/* Change the ingress of the devices PREFIX<FIRST> to PREFIX<LAST>. */
static void change_each(char **argv, bool remove)
{
	int prog = pinned(argv[3]), old = argv[4] ? pinned(argv[4]) : 0;
	char dev[IF_NAMESIZE];

	for (int i = atoi(argv[1]); i <= atoi(argv[2]); i++) {
		snprintf(dev, sizeof(dev), "%s%d", argv[0], i);
		if (remove)
			detach(prog, index_of(dev));
		else
			attach(prog, index_of(dev), BPF_TCX_INGRESS, old);
	}
}

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Setting the MTU that a device already has takes RTNL and does nothing else. */
static void *probe_rtnl(void *dev)
{
	int sock = socket(AF_INET, SOCK_DGRAM, 0);
	struct ifreq request = {};

	snprintf(request.ifr_name, IF_NAMESIZE, "%s", (char *)dev);
	if (ioctl(sock, SIOCGIFMTU, &request))
		err(1, "reading the MTU");
	for (;;) {
		long start = now_us(), wait;

		if (ioctl(sock, SIOCSIFMTU, &request))
			err(1, "setting the MTU");
		wait = now_us() - start;
		if (wait > longest_wait)
			longest_wait = wait;
		usleep(PROBE_US);
	}
	return NULL;
}

static int compare(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static long median(long *samples)
{
	qsort(samples, ROUNDS, sizeof(*samples), compare);
	return samples[ROUNDS / 2];
}

/* The longest that another user of RTNL waits in a round of attach and detach. */
static long time_rtnl_wait(char *dev, int prog)
{
	int ifindex = index_of(dev);
	long waits[ROUNDS];
	pthread_t prober;

	if (pthread_create(&prober, NULL, probe_rtnl, dev))
		errx(1, "cannot start a thread");
	for (int i = 0; i < ROUNDS; i++) {
		attach(prog, ifindex, BPF_TCX_INGRESS, 0);
		detach(prog, ifindex);
		/* Let a probe that was held up report in this round. */
		usleep(4 * PROBE_US);
		waits[i] = atomic_exchange(&longest_wait, 0);
	}
	return median(waits);
}

/* Print median microseconds: an attach, a detach, and the wait for RTNL. */
static void time_changes(char *dev, int prog)
{
	long attaches[ROUNDS], detaches[ROUNDS];
	int ifindex = index_of(dev);

	for (int i = 0; i < ROUNDS; i++) {
		long start = now_us();

		attach(prog, ifindex, BPF_TCX_INGRESS, 0);
		attaches[i] = now_us() - start;
		detach(prog, ifindex);
		detaches[i] = now_us() - start - attaches[i];
	}
	printf("%ld %ld %ld\n", median(attaches), median(detaches), time_rtnl_wait(dev, prog));
}

int main(int argc, char **argv)
{
	if (argc == 7 && !strcmp(argv[1], "add"))
		add_copies(argv + 2);
	else if ((argc == 6 || argc == 7) && !strcmp(argv[1], "attach"))
		change_each(argv + 2, false);
	else if (argc == 6 && !strcmp(argv[1], "detach"))
		change_each(argv + 2, true);
	else if (argc == 4 && !strcmp(argv[1], "time"))
		time_changes(argv[2], pinned(argv[3]));
	else
		errx(1, "%s", usage);
	return 0;
}
