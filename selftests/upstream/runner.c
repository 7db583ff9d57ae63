// SPDX-License-Identifier: GPL-2.0
/*
 * upstream-runner FUNCTION NAME
 *
 * Call one test function of the kernel's bpf/prog_tests, and give it what it
 * expects of test_progs. Its log goes to standard output. Descriptor 3 gets a
 * line "NAME pass|fail|skip", or one for each subtest if it has any.
 */
#include <dlfcn.h>
#include <err.h>
#include <network_helpers.h>
#include <test_progs.h>

#define RESULTS_FD 3

struct netns_obj {
	char *name;
	struct nstoken *token;
};

static const char *test_name;
static const char *subtest_name;
static int subtests;
static bool failed, skipped;

void test__fail(void)
{
	failed = true;
}

void test__skip(void)
{
	skipped = true;
}

/* Subtests are numbered, since their names repeat. */
static void report(void)
{
	const char *result = failed ? "fail" : skipped ? "skip" : "pass";

	if (subtests)
		dprintf(RESULTS_FD, "%s.%d.%s %s\n", test_name, subtests, subtest_name, result);
	else
		dprintf(RESULTS_FD, "%s %s\n", test_name, result);
	failed = false;
	skipped = false;
}

bool test__start_subtest(const char *name)
{
	if (subtests)
		report();
	subtests++;
	subtest_name = name;
	return true;
}

struct netns_obj *netns_new(const char *name, bool enter)
{
	struct netns_obj *netns = calloc(1, sizeof(*netns));

	if (!netns || make_netns(name))
		errx(1, "cannot make the namespace %s", name);
	netns->name = strdup(name);
	netns->token = enter ? open_netns(name) : NULL;
	if (!netns->name || (enter && !netns->token))
		errx(1, "cannot use the namespace %s", name);
	return netns;
}

void netns_free(struct netns_obj *netns)
{
	close_netns(netns->token);
	remove_netns(netns->name);
	free(netns->name);
	free(netns);
}

int write_sysctl(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || dprintf(fd, "%s", value) < 0)
		err(1, "%s", path);
	return close(fd);
}

int main(int argc, char **argv)
{
	void (*test)(void);

	if (argc != 3)
		errx(1, "usage: FUNCTION NAME");
	test = dlsym(RTLD_DEFAULT, argv[1]);
	if (!test)
		errx(1, "%s", dlerror());
	test_name = argv[2];

	setlinebuf(stdout);
	test();
	report();
	return 0;
}
