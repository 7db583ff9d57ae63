// SPDX-License-Identifier: GPL-2.0
/* Start a trace, receive its records, and say how many were lost. */
#include <errno.h>
#include <linux/sock_diag.h>
#include <stdlib.h>

#include "internal.h"

/* The kernel doubles this, and lets records fill half. */
#define QUEUE_SIZE	(2 * 1024 * 1024)

/* Room for all of a request but its filter. */
#define REQUEST_SIZE	512

/* That of the first struct hc_trace. */
#define MIN_TRACE_SIZE	(offsetof(struct hc_trace, sees_vlan) + sizeof(uint64_t))

static int send_start(struct hc_sock *sock, const struct hc_trace *trace)
{
	const struct hc_op filter = {
		.ether = trace->ether,
		.raw_ip = trace->raw_ip,
		.sees_vlan = trace->sees_vlan,
		.verdict = HOOKCHAIN_VERDICT_OK,
	};
	void *buf = calloc(1, REQUEST_SIZE + hc_op_size(&filter));
	struct nlmsghdr *req;
	int err;

	if (!buf)
		return hc_fail(sock, -ENOMEM, NULL);
	req = hc_put_header(buf, sock->family, HOOKCHAIN_CMD_TRACE_START, NLM_F_ACK);
	mnl_attr_put_u32(req, HOOKCHAIN_A_SNAP_LEN, trace->snap_len);
	hc_encode_filter(req, HOOKCHAIN_A_FILTER, &filter);

	if (hc_op_size(&filter) > UINT16_MAX)
		err = hc_fail(sock, -EMSGSIZE, "the filter is too long");
	else
		err = hc_put_scope(sock, req, trace->dev, trace->point) ?:
		      hc_request(sock, req, NULL, NULL);
	free(buf);
	return err;
}

/* The kernel counts lost records as the socket's drops. */
static uint32_t read_drops(const struct hc_sock *sock)
{
	uint32_t info[SK_MEMINFO_VARS] = {};
	socklen_t len = sizeof(info);

	getsockopt(hc_fd(sock), SOL_SOCKET, SO_MEMINFO, info, &len);
	return info[SK_MEMINFO_DROPS];
}

int hc_trace_start(struct hc_sock *sock, const struct hc_trace *given, size_t size)
{
	uint32_t drops = read_drops(sock);
	struct hc_trace trace = {};
	int err = hc_import(&trace, sizeof(trace), given, size, MIN_TRACE_SIZE);

	if (err)
		return hc_fail(sock, err, NULL);

	hc_grow_buffer(sock, SO_RCVBUFFORCE, SO_RCVBUF, QUEUE_SIZE);
	err = send_start(sock, &trace);
	if (!err)
		sock->trace = (struct hc_trace_state) { .started = true, .drops = drops };
	return err;
}

/* The kernel has done it when the send returns, so there is no answer to look for. */
int hc_trace_stop(struct hc_sock *sock)
{
	uint32_t buf[HC_HEADER_LEN / sizeof(uint32_t)];
	struct nlmsghdr *req = hc_put_header(buf, sock->family, HOOKCHAIN_CMD_TRACE_STOP, 0);

	if (!sock->trace.started)
		return hc_fail(sock, -EINVAL, "the socket has no trace");
	if (!sock->trace.stopped && mnl_socket_sendto(sock->nl, req, req->nlmsg_len) < 0)
		return hc_fail(sock, -errno, NULL);
	sock->trace.stopped = true;
	return 0;
}

/* Makes a record of the loss if @drops, which wraps round, is news. */
static bool note_loss(struct hc_trace_state *trace, uint32_t drops)
{
	int32_t more = drops - trace->drops;

	if (more <= 0)
		return false;
	trace->drops = drops;
	trace->record = (struct hc_record) { .lost = more };
	return true;
}

/* A loss that no later record tells of is found when the queue is empty. */
static int receive_record(struct hc_sock *sock)
{
	struct hc_trace_state *trace = &sock->trace;
	int err = trace->held ? 0 : hc_receive(sock, MSG_DONTWAIT, &trace->held);

	if (err == -EAGAIN && note_loss(trace, read_drops(sock)))
		return 0;
	if (err == -EAGAIN)
		err = trace->stopped ? -ENODATA : hc_receive(sock, 0, &trace->held);
	if (err)
		return err;

	if (note_loss(trace, hc_uint(hc_attr(trace->held, GENL_HDRLEN, HOOKCHAIN_A_LOST))))
		return 0;
	trace->record = hc_decode_record(&trace->pool, trace->held);
	trace->held = NULL;
	return trace->pool.exhausted ? -ENOMEM : 0;
}

int hc_next_record(struct hc_sock *sock, const struct hc_record **record)
{
	int err;

	if (!sock->trace.started)
		return hc_fail(sock, -EINVAL, "the socket has no trace");

	hc_pool_free(&sock->trace.pool);
	sock->trace.pool.exhausted = false;
	err = receive_record(sock);

	/* The kernel reports this ahead of the records that are queued. */
	if (err == -ENODEV) {
		sock->trace.device_gone = true;
		err = hc_trace_stop(sock) ?: receive_record(sock);
	}
	if (err == -ENODATA) {
		sock->trace.started = false;
		return sock->trace.device_gone ? hc_fail(sock, -ENODEV, "the device has gone") :
						 hc_fail(sock, err, "the trace has ended");
	}
	if (err)
		return hc_fail(sock, err, NULL);
	*record = &sock->trace.record;
	return 0;
}
