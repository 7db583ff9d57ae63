// SPDX-License-Identifier: GPL-2.0
/* hookctl trace: each packet's way through each pipeline, until a count or a signal ends it. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "survey/survey.h"

/* Enough for a summary, past tags and IPv6 extension headers. */
#define SUMMARY_SNAP_LEN	256

struct request {
	struct scope scope;
	const char *expression;
	const char *path;
	bool has_count;
	uint64_t count;
};

static atomic_bool interrupted;

static bool take_part(char ***words, struct request *request)
{
	if (take(words, "filter")) {
		once(request->expression, "filter");
		request->expression = take_value(words, "the filter's expression");
	} else if (take(words, "count")) {
		once(request->has_count, "count");
		request->has_count = true;
		request->count = take_number(words, "the count", UINT64_MAX);
	} else if (take(words, "write")) {
		once(request->path, "write");
		request->path = take_text(words, "the file's name", SIZE_MAX);
	} else {
		return false;
	}
	return true;
}

static struct hc_sock *start(const struct request *request)
{
	struct hc_trace trace = {
		.dev = request->scope.dev,
		.point = request->scope.point,
		.snap_len = request->path ? HOOKCHAIN_MAX_SNAP_LEN : SUMMARY_SNAP_LEN,
	};
	struct hc_sock *sock;

	if (request->expression) {
		const struct filter *filter = filter_compile(request->expression);

		trace.ether = filter->ether.len ? &filter->ether : NULL;
		trace.raw_ip = filter->raw_ip.len ? &filter->raw_ip : NULL;
		trace.sees_vlan = filter->sees_vlan;
	}

	sock = new_connection();
	if (hc_trace_start(sock, &trace, sizeof(trace)))
		fail_in_scope(sock, request->scope);
	fcntl(hc_fd(sock), F_SETFL, O_NONBLOCK);
	return sock;
}

static void interrupt(int signal)
{
	interrupted = true;
}

/* A second signal kills. */
static void handle_signals(void (*handler)(int signal))
{
	const struct sigaction action = {
		.sa_handler = handler,
		.sa_flags = SA_RESTART | SA_RESETHAND,
	};

	interrupted = false;
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

/* Output is flushed only here, so that a flood is written in large pieces. */
static void wait_for_more(struct hc_sock *sock)
{
	struct pollfd fd = { .fd = hc_fd(sock), .events = POLLIN };
	sigset_t all, usual;

	capture_flush();
	flush_output();

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &usual);
	if (!interrupted)
		ppoll(&fd, 1, NULL, &usual);
	sigprocmask(SIG_SETMASK, &usual, NULL);
}

/* Returns how many records it printed, or -1 at the end of a trace that was stopped. */
static int follow(struct hc_sock *sock, bool printing)
{
	const struct hc_record *record;
	int err = hc_next_record(sock, &record);

	if (err == -ENODATA)
		return -1;
	if (err == -EAGAIN) {
		wait_for_more(sock);
		return 0;
	}
	if (err)
		fail(REFUSED, "%s", hc_error(sock));

	if (record->lost && printing)
		printer()->lost_records(record->lost);
	else if (record->lost)
		fprintf(stderr, "hookctl: lost %ju records\n", (uintmax_t)record->lost);
	if (record->lost)
		return 0;

	capture_write(record);
	if (printing)
		printer()->record(record);
	scratch_free();
	return 1;
}

static void trace(const struct request *request)
{
	bool printing = !request->path || strcmp(request->path, "-");
	struct hc_sock *sock = start(request);
	const char *dev = request->scope.dev;
	uint64_t left = request->has_count ? request->count : UINT64_MAX;

	if (request->path)
		capture_open(request->path, dev && need_link(dev)->is_ether);
	handle_signals(interrupt);
	fputs("hookctl: tracing\n", stderr);

	for (int got = 0; left && got >= 0; left -= got > 0) {
		if (interrupted && hc_trace_stop(sock))
			fail(REFUSED, "%s", hc_error(sock));
		got = follow(sock, printing);
	}

	handle_signals(SIG_DFL);
	capture_close();
	hc_close(sock);
}

void do_trace(char **words)
{
	struct request request = {};

	words++;
	request.scope = take_scope(&words);
	while (*words)
		if (!take_part(&words, &request))
			unexpected(words, NULL);
	trace(&request);
}
