// SPDX-License-Identifier: GPL-2.0
/*
 * bench-send DEV ingress|egress MILLISECONDS RUNS [PKTGEN-SETTING...]
 *
 * Run pktgen on every CPU. Print the packets sent, how many of them DEV gave to
 * the IP layer, and the nanoseconds that a CPU spent on one in the best run.
 *
 * A run ends after a time, because on egress pktgen counts a dropped packet as
 * an error, and so would never reach a count.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reached.h"

#define POLL_US 2000

static const char *dev;
static bool ingress;
static int cpus;

static int open_pktgen(const char *format, ...)
{
	char *name;
	va_list args;
	int fd;

	va_start(args, format);
	if (vasprintf(&name, format, args) < 0)
		err(1, "vasprintf");
	va_end(args);

	fd = open(name, O_RDWR);
	if (fd < 0)
		err(1, "pktgen's %s", name);
	free(name);
	return fd;
}

static int open_sender(int cpu)
{
	return open_pktgen("%s@%d", dev, cpu);
}

/* What follows "Result: " in one of pktgen's files, until the next call. */
static const char *result(int fd)
{
	static char text[4096];
	ssize_t len = pread(fd, text, sizeof(text) - 1, 0);
	const char *found;

	if (len < 0)
		err(1, "reading from pktgen");
	text[len] = '\0';
	found = strstr(text, "Result: ");
	if (!found)
		errx(1, "pktgen reports nothing");
	return found + strlen("Result: ");
}

static bool result_is(int fd, const char *word)
{
	return !strncmp(result(fd), word, strlen(word));
}

static void set(int fd, const char *setting)
{
	if (dprintf(fd, "%s\n", setting) < 0 || !result_is(fd, "OK"))
		errx(1, "pktgen refuses '%s'", setting);
}

static void add_sender(int cpu, char **settings)
{
	int fd = open_pktgen("kpktgend_%d", cpu);

	set(fd, "rem_device_all");
	if (dprintf(fd, "add_device %s@%d\n", dev, cpu) < 0)
		err(1, "adding %s to pktgen", dev);
	close(fd);

	fd = open_sender(cpu);
	set(fd, "count 0");
	set(fd, "flag !SHARED");
	set(fd, "flag NO_TIMESTAMP");
	set(fd, ingress ? "xmit_mode netif_receive" : "xmit_mode queue_xmit");
	while (*settings)
		set(fd, *settings++);
	close(fd);
}

static void await_senders(const char *state)
{
	for (int cpu = 0; cpu < cpus; cpu++) {
		int fd = open_sender(cpu);

		while (!result_is(fd, state))
			usleep(POLL_US);
		close(fd);
	}
}

static void control(const char *command)
{
	int fd = open_pktgen("pgctrl");

	if (dprintf(fd, "%s\n", command) < 0)
		err(1, "pktgen's %s", command);
	close(fd);
}

static void send_for(int ms)
{
	pid_t starter = fork();

	if (starter < 0)
		err(1, "fork");
	if (!starter) {
		/* Returns only some time after the senders stop. */
		control("start");
		_exit(0);
	}
	await_senders("Starting");
	usleep(ms * 1000);
	control("stop");
	await_senders("OK");
	kill(starter, SIGKILL);
	waitpid(starter, NULL, 0);
}

/* Add the last run's packets to *sent. The time excludes that given to other tasks. */
static double ns_per_packet(unsigned long *sent)
{
	unsigned long total_us = 0, total = 0;

	for (int cpu = 0; cpu < cpus; cpu++) {
		unsigned long us, packets, errors;
		int fd = open_sender(cpu);

		if (sscanf(result(fd), "OK: %*u(c%lu+d%*u) usec, %lu %*s %*s %*s %*s errors: %lu",
			   &us, &packets, &errors) != 3)
			errx(1, "pktgen says: %s", result(fd));
		close(fd);
		total_us += us;
		total += ingress ? packets : packets + errors;
	}
	if (!total)
		errx(1, "pktgen sent nothing");
	*sent += total;
	return 1000.0 * total_us / total;
}

int main(int argc, char **argv)
{
	unsigned long sent = 0, before;
	double best = INFINITY;

	if (argc < 5)
		errx(1, "usage: DEV ingress|egress MILLISECONDS RUNS [PKTGEN-SETTING...]");
	dev = argv[1];
	ingress = !strcmp(argv[2], "ingress");
	cpus = get_nprocs();
	if (chdir("/proc/net/pktgen"))
		err(1, "/proc/net/pktgen");

	for (int cpu = 0; cpu < cpus; cpu++)
		add_sender(cpu, argv + 5);

	before = reached_ip(dev);
	for (int runs = atoi(argv[4]); runs > 0; runs--) {
		double ns;

		send_for(atoi(argv[3]));
		ns = ns_per_packet(&sent);
		if (ns < best)
			best = ns;
	}
	printf("%lu %lu %.1f\n", sent, reached_ip(dev) - before, best);
	return 0;
}
