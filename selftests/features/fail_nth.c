// SPDX-License-Identifier: GPL-2.0
/*
 * FAIL_NTH=N LD_PRELOAD=fail_nth.so COMMAND
 *
 * Fail the Nth allocation that the kernel makes for COMMAND's netlink changes and its BPF attach
 * and detach calls, and then write "injected" to standard error. Nothing else counts, since
 * starting a program and its queries take thousands of allocations.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ARGS	6

static long (*real_syscall)(long number, ...);
static char remaining[16];
static int control;

static void __attribute__((constructor)) start(void)
{
	real_syscall = dlsym(RTLD_NEXT, "syscall");
	snprintf(remaining, sizeof(remaining), "%s\n", getenv("FAIL_NTH") ?: "0");
	control = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	if (control < 0)
		err(1, "fail-nth");
}

static void arm(const char *count)
{
	if (write(control, count, strlen(count)) < 0)
		err(1, "writing fail-nth");
}

static void disarm(void)
{
	int saved_errno = errno;

	memset(remaining, 0, sizeof(remaining));
	if (pread(control, remaining, sizeof(remaining) - 1, 0) < 0)
		err(1, "reading fail-nth");
	arm("0");
	if (*remaining == '0')
		fputs("injected\n", stderr);
	errno = saved_errno;
}

static long call(long number, const long *args, int counts)
{
	long result;

	counts = counts && *remaining != '0';
	if (counts)
		arm(remaining);
	result = real_syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
	if (counts)
		disarm();
	return result;
}

/*
 * nft's changes begin with a batch header, which has no subsystem. ip first probes with an empty
 * RTM_NEWLINK, and waits for ever if the answer is lost.
 */
static int is_change(const struct nlmsghdr *request)
{
	return (request->nlmsg_flags & NLM_F_DUMP) != NLM_F_DUMP &&
	       request->nlmsg_type != RTM_GETLINK &&
	       !(request->nlmsg_type == RTM_NEWLINK &&
		 request->nlmsg_len == NLMSG_LENGTH(sizeof(struct ifinfomsg))) &&
	       NFNL_SUBSYS_ID(request->nlmsg_type) != NFNL_SUBSYS_NFTABLES;
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
	const long args[ARGS] = { fd, (long)message, flags };

	return call(SYS_sendmsg, args, is_change(message->msg_iov->iov_base));
}

ssize_t sendto(int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to,
	       socklen_t to_size)
{
	const long args[ARGS] = { fd, (long)data, size, flags, (long)to.__sockaddr__, to_size };

	return call(SYS_sendto, args, is_change(data));
}

ssize_t send(int fd, const void *data, size_t size, int flags)
{
	const long args[ARGS] = { fd, (long)data, size, flags };

	return call(SYS_sendto, args, is_change(data));
}

long syscall(long number, ...)
{
	long args[ARGS];
	va_list list;
	int command;

	va_start(list, number);
	for (int i = 0; i < ARGS; i++)
		args[i] = va_arg(list, long);
	va_end(list);

	command = number == SYS_bpf ? args[0] : -1;
	return call(number, args, command == BPF_PROG_ATTACH || command == BPF_PROG_DETACH);
}
