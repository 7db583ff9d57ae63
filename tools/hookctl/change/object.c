// SPDX-License-Identifier: GPL-2.0
/*
 * Load programs from ELF objects. A transaction chooses all its programs before
 * it loads any, so that those of one object share its maps.
 */
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hookctl.h"

/* libbpf starts the verifier's log with this. */
#define VERIFIER_LOG	"BEGIN PROG LOAD LOG"

struct object {
	struct bpf_object *bpf;
	char *path;
	bool loaded;
};

static FILE *log_stream;
static size_t log_size;

static int log_warning(enum libbpf_print_level level, const char *fmt, va_list args)
{
	return level == LIBBPF_WARN && log_stream ? vfprintf(log_stream, fmt, args) : 0;
}

/* Gather libbpf's warnings, which only a failure shows. */
static void log_begin(void)
{
	log_stream = allocated(open_memstream(&context.log, &log_size));
	libbpf_set_print(log_warning);
}

static void log_end(bool keep)
{
	fclose(log_stream);
	log_stream = NULL;
	if (keep)
		return;
	free(context.log);
	context.log = NULL;
}

static struct object *object_open(const char *path)
{
	struct bpf_program *prog;
	struct bpf_object *bpf;
	struct object *object;

	if (access(path, R_OK))
		fail(BAD_INPUT, "cannot open '%s': %m", path);
	log_begin();
	bpf = bpf_object__open_file(path, NULL);
	log_end(!bpf);
	if (!bpf)
		fail(BAD_INPUT, "'%s' is not a usable BPF object", path);

	bpf_object__for_each_program(prog, bpf) {
		bpf_program__set_autoload(prog, false);
		/* As tc does. libbpf before 1.3 does not know tcx/ingress or tc/ingress. */
		if (bpf_program__type(prog) == BPF_PROG_TYPE_UNSPEC)
			bpf_program__set_type(prog, BPF_PROG_TYPE_SCHED_CLS);
	}
	object = allocated(malloc(sizeof(*object)));
	*object = (struct object) { .bpf = bpf, .path = allocated(strdup(path)) };
	return object;
}

static void log_programs(const struct object *object)
{
	struct bpf_program *prog;

	log_begin();
	bpf_object__for_each_program(prog, object->bpf)
		fprintf(log_stream, "  prog %s (sec %s)\n", bpf_program__name(prog),
			bpf_program__section_name(prog));
	log_end(true);
}

static struct bpf_program *find_program(const struct object *object, const char *name,
					const char *section)
{
	struct bpf_program *prog, *found = NULL;
	unsigned int count = 0;

	bpf_object__for_each_program(prog, object->bpf) {
		if ((name && strcmp(name, bpf_program__name(prog))) ||
		    (section && strcmp(section, bpf_program__section_name(prog))))
			continue;
		found = prog;
		count++;
	}
	if (count == 1)
		return found;

	log_programs(object);
	if (count)
		fail(BAD_INPUT, "'%s' has %u programs%s: choose one with 'prog NAME'", object->path,
		     count, section ? " in that section" : "");
	if (name || section)
		fail(BAD_INPUT, "'%s' has no program %s '%s'", object->path,
		     name ? "named" : "in section", name ?: section);
	fail(BAD_INPUT, "'%s' has no programs", object->path);
}

struct object *object_choose(const char *path, const char *name, const char *section,
			     struct bpf_program **prog)
{
	void **slot = cache_slot(file_key("obj", path));
	struct object *object = *slot ?: object_open(path);
	void **chosen;

	*slot = object;
	*prog = find_program(object, name, section);
	require_runnable(bpf_program__name(*prog), bpf_program__type(*prog));

	/* An earlier line of a batch may have loaded the object without this program. */
	chosen = cache_slot(format("prog %p", *prog));
	if (!*chosen) {
		bool missed = object->loaded && !bpf_program__autoload(*prog);

		*chosen = missed ? object_open(path) : object;
	}
	object = *chosen;
	*prog = find_program(object, name, section);
	if (!object->loaded)
		bpf_program__set_autoload(*prog, true);
	return object;
}

/* Returns the descriptor of @prog. */
int object_load(struct object *object, struct bpf_program *prog)
{
	bool verifier;
	int err;

	if (object->loaded)
		return bpf_program__fd(prog);

	log_begin();
	err = bpf_object__load(object->bpf);
	fflush(log_stream);
	verifier = err && strstr(context.log, VERIFIER_LOG);
	/* Without privilege libbpf blames the kernel's configuration and the memlock limit. */
	log_end(verifier || (err && err != -EPERM));
	if (verifier)
		fail(REFUSED, "the verifier refused a program of '%s'", object->path);
	/* Loading them all would not help: the kernel empties the array once we have gone. */
	if (err == -EBADF)
		fail(REFUSED, "'%s' fills a program array: pin it with bpftool, and use 'pinned'",
		     object->path);
	if (err)
		fail_bpf(err, "load", object->path);
	object->loaded = true;
	return bpf_program__fd(prog);
}
