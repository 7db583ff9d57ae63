// SPDX-License-Identifier: GPL-2.0
/*
 * "confirm SECONDS" and hookctl confirm. A watcher process first leaves the session and
 * only then commits the change, so there is no moment at which the change is in force and
 * could outlive it. It holds the namespace's lock and listens on its socket: a connection
 * confirms. Both are in a directory that only root can enter.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include "policy.h"

#define RUN_DIR		"/run/hookchain"
/* By way of init, since "ip netns exec" mounts a /sys with no cgroups in it. */
#define ROOT_CGROUP	"/proc/1/root/sys/fs/cgroup/cgroup.procs"

struct trial {
	struct undo undo;
	struct sockaddr_un address;
	int lock;
	int listener;
};

/* The watcher keeps the namespace alive, so its inode number is not used again meanwhile. */
static struct sockaddr_un netns_address(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct stat netns;

	if (stat("/proc/self/ns/net", &netns))
		fail(REFUSED, "cannot identify the network namespace: %m");
	snprintf(address.sun_path, sizeof(address.sun_path), RUN_DIR "/confirm-%ju",
		 (uintmax_t)netns.st_ino);
	return address;
}

static void take_lock(struct trial *trial)
{
	const char *path = phrase("%s.lock", trial->address.sun_path);

	if (mkdir(RUN_DIR, 0700) && errno != EEXIST)
		fail(REFUSED, "cannot create " RUN_DIR ": %m");
	trial->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (trial->lock < 0)
		fail(REFUSED, "cannot open '%s': %m", path);
	if (!flock(trial->lock, LOCK_EX | LOCK_NB))
		return;
	if (errno != EWOULDBLOCK)
		fail(REFUSED, "cannot lock '%s': %m", path);
	fail(REFUSED, "another change awaits confirmation: %s",
	     "run 'hookctl confirm', or wait until it is undone");
}

static void start_listening(struct trial *trial)
{
	unlink(trial->address.sun_path);
	trial->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (trial->listener < 0 ||
	    bind(trial->listener, (struct sockaddr *)&trial->address, sizeof(trial->address)) ||
	    listen(trial->listener, 1))
		fail(REFUSED, "cannot listen on '%s': %m", trial->address.sun_path);
}

/* Returns an errno, or 0. */
static int write_setting(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int err = fd < 0 || write(fd, value, strlen(value)) < 0 ? errno : 0;

	close(fd);
	return err;
}

/* Returns a descriptor for the signals that ask the watcher to end. */
static int leave_session(void)
{
	int err = write_setting(ROOT_CGROUP, "0"), fd;
	sigset_t signals;

	if (err && err != ENOENT)
		notice("cannot leave this cgroup (%s): SIGKILL to it would prevent the undoing",
		       strerror(err));
	setsid();
	/* Where this is not allowed, the watcher is at least no likelier a victim than others. */
	write_setting("/proc/self/oom_score_adj", "-1000");
	if (chdir("/"))
		fail(REFUSED, "cannot change directory: %m");

	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		fail(REFUSED, "cannot wait for signals: %m");
	return fd;
}

/* Whoever reads our output would otherwise wait for the watcher. */
static void leave_terminal(int null)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
}

/* Returns the connection that confirms, or -1. A signal ends the wait early. */
static int await_confirmation(int listener, int signals, unsigned int seconds)
{
	struct pollfd fds[] = {
		{ .fd = listener, .events = POLLIN },
		{ .fd = signals, .events = POLLIN },
	};

	if (poll(fds, ARRAY_SIZE(fds), seconds * 1000) <= 0 || !fds[0].revents)
		return -1;
	return accept4(listener, NULL, NULL, SOCK_CLOEXEC);
}

/* Writes a byte to @report once the change is in force. */
static noreturn void watch(struct trial *trial, struct transaction *txn, int report)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC), signals = leave_session(), client;

	/* The parent goes on using its socket. */
	disconnect();
	transaction_commit(txn);
	leave_terminal(null);
	send(report, "", 1, MSG_NOSIGNAL);

	client = await_confirmation(trial->listener, signals, txn->how.confirm);
	if (client < 0) {
		openlog("hookctl", LOG_PID, LOG_DAEMON);
		syslog(LOG_WARNING, undo_run(&trial->undo) ? "undid an unconfirmed change" :
							     "could not undo all of a change");
	}
	unlink(trial->address.sun_path);
	flock(trial->lock, LOCK_UN);
	if (client >= 0)
		send(client, "", 1, MSG_NOSIGNAL);
	/* exit() would move the parent's place in the file of a batch. */
	_exit(0);
}

static bool receives_byte(int fd)
{
	char byte;

	return read(fd, &byte, 1) == 1;
}

/* A watcher that ends before it reports has said why. */
static noreturn void share_fate(pid_t watcher)
{
	int status;

	if (waitpid(watcher, &status, 0) == watcher && WIFEXITED(status))
		exit(WEXITSTATUS(status));
	fail(REFUSED, "the watcher was killed: see whether the change was made");
}

static pid_t start_watcher(struct trial *trial, struct transaction *txn)
{
	int ends[2];
	pid_t watcher = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();

	if (watcher < 0)
		fail(REFUSED, "cannot start the watcher: %m");
	if (!watcher)
		watch(trial, txn, ends[1]);
	close(ends[1]);
	close(trial->listener);
	close(trial->lock);
	if (!receives_byte(ends[0]))
		share_fate(watcher);
	close(ends[0]);
	return watcher;
}

void commit_on_trial(struct transaction *txn)
{
	struct trial trial = { .address = netns_address() };
	pid_t watcher;

	transaction_build(txn);
	take_lock(&trial);
	undo_prepare(&trial.undo, txn);
	start_listening(&trial);
	watcher = start_watcher(&trial, txn);
	undo_free(&trial.undo);
	notice("run '%s confirm' within %u s, or process %d undoes this", tool("hookctl"),
	       txn->how.confirm, watcher);
}

void do_confirm(char **words)
{
	struct sockaddr_un address;
	int fd;

	if (words[1])
		unexpected(words + 1, NULL);
	address = netns_address();
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address))) {
		if (errno != ENOENT && errno != ECONNREFUSED)
			fail(REFUSED, "cannot connect to '%s': %m", address.sun_path);
	} else if (receives_byte(fd)) {
		close(fd);
		return;
	}
	fail(REFUSED, "no change awaits confirmation here: one whose time is up has been undone");
}
