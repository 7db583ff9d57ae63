// SPDX-License-Identifier: GPL-2.0
/* Netlink sockets, the switch for generated code, and modules. */
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/syscall.h>

#include "stress.h"

struct mnl_socket *route_sock, *netfilter_sock;
struct hc_sock *hookchain;

static __u32 requests[16384];
static struct nlmsghdr *last_request;
static int jit_switch;

void must(int err, const char *what)
{
	if (err < 0)
		errx(1, "%s: %s", what, strerror(-err));
}

/* The result lasts for the next 255 calls. */
const char *format(const char *fmt, ...)
{
	static char texts[256][256];
	static __u8 next;
	va_list args;

	va_start(args, fmt);
	vsnprintf(texts[next], sizeof(*texts), fmt, args);
	va_end(args);
	return texts[next++];
}

/* In the caller's namespace. Those that a parent opened stay its own. */
void sockets_open(void)
{
	route_sock = mnl_socket_open(NETLINK_ROUTE);
	netfilter_sock = mnl_socket_open(NETLINK_NETFILTER);
	if (!route_sock || !netfilter_sock)
		err(1, "netlink");
	MUST(hc_open(&hookchain));
}

static void *requests_end(void)
{
	return last_request ? mnl_nlmsg_get_payload_tail(last_request) : requests;
}

/* Append a message to those that request_send() will send. */
struct nlmsghdr *request_add(int type, int flags, const void *header, size_t size)
{
	last_request = mnl_nlmsg_put_header(requests_end());
	last_request->nlmsg_type = type;
	last_request->nlmsg_flags = NLM_F_REQUEST | flags;
	memcpy(mnl_nlmsg_put_extra_header(last_request, size), header, size);
	return last_request;
}

/* The kernel has answered when a send returns, and goes on with a dump as it is read. */
int request_send(struct mnl_socket *sock, mnl_cb_t callback, void *data)
{
	static __u32 reply[8192];
	int refusal = 0;
	ssize_t len;

	if (mnl_socket_sendto(sock, requests, requests_end() - (void *)requests) < 0)
		err(1, "sending a request");
	last_request = NULL;
	while ((len = recv(mnl_socket_get_fd(sock), reply, sizeof(reply), MSG_DONTWAIT)) > 0)
		if (mnl_cb_run(reply, len, 0, 0, callback, data) < 0 && !refusal)
			refusal = -errno;
	return refusal;
}

int transact(const struct hc_op *ops, unsigned int count, bool dry_run)
{
	struct hc_txn *txn = hc_txn_new();
	struct hc_list *list = NULL;
	int err;

	if (!txn)
		errx(1, "out of memory");
	for (unsigned int i = 0; i < count; i++)
		MUST(hc_txn_add(txn, &ops[i], sizeof(*ops)));
	err = dry_run ? hc_dry_run(hookchain, txn, 0, &list) : hc_commit(hookchain, txn, 0);
	hc_list_free(list);
	hc_txn_free(txn);
	return err;
}

/* The sysctl exists only in the initial namespace. */
void jit_open(void)
{
	int here = open("/proc/self/ns/net", O_RDONLY), initial = open("/proc/1/ns/net", O_RDONLY);

	if (setns(initial, CLONE_NEWNET))
		err(1, "entering the initial namespace");
	jit_switch = open("/proc/sys/net/core/hookchain_jit", O_WRONLY);
	if (jit_switch < 0 || setns(here, CLONE_NEWNET))
		err(1, "net.core.hookchain_jit");
	close(here);
	close(initial);
}

/* Returns when every pipeline runs that way. */
int jit_set(bool on)
{
	return pwrite(jit_switch, on ? "1" : "0", 1, 0) < 0 ? -errno : 0;
}

/* @path is that of its source, less the suffix. */
int module_load(const char *path, const char *parameters)
{
	const char *build = getenv("KERNEL_BUILD"), *out = getenv("HOOKCHAIN_OUT");
	int fd, result;

	if (!build || !out)
		errx(1, "run this with scripts/vm");
	fd = open(format("%s/modules/%s/%s.ko", out, basename(build), path), O_RDONLY);
	if (fd < 0)
		err(1, "%s", path);
	result = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	close(fd);
	return result;
}

int module_unload(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}
