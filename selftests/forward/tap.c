// SPDX-License-Identifier: GPL-2.0
/* The two ends of burst: a tap device that receives in bursts, and a listener. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/if_packet.h>
#include <linux/if_tun.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../tools/words.h"
#include "burst.h"

#define LISTENER_BUFFER	(64 << 20)

/* Two such tasks take turns: neither runs until the other yields or sleeps. */
void run_first(pid_t pid)
{
	const struct sched_param param = { .sched_priority = 1 };
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	if (sched_setaffinity(pid, sizeof(cpus), &cpus) ||
	    sched_setscheduler(pid, SCHED_FIFO, &param))
		err(1, "scheduling");
}

static bool is_poller(const char *comm_path, const char *dev)
{
	FILE *file = fopen(comm_path, "r");
	char name[IF_NAMESIZE] = "";
	bool found;

	if (!file)
		return false;

	found = fscanf(file, "napi/%15[^-]", name) == 1 && !strcmp(name, dev);
	fclose(file);
	return found;
}

static void poll_in_thread(const char *dev)
{
	char path[PATH_MAX];
	bool found = false;
	glob_t tasks;
	int fd;

	snprintf(path, sizeof(path), "/sys/class/net/%s/threaded", dev);
	fd = open(path, O_WRONLY);
	if (fd < 0 || write(fd, "1", 1) != 1 || glob("/proc/[0-9]*/comm", 0, NULL, &tasks))
		err(1, "%s", path);
	close(fd);

	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		if (is_poller(tasks.gl_pathv[i], dev)) {
			run_first(strtol(tasks.gl_pathv[i] + strlen("/proc/"), NULL, 10));
			found = true;
		}
	}
	globfree(&tasks);
	if (!found)
		errx(1, "%s has no NAPI thread", dev);
}

/* The stock tun leaks its socket when GRO steals the head of one of its packets, and the
 * debug kernel would report that. With a limited send buffer, no head can be stolen.
 */
static void avoid_leak(int fd)
{
	const char *kernel = getenv("HOOKCHAIN_KERNEL");
	const int limit = INT_MAX / 2;

	if (kernel && !strcmp(kernel, "debug") && ioctl(fd, TUNSETSNDBUF, &limit))
		err(1, "TUNSETSNDBUF");
}

void tap_attach(int fd, const char *dev, const char *mode)
{
	static const short flags[] = { 0, IFF_NAPI, IFF_NAPI | IFF_NAPI_FRAGS };
	int chosen = flags[word_choice(mode, WORDS("plain", "napi", "frags"))];
	struct ifreq request = {};

	request.ifr_flags = (short)(IFF_TAP | IFF_NO_PI | IFF_VNET_HDR | chosen);
	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", dev);
	if (ioctl(fd, TUNSETIFF, &request) || fcntl(fd, F_SETFL, O_NONBLOCK))
		err(1, "making %s", dev);
	avoid_leak(fd);
	if (chosen == IFF_NAPI)
		poll_in_thread(dev);
}

/* This leaves the process in @netns. */
int listen_on(const char *netns, const char *dev)
{
	struct sockaddr_ll address = { .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL) };
	const int size = LISTENER_BUFFER, on = 1;
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/run/netns/%s", netns);
	fd = open(path, O_RDONLY);
	if (fd < 0 || setns(fd, CLONE_NEWNET))
		err(1, "%s", path);
	close(fd);

	address.sll_ifindex = word_ifindex(dev);
	fd = socket(AF_PACKET, SOCK_DGRAM, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)) ||
	    setsockopt(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &on, sizeof(on)) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)))
		err(1, "listening on %s", dev);
	return fd;
}
