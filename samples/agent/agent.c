// SPDX-License-Identifier: GPL-2.0
/*
 * A node agent: attach a program to the ingress of some devices, all or none,
 * and report every change until killed.
 *
 *	cc agent.c $(pkg-config --cflags --libs libhookchain libbpf) -o hookchain-agent
 *	./hookchain-agent agent.bpf.o eth0 'lxc*'
 *
 * Its entries go when it dies, however it dies. With -p they stay, and the next
 * run replaces them in place.
 */
#include <bpf/libbpf.h>
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <libhookchain.h>
#include <stdio.h>
#include <string.h>

static struct hc_sock *open_socket(void)
{
	struct hc_sock *sock;
	int error = hc_open(&sock);

	if (error == -EPROTONOSUPPORT)
		errx(1, "this kernel has no hookchain");
	if (error)
		errx(1, "cannot open a socket: %s", strerror(-error));
	return sock;
}

static int load_program(const char *path)
{
	struct bpf_object *object = bpf_object__open_file(path, NULL);
	struct bpf_program *prog;

	if (!object || bpf_object__load(object))
		err(1, "cannot load %s", path);
	prog = bpf_object__next_program(object, NULL);
	if (!prog)
		errx(1, "%s has no program", path);
	return bpf_program__fd(prog);
}

static void attach(struct hc_sock *sock, int prog_fd, char **devs, bool persistent)
{
	struct hc_txn *txn = hc_txn_new();
	struct hc_op op = {
		.action = HOOKCHAIN_ACTION_REPLACE,
		.point = HOOKCHAIN_POINT_INGRESS,
		.name = "agent",
		.owner = "agent",
		.prog_fd = prog_fd,
		.flags = HOOKCHAIN_FLAG_OBSERVER | (persistent ? 0 : HOOKCHAIN_FLAG_BOUND),
	};

	if (!txn)
		errx(1, "out of memory");
	for (int i = 0; devs[i]; i++) {
		int error;

		op.dev = devs[i];
		error = hc_txn_add(txn, &op, sizeof(op));
		if (error)
			errx(1, "%s: %s", devs[i], strerror(-error));
	}
	if (hc_commit(sock, txn, 0))
		errx(1, "%s: %s", hc_error_op(sock) < 0 ? "cannot attach" : devs[hc_error_op(sock)],
		     hc_error(sock));
	hc_txn_free(txn);
}

/* Other people choose the names, so they must not reach a terminal as they are. */
static void print_word(const char *word, char after)
{
	for (word = word ?: "?"; *word; word++)
		putchar(isprint((unsigned char)*word) ? *word : '?');
	putchar(after);
}

static void report(const struct hc_event *event)
{
	const struct hc_pipeline *pipeline = event->pipeline;

	for (const struct hc_change *change = pipeline->changes; change; change = change->next) {
		print_word(hc_event_name(change->event), ' ');
		print_word(pipeline->dev, ' ');
		print_word(hc_point_name(pipeline->point), ' ');
		print_word(change->entry ? change->entry->name : "placement", ' ');
		print_word("by", ' ');
		print_word(event->comm, '\n');
	}
}

int main(int argc, char **argv)
{
	bool persistent = argc > 1 && !strcmp(argv[1], "-p");
	struct hc_sock *control, *events;
	char **args = argv + 1 + persistent;

	if (argc < 3 + persistent)
		errx(1, "usage: hookchain-agent [-p] OBJECT DEV...");
	setvbuf(stdout, NULL, _IOLBF, 0);

	/* Listen first, so that no change falls between attaching and watching. */
	events = open_socket();
	if (hc_listen(events))
		errx(1, "cannot listen: %s", hc_error(events));
	control = open_socket();
	attach(control, load_program(args[0]), args + 1, persistent);
	puts("attached");

	for (;;) {
		const struct hc_event *event;
		int error = hc_next_event(events, &event);

		if (!error)
			report(event);
		else if (error == -ENOBUFS)
			puts("lost events");
		else if (error != -EINTR)
			errx(1, "%s", hc_error(events));
	}
}
