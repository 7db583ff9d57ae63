// SPDX-License-Identifier: GPL-2.0
/* Receive events, and say where some were lost. */
#include <errno.h>

#include "internal.h"

#define QUEUE_SIZE	(1024 * 1024)

int hc_listen(struct hc_sock *sock)
{
	if (sock->trace.started)
		return hc_fail(sock, -EBUSY, "a socket that traces cannot listen");
	hc_grow_buffer(sock, SO_RCVBUFFORCE, SO_RCVBUF, QUEUE_SIZE);
	if (mnl_socket_setsockopt(sock->nl, NETLINK_ADD_MEMBERSHIP, &sock->group,
				  sizeof(sock->group)))
		return hc_fail(sock, -errno, NULL);
	sock->listening = true;
	return 0;
}

/*
 * The kernel reports an overflow ahead of the older events in the queue, and
 * drops new ones in silence until the queue is empty. So the report waits until
 * then, or until the next overflow: state that is read after it misses nothing.
 */
static int receive_event(struct hc_sock *sock, const struct nlmsghdr **nlh)
{
	int err = hc_receive(sock, sock->lost ? MSG_DONTWAIT : 0, nlh);

	if (err == -ENOBUFS && !sock->lost) {
		sock->lost = true;
		err = hc_receive(sock, MSG_DONTWAIT, nlh);
	}
	if (err == -EAGAIN && sock->lost) {
		sock->lost = false;
		return -ENOBUFS;
	}
	return err;
}

int hc_next_event(struct hc_sock *sock, const struct hc_event **event)
{
	const struct nlmsghdr *nlh = NULL;
	int err;

	if (!sock->listening)
		return hc_fail(sock, -EINVAL, "the socket does not listen");
	err = receive_event(sock, &nlh);
	if (err)
		return hc_fail(sock, err, err == -ENOBUFS ? "events were lost" : NULL);

	hc_list_free(sock->event_list);
	sock->event_list = hc_list_new();
	if (!sock->event_list || hc_list_add(nlh, sock->event_list))
		return hc_fail(sock, -ENOMEM, NULL);

	sock->event.pipeline = hc_list_first(sock->event_list);
	sock->event.pid = hc_uint(hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_PID));
	sock->event.comm = hc_string(hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_COMM)) ?: "";
	*event = &sock->event;
	return 0;
}
