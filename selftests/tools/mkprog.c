// SPDX-License-Identifier: GPL-2.0
/*
 * mkprog 'NAME [WORD...]'...
 *
 * Load a sched_cls program called NAME for each argument, and pin it as /sys/fs/bpf/NAME, with a
 * count of its runs in NAME_runs. With no WORD it lets every packet continue.
 *
 *	cont | ok | drop | stolen | pipe | NUMBER
 *				return this code
 *	redirect DEV | redirect-ingress DEV | redirect-peer DEV | redirect-neigh DEV | clone DEV
 *				call the helper, and return redirect unless a code follows
 *	action			load it as sched_act, for "action bpf"
 *	netkit DEV		also attach it inside the peer of this netkit device
 *	port N			act only on this UDP destination port; other packets continue
 *	digit UNIT CODE,...	the port's decimal digit at UNIT (1, 10...) picks the code
 *	mark N | classid N	set skb->mark or skb->tc_classid
 *	edit grow | edit push-vlan | edit pop-vlan
 *				call a helper that changes the packet; grow adds 1000 bytes
 *	log name		first write NAME to the trace buffer
 *	log tc_index | mark | queue | ethertype | length | wire-length | meta
 *				or NAME=VALUE; ethertype, length and meta use the data pointers
 */
#define _GNU_SOURCE
#include <limits.h>
#include <linux/pkt_cls.h>
#include <stdio.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "hook.h"
#include "words.h"

/* BPF_NETKIT_PEER, which is newer than Debian 12's headers. */
#define ATTACH_NETKIT_PEER	55

static char *next_word(char **rest)
{
	char *word = strtok_r(NULL, " ", rest);

	if (!word)
		errx(1, "a word is missing");
	return word;
}

static int parse_code(const char *word)
{
	static const int codes[] = {
		TC_ACT_UNSPEC, TC_ACT_OK, TC_ACT_SHOT, TC_ACT_STOLEN, TC_ACT_PIPE, TC_ACT_REDIRECT,
	};
	int i = word_find(word, WORDS("cont", "ok", "drop", "stolen", "pipe", "redirect"));

	return i < 0 ? word_number(word) : codes[i];
}

static void parse_digit(struct hook_config *config, char **rest)
{
	char *codes;

	config->digit = word_number(next_word(rest));
	codes = next_word(rest);
	for (int i = 0; i < 10; i++)
		config->verdict_by_digit[i] = parse_code(codes ? strsep(&codes, ",") : "cont");
}

static void parse_word(struct hook_config *config, const char *word, char **rest)
{
	int target = word_find(word, WORDS("redirect", "redirect-ingress", "redirect-peer",
					   "redirect-neigh", "clone"));

	if (target >= 0) {
		config->verdict = TC_ACT_REDIRECT;
		config->target = TO_EGRESS + target;
		config->ifindex = word_ifindex(next_word(rest));
	} else if (!strcmp(word, "action")) {
		config->type = BPF_PROG_TYPE_SCHED_ACT;
	} else if (!strcmp(word, "netkit")) {
		config->netkit = word_ifindex(next_word(rest));
	} else if (!strcmp(word, "port")) {
		config->port = word_number(next_word(rest));
	} else if (!strcmp(word, "digit")) {
		parse_digit(config, rest);
	} else if (!strcmp(word, "mark")) {
		config->mark = word_number(next_word(rest));
	} else if (!strcmp(word, "classid")) {
		config->classid = word_number(next_word(rest));
	} else if (!strcmp(word, "edit")) {
		config->edit = EDIT_GROW +
			       word_choice(next_word(rest), WORDS("grow", "push-vlan", "pop-vlan"));
	} else if (!strcmp(word, "log")) {
		config->log = LOG_NAME +
			      word_choice(next_word(rest),
					  WORDS("name", "tc_index", "mark", "queue", "ethertype",
						"length", "wire-length", "meta"));
	} else {
		config->verdict = parse_code(word);
	}
}

static void parse(struct hook_config *config, char *spec)
{
	char *rest, *word = strtok_r(spec, " ", &rest);

	if (!word || strlen(word) >= sizeof(config->name))
		errx(1, "a name has 1 to %zu characters", sizeof(config->name) - 1);
	memcpy(config->name, word, strlen(word));
	while ((word = strtok_r(NULL, " ", &rest)))
		parse_word(config, word, &rest);
}

static void pin(int fd, const char *name, const char *suffix)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/fs/bpf/%s%s", name, suffix);
	if (bpf_obj_pin(fd, path))
		err(1, "%s", path);
}

static void load(const char *file, const struct hook_config *config)
{
	struct bpf_object *object = bpf_object__open(file);
	struct bpf_program *program;
	int fd;

	if (!object ||
	    bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.config"),
				       config, sizeof(*config)) ||
	    bpf_object__load(object))
		err(1, "%s", file);

	/* libbpf cannot rename a program, so load its relocated instructions again. */
	program = bpf_object__next_program(object, NULL);
	fd = bpf_prog_load(config->type, config->name, "GPL",
			   bpf_program__insns(program), bpf_program__insn_cnt(program), NULL);
	if (fd < 0)
		err(1, "%s", config->name);
	if (config->netkit && bpf_prog_attach(fd, config->netkit, ATTACH_NETKIT_PEER, 0))
		err(1, "attaching %s", config->name);
	pin(fd, config->name, "");
	pin(bpf_object__find_map_fd_by_name(object, "runs"), config->name, "_runs");
	close(fd);
	bpf_object__close(object);
}

int main(int argc, char **argv)
{
	const char *out = getenv("HOOKCHAIN_OUT");
	char file[PATH_MAX];

	if (!out)
		errx(1, "run this with scripts/vm");
	snprintf(file, sizeof(file), "%s/selftests/tools/hook.bpf.o", out);
	for (int i = 1; i < argc; i++) {
		struct hook_config config = {
			.type = BPF_PROG_TYPE_SCHED_CLS, .verdict = TC_ACT_UNSPEC,
		};

		parse(&config, argv[i]);
		load(file, &config);
	}
	return 0;
}
