// SPDX-License-Identifier: GPL-2.0
/* PROGRAM in its four forms: parse it, check it locally, and then get it from the kernel. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "hookctl.h"

static void take_obj(char ***words, struct program *program)
{
	program->form = PROGRAM_OBJ;
	program->source = take_text(words, "the object's path", PATH_MAX);
	if (take(words, "prog"))
		program->name = take_value(words, "the program's name");
	else if (take(words, "sec"))
		program->section = take_value(words, "the section's name");
}

static void take_filter(char ***words, struct program *program)
{
	program->form = PROGRAM_FILTER;
	program->source = take_value(words, "the filter's expression");
	if (take(words, "ok"))
		program->verdict = HOOKCHAIN_VERDICT_OK;
	else if (take(words, "drop"))
		program->verdict = HOOKCHAIN_VERDICT_DROP;
	else
		unexpected(*words, "'ok' or 'drop' after the filter's quoted expression");
}

bool take_program(char ***words, struct program *program)
{
	bool given = program->form;

	if (take(words, "obj")) {
		take_obj(words, program);
	} else if (take(words, "filter")) {
		take_filter(words, program);
	} else if (take(words, "pinned")) {
		program->form = PROGRAM_PINNED;
		program->source = take_text(words, "the pin's path", PATH_MAX);
	} else if (take(words, "id")) {
		program->form = PROGRAM_ID;
		program->id = take_number(words, "the program's id", UINT32_MAX);
	} else {
		return false;
	}

	once(given, "a program");
	return true;
}

bool program_is_file(const struct program *program)
{
	return program->form == PROGRAM_OBJ || program->form == PROGRAM_PINNED;
}

static bool is_relative(const struct program *program)
{
	return program_is_file(program) && *program->source != '/';
}

/* Have a relative path start from @directory. */
void program_anchor(struct program *program, const char *directory)
{
	if (is_relative(program))
		program->source = phrase("%s/%s", strcmp(directory, "/") ? directory : "",
					 program->source);
}

/* What take_program() reads back. */
const char *program_words(const struct program *program, const char *(*quote)(const char *word))
{
	const char *source = quote(program->source ?: "");

	if (program->form == PROGRAM_ID)
		return phrase("id %u", program->id);
	if (program->form == PROGRAM_FILTER)
		return phrase("filter %s %s", source, hc_verdict_name(program->verdict));
	if (program->name)
		return phrase("obj %s prog %s", source, quote(program->name));
	if (program->section)
		return phrase("obj %s sec %s", source, quote(program->section));
	return phrase("%s %s", program->form == PROGRAM_OBJ ? "obj" : "pinned", source);
}

/* What the entry remembers. It is saved from some other directory, so its path is absolute. */
static const char *origin_of(struct program program)
{
	char directory[PATH_MAX];
	const char *origin;

	if (is_relative(&program) && getcwd(directory, sizeof(directory)))
		program_anchor(&program, directory);
	origin = program_words(&program, quoted);
	if (strlen(origin) > HOOKCHAIN_MAX_ORIGIN_LEN)
		fail(BAD_INPUT, "the program, as typed, is longer than %d bytes",
		     HOOKCHAIN_MAX_ORIGIN_LEN);
	return origin;
}

static void prepare_filter(const struct program *program, struct hc_op *op)
{
	const struct filter *filter = filter_compile(program->source);

	op->ether = filter->ether.len ? &filter->ether : NULL;
	op->raw_ip = filter->raw_ip.len ? &filter->raw_ip : NULL;
	op->sees_vlan = filter->sees_vlan;
	op->verdict = program->verdict;
	op->name = op->name ?: "filter";
}

/* The part that needs no kernel. */
void program_prepare(struct program *program, struct hc_op *op)
{
	if (!program->form || program->prepared)
		return;
	program->prepared = true;
	op->origin = origin_of(*program);
	if (program->form == PROGRAM_FILTER)
		prepare_filter(program, op);
	else if (program->form == PROGRAM_OBJ)
		program->object = object_choose(program->source, program->name, program->section,
						&program->prog);
}

void fail_bpf(int err, const char *verb, const char *what)
{
	char why[128];

	libbpf_strerror(err, why, sizeof(why));
	fail(REFUSED, "cannot %s '%s': %s", verb, what,
	     err == -EPERM ? "permission denied: this needs root, or CAP_BPF and CAP_NET_ADMIN" :
			     why);
}

void require_runnable(const char *what, unsigned int type)
{
	if (type != BPF_PROG_TYPE_SCHED_CLS && type != BPF_PROG_TYPE_XDP)
		fail(REFUSED, "program '%s' has type %s, not sched_cls or xdp", what,
		     known(libbpf_bpf_prog_type_str(type)));
}

/* The kernel describes a map or a link just as readily, in another structure. */
static bool is_program(int fd)
{
	char *link = format("/proc/self/fd/%d", fd);
	char target[32] = "";
	bool other = readlink(link, target, sizeof(target) - 1) > 0 && !strstr(target, "bpf-prog");

	free(link);
	return !other;
}

static int open_pinned(const char *path)
{
	struct statfs fs;
	int fd;

	if (!statfs(path, &fs) && fs.f_type != BPF_FS_MAGIC)
		fail(BAD_INPUT, "'%s' is not in a BPF file system: for an object file, use 'obj'",
		     path);
	fd = bpf_obj_get(path);
	if (fd < 0)
		fail_bpf(fd, "open", path);
	if (!is_program(fd))
		fail(BAD_INPUT, "'%s' is a pinned map or link, not a program", path);
	return fd;
}

static int open_id(uint32_t id)
{
	int fd = bpf_prog_get_fd_by_id(id);

	if (fd == -ENOENT)
		fail(REFUSED, "no program has id %u", id);
	if (fd == -EPERM)
		fail(REFUSED, "permission denied: opening a program by id needs CAP_SYS_ADMIN");
	if (fd < 0)
		fail(REFUSED, "cannot open program %u: %s", id, strerror(-fd));
	return fd;
}

/* A program that is in the kernel already. */
static int open_loaded(const struct program *program)
{
	bool pinned = program->form == PROGRAM_PINNED;
	void **slot = cache_slot(pinned ? file_key("pinned", program->source) :
					  format("id %u", program->id));
	struct bpf_prog_info info = {};
	uint32_t len = sizeof(info);
	int fd;

	if (*slot)
		return *(int *)*slot;
	fd = pinned ? open_pinned(program->source) : open_id(program->id);
	if (bpf_obj_get_info_by_fd(fd, &info, &len))
		fail_bpf(-errno, "inspect", program_words(program, quoted));
	require_runnable(info.name, info.type);
	*slot = memcpy(allocated(malloc(sizeof(fd))), &fd, sizeof(fd));
	return fd;
}

void program_load(const struct program *program, struct hc_op *op)
{
	if (program->form == PROGRAM_OBJ)
		op->prog_fd = object_load(program->object, program->prog);
	else if (program->form == PROGRAM_PINNED || program->form == PROGRAM_ID)
		op->prog_fd = open_loaded(program);
}
