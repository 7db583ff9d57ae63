// SPDX-License-Identifier: GPL-2.0
/* hookctl: show and change the pipelines that filter a network device's packets. */
#include <fcntl.h>
#include <getopt.h>
#include <locale.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "hookctl.h"

struct options options;

static void do_help(char **words);

static const struct command {
	const char *name;
	void (*run)(char **words);
} commands[] = {
	{ "show", do_show },
	{ "attach", do_change },
	{ "replace", do_change },
	{ "detach", do_change },
	{ "place", do_change },
	{ "unplace", do_change },
	{ "flush", do_change },
	{ "apply", do_apply },
	{ "confirm", do_confirm },
	{ "save", do_save },
	{ "restore", do_restore },
	{ "unhook", do_unhook },
	{ "monitor", do_monitor },
	{ "trace", do_trace },
	{ "check", do_check },
	{ "metrics", do_metrics },
	{ "names", do_names },
	{ "help", do_help },
};

void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		fail(BAD_INPUT, "cannot write the output: %m");
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	fail(BAD_INPUT, "unknown command '%s': try 'hookctl help'", name);
}

static void do_help(char **words)
{
	print_help(stdout, words[1] ? find_command(words[1])->name : NULL);
}

static void run_command(char **words, void *data)
{
	const struct command *command = find_command(words[0]);

	context.command = command->name;
	command->run(words);
	flush_output();
	scratch_free();
	context.command = NULL;
}

/* Unlike ip(8) this mounts no new /sys, which would hide the pins in /sys/fs/bpf. */
static void enter_netns(const char *name)
{
	char *path = format("/run/netns/%s", name);
	int fd;

	if (!*name || strchr(name, '/'))
		fail(BAD_INPUT, "'%s' is not a network namespace's name", name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		fail(BAD_INPUT, "cannot open network namespace '%s': %m", name);
	if (setns(fd, CLONE_NEWNET))
		fail(REFUSED, "cannot enter network namespace '%s': %m", name);
	close(fd);
	free(path);
}

/* A transaction holds a descriptor for each distinct program and map. */
static void raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int next_option(int argc, char **argv)
{
	static const struct option names[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "pretty", no_argument, NULL, 'p' },
		{ "stats", no_argument, NULL, 's' },
		{ "statistics", no_argument, NULL, 's' },
		{ "details", no_argument, NULL, 'd' },
		{ "netns", required_argument, NULL, 'n' },
		{ "batch", required_argument, NULL, 'b' },
		{ "Version", no_argument, NULL, 'V' },
		{ "version", no_argument, NULL, 'V' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const char *word = argv[optind];
	int option = getopt_long_only(argc, argv, "+:jpsdn:b:Vh", names, NULL);

	if (option == ':')
		fail(BAD_INPUT, "option '%s' needs a value", word);
	if (option == '?')
		fail(BAD_INPUT, "unknown option '%s': try 'hookctl help'", word);
	return option;
}

static void parse_options(int argc, char **argv, const char **batch)
{
	for (;;) {
		switch (next_option(argc, argv)) {
		case 'j':
			options.json = true;
			break;
		case 'p':
			options.pretty = true;
			break;
		case 's':
			options.stats = true;
			break;
		case 'd':
			options.details = true;
			break;
		case 'n':
			options.netns = optarg;
			break;
		case 'b':
			*batch = optarg;
			break;
		case 'V':
			puts("hookctl " VERSION);
			exit(0);
		case 'h':
			print_help(stdout, NULL);
			exit(0);
		default:
			return;
		}
	}
}

int main(int argc, char **argv)
{
	const char *batch = NULL;

	/* Names are read as UTF-8 whatever the user's locale, as JSON requires. */
	setlocale(LC_CTYPE, "C.UTF-8");
	parse_options(argc, argv, &batch);
	if (batch && argv[optind])
		fail(BAD_INPUT, "-b takes its commands from the file, but '%s' follows",
		     argv[optind]);
	if (!batch && !argv[optind]) {
		print_help(stderr, NULL);
		return BAD_INPUT;
	}

	raise_file_limit();
	if (options.netns)
		enter_netns(options.netns);
	if (batch)
		read_lines(batch, &context.batch, run_command, NULL);
	else
		run_command(argv + optind, NULL);
	return 0;
}
