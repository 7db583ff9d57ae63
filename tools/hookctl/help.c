// SPDX-License-Identifier: GPL-2.0
/* The usage of hookctl, or of one command with the terms that it uses. */
#include <string.h>

#include "hookctl.h"

static const char *const synopses[] = {
	"show    [dev DEV [POINT]]",
	"attach  dev DEV POINT [name NAME] PROGRAM [POSITION] [OPTION...] [GUARD...]",
	"replace dev DEV POINT name NAME PROGRAM [POSITION] [OPTION...] [GUARD...]",
	"detach  dev DEV POINT name NAME [standing] [owner NAME] [GUARD...]",
	"place   dev DEV POINT SELECTOR [POSITION] [OPTION...] [GUARD...]",
	"unplace dev DEV POINT SELECTOR [standing] [owner NAME] [GUARD...]",
	"flush   owner NAME [dry-run] [confirm SECONDS]",
	"apply   FILE [GUARD...]",
	"confirm",
	"save    [owner NAME]...",
	"restore {FILE | DIRECTORY}... [standing] [dry-run] [skip-missing] [confirm SECONDS]",
	"unhook  dev DEV POINT id ID",
	"monitor",
	"trace   [dev DEV [POINT]] [filter 'PCAP EXPRESSION'] [count N] [write PATH]",
	"check",
	"metrics [dev DEV [POINT]] [sum]",
	"names   {devices | owners | entries | attachments | placements} [dev DEV [POINT]]",
	"help    [COMMAND]",
};

/* A term comes after those that use it. */
static const struct term {
	const char *name;
	const char *meaning;
} terms[] = {
	{ "DEV", "a name, or a pattern such as 'lxc*'" },
	{ "POINT", "early | ingress | egress | xmit" },
	{ "PROGRAM", "obj PATH [prog NAME | sec SECTION] | pinned PATH | id ID |\n"
		     "            filter 'PCAP EXPRESSION' {ok | drop}" },
	{ "POSITION", "first | last | before SELECTOR | after SELECTOR" },
	{ "OPTION", "mandatory | optional | observer | on-ok skip {KINDS | all | none} |\n"
		    "            bypass {KINDS | all} [here | egress] [mark VALUE[/MASK]] |\n"
		    "            protected | required | disabled | standing | owner NAME" },
	{ "GUARD", "if-generation N | dry-run | skip-missing | confirm SECONDS" },
	{ "SELECTOR", "KIND[:GLOB], such as tc, 'tcx:cil_*' or 'nft:netdev/edge/*'" },
	{ "KINDS", "KIND[,KIND...]" },
	{ "KIND", "tcx | tc | nft | bpf | module" },
	{ "FILE", "a file with one command on each line, or - for standard input" },
	{ "DIRECTORY", "its *.conf files, in the order of their names" },
	{ "SECONDS", "how long until the change is undone, unless 'hookctl confirm' follows" },
};

static void print_terms(FILE *out, const char *synopsis)
{
	bool used[ARRAY_SIZE(terms)];

	for (size_t i = 0; i < ARRAY_SIZE(terms); i++) {
		used[i] = !synopsis || strstr(synopsis, terms[i].name);
		for (size_t j = 0; j < i; j++)
			used[i] |= used[j] && strstr(terms[j].meaning, terms[i].name);
		if (used[i])
			fprintf(out, "%-8s := %s\n", terms[i].name, terms[i].meaning);
	}
}

void print_help(FILE *out, const char *command)
{
	for (size_t i = 0; command && i < ARRAY_SIZE(synopses); i++) {
		if (!strncmp(synopses[i], command, strlen(command))) {
			fprintf(out, "Usage: hookctl %s\n", synopses[i]);
			print_terms(out, synopses[i]);
			return;
		}
	}

	fputs("Usage: hookctl [-j] [-p] [-s] [-d] [-n NETNS] {COMMAND | -b FILE}\n"
	      "       hookctl -V\n\n"
	      "  -j  JSON      -s  statistics   -n  in a network namespace\n"
	      "  -p  indented  -d  details      -b  run each line of a file\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(synopses); i++)
		fprintf(out, "  %s\n", synopses[i]);
	fputc('\n', out);
	print_terms(out, NULL);
}
