// SPDX-License-Identifier: GPL-2.0
/* Reach hookchain, or say why not. */
#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hookctl.h"

/* Opened on first use, so that help and syntax errors need no hookchain. */
static struct hc_sock *shared;

/* NULL if the kernel has no hookchain. */
static struct hc_sock *try_to_connect(void)
{
	struct hc_sock *sock;
	int err = hc_open(&sock);

	if (err && err != -EPROTONOSUPPORT)
		fail(REFUSED, "cannot open a netlink socket: %s", strerror(-err));
	return sock;
}

bool has_hookchain(void)
{
	shared = shared ?: try_to_connect();
	return shared;
}

struct hc_sock *new_connection(void)
{
	struct hc_sock *sock = try_to_connect();

	if (!sock)
		fail(REFUSED, "this kernel has no hookchain (CONFIG_HOOKCHAIN): only show works");
	return sock;
}

struct hc_sock *connection(void)
{
	shared = shared ?: new_connection();
	return shared;
}

void disconnect(void)
{
	hc_close(shared);
	shared = NULL;
}

/* If so, lines here may be of less privilege than ours, and the kernel does not say which. */
bool netns_is_a_containers(void)
{
	int net = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	int owner = ioctl(net, NS_GET_USERNS);
	struct stat ours, theirs;
	bool differ = !fstat(owner, &theirs) && !stat("/proc/self/ns/user", &ours) &&
		      ours.st_ino != theirs.st_ino;

	close(owner);
	close(net);
	return differ;
}

void fail_in_scope(const struct hc_sock *sock, struct scope scope)
{
	if (scope.dev)
		fail(REFUSED, "dev %s: %s", scope.dev, hc_error(sock));
	fail(REFUSED, "%s", hc_error(sock));
}

struct hc_list *get_pipelines(struct scope scope, unsigned int flags)
{
	struct hc_list *list;

	if (hc_get_pipelines(connection(), scope.dev, scope.point, flags, &list))
		fail_in_scope(connection(), scope);
	return list;
}

/* Whether some standing lines were given for just that name or pattern, and point. */
bool is_in_scope(const struct hc_pipeline *standing, struct scope scope)
{
	return (!scope.dev || !strcmp(standing->dev, scope.dev)) &&
	       (scope.point == HC_ANY_POINT || (int)standing->point == scope.point);
}

struct hc_list *get_standing(void)
{
	struct hc_list *list;

	if (hc_get_standing(connection(), &list))
		fail(REFUSED, "%s", hc_error(connection()));
	return list;
}
