// SPDX-License-Identifier: GPL-2.0
/* hookctl save: the lines that restore reads back, and a word about each that it could not. */
#include <errno.h>
#include <linux/magic.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "policy.h"

/* Whoever reads the file later is told as well. */
static void remark(const char *text)
{
	notice("%s", text);
	printf("# %s\n", escaped(text));
}

static void remark_once(const char *text)
{
	void **said = memo_slot(format("said %s", text));

	if (!*said)
		remark(text);
	*said = said;
}

/* One line that restore cannot load would cost the whole file. */
static const char *check_file(const char *path)
{
	struct statfs fs;

	if (*path != '/')
		return phrase("its path %s is relative, to an unknown directory", shell_word(path));
	if (statfs(path, &fs))
		return phrase("%s: %s", shell_word(path), strerror(errno));
	if (fs.f_type == BPF_FS_MAGIC || fs.f_type == TMPFS_MAGIC)
		remark_once(phrase("%s will not outlast a reboot, and restore fails without it",
				   shell_word(path)));
	return NULL;
}

/* libpcap does not tell whether it looked a name up, so go by letters that no address has. */
static void check_expression(const char *expression)
{
	static const char host_name[] = "(\\<host +|\\.)[[:xdigit:]]*[g-z]|[g-z][[:alnum:]-]*\\.";
	void **checked = memo_slot(format("checked %s", expression));
	static regex_t regex;
	static bool compiled;

	compiled = compiled || !regcomp(&regex, host_name, REG_EXTENDED | REG_ICASE | REG_NOSUB);
	if (compiled && !*checked && !regexec(&regex, expression, 0, NULL, 0))
		remark(phrase("filter %s seems to name a host, and at boot there is no DNS",
			      shell_word(expression)));
	*checked = checked;
}

/* Returns NULL, or why the attachment cannot be saved. */
static const char *find_program(struct line *line)
{
	const struct program *program = &line->change.program;
	const char *obstacle = line_recall_program(line);

	if (obstacle)
		return obstacle;
	if (program->form == PROGRAM_ID)
		return "its program was given by id: use obj or pinned";
	if (program_is_file(program))
		return check_file(program->source);
	check_expression(program->source);
	return NULL;
}

static void print_line(const struct line *line)
{
	const struct change *change = &line->change;
	const char *words = line_title(change);
	struct hc_terms terms = *line->terms;

	if (!is_placement(change))
		words = join(words, " ", program_words(&change->program, shell_word));
	if (change->program.form == PROGRAM_FILTER)
		terms.flags &= ~HOOKCHAIN_FLAG_MANDATORY;
	if (is_pattern(change->op.dev))
		terms.flags &= ~HOOKCHAIN_FLAG_STANDING;
	puts(join(words, " ", type_terms(terms)));
}

static bool save_line(struct line *line)
{
	const char *obstacle = line->obstacle;

	if (!obstacle && !is_placement(&line->change))
		obstacle = find_program(line);
	if (obstacle)
		remark(phrase("not saved: %s: %s", line_title(&line->change), obstacle));
	else
		print_line(line);
	return !obstacle;
}

static void mention_other_owner(const struct line *line, void *owners)
{
	const char *owner = line->change.op.owner;

	if (!owners_have(owners, owner) && !line->obstacle)
		remark_once(phrase("left out the lines of owner %s: to save them, add: owner %s",
				   shell_word(owner), shell_word(owner)));
}

/* Returns the lines that tell restore whose the file is, even once it has no others. */
static const char *take_owners(char **words, struct owners *owners)
{
	const char *flushes = "flush owner " DEFAULT_OWNER;

	owners_add(owners, DEFAULT_OWNER);
	while (*words) {
		const char *name;

		if (!take(&words, "owner"))
			unexpected(words, NULL);
		name = take_text(&words, "the owner", HOOKCHAIN_MAX_NAME_LEN);
		if (owners_add(owners, name))
			flushes = phrase("%s\nflush owner %s", flushes, shell_word(name));
	}
	return flushes;
}

void do_save(char **words)
{
	struct owners owners = {};
	const char *flushes = take_owners(words + 1, &owners);
	struct policy policy = snapshot(&owners);
	bool complete = true;
	struct line *line;

	puts("# For hookctl restore: see hookchain.conf(5).");
	printf("format %d\n%s\n", FILE_FORMAT, flushes);
	for_each_line(line, &policy)
		complete &= save_line(line);
	if (netns_is_a_containers())
		remark("the namespace is a container's, whose root may have made these lines");
	visit_lines(mention_other_owner, &owners);
	policy_free(&policy);
	owners_free(&owners);

	flush_output();
	if (!complete)
		exit(FINDINGS);
}
