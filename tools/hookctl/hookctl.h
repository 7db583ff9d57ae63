/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HOOKCTL_H
#define HOOKCTL_H

#include <libhookchain.h>
#include <stdio.h>
#include <stdnoreturn.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define __printf(a, b)		__attribute((format(printf, a, b)))

enum status {
	BAD_INPUT = 1,
	REFUSED = 2,
};

/* main.c */

struct options {
	bool json;
	bool pretty;
	bool stats;
	bool details;
};

extern struct options options;

struct hc_sock *connection(void);
void flush_output(void);

/* fail.c: the first failure ends the process, after saying where it was. */

struct location {
	const char *file;
	unsigned int line;
};

struct context {
	struct location batch;
	struct location apply;
	const char *command;
	/* Its device, point and name, as far as they are known. */
	const struct hc_op *op;
	/* Lines to print below the message. */
	char *log;
};

extern struct context context;

noreturn __printf(2, 3) void fail(enum status status, const char *fmt, ...);
void *allocated(void *memory);
__printf(1, 2) char *format(const char *fmt, ...);

/* escape.c */

int print_escaped(FILE *out, const char *text);
void print_quoted(FILE *out, const char *word);
char *valid_utf8(const char *text);

/* words.c: the rest of a command line, as an array that ends in NULL. */

bool take(char ***words, const char *keyword);
int take_name(char ***words, const char *(*name_of)(unsigned int value));
char *take_value(char ***words, const char *what);
const char *take_text(char ***words, const char *what, size_t max_len);
uint64_t take_number(char ***words, const char *what, uint64_t max);
void take_mark(char ***words, uint32_t *mark, uint32_t *mask);
enum hookchain_point_id take_point(char ***words);
struct hc_selector take_selector(char ***words);
uint32_t take_kinds(char ***words);
noreturn void unexpected(char **words, const char *expected);

/* help.c */

void print_help(FILE *out, const char *command);

/* file.c */

void read_lines(const char *path, struct location *at, void (*use)(char **words, void *data),
		void *data);

/* cache.c */

void **cache_slot(char *key);
char *file_key(const char *form, const char *path);

/* filter.c */

struct filter {
	struct sock_fprog ether;
	struct sock_fprog raw_ip;
	bool sees_vlan;
};

const struct filter *filter_compile(const char *expression);

/* object.c */

struct object;
struct bpf_program;

struct object *object_choose(const char *path, const char *name, const char *section,
			     struct bpf_program **prog);
int object_load(struct object *object, struct bpf_program *prog);

/* program.c */

struct program {
	enum { PROGRAM_NONE, PROGRAM_OBJ, PROGRAM_PINNED, PROGRAM_ID, PROGRAM_FILTER } form;
	/* The path or the expression. */
	const char *source;
	const char *name;
	const char *section;
	uint32_t id;
	enum hookchain_verdict verdict;
	char *origin;
	struct object *object;
	struct bpf_program *prog;
};

bool take_program(char ***words, struct program *program);
void program_prepare(struct program *program, struct hc_op *op);
void program_load(const struct program *program, struct hc_op *op);
void require_runnable(const char *what, unsigned int type);
noreturn void fail_bpf(int err, const char *verb, const char *what);

/* change.c */

struct change {
	struct hc_op op;
	struct program program;
	struct location at;
	/* The line's words, if this owns them. */
	char **words;
};

struct txn_options {
	bool dry_run;
	bool skip_missing;
};

bool take_txn_option(char ***words, struct txn_options *txn);
bool take_generation(char ***words, struct hc_op *op);
void parse_change(char **words, struct change *change, struct txn_options *txn);

/* The commands. Each gets its whole line. */

void do_show(char **words);
void do_change(char **words);
void do_apply(char **words);
void do_monitor(char **words);

/* describe.c: the parts that text and JSON share, in the syntax that sets them. */

const char *known(const char *name);
char *describe_selector(const struct hc_selector *selector);
char *describe_position(const struct hc_terms *terms);

/* text.c and json.c */

struct printer {
	void (*begin)(void);
	void (*pipeline)(const struct hc_pipeline *pipeline, bool with_changes);
	void (*end)(void);
	void (*event)(const struct hc_event *event);
	void (*lost)(void);
};

extern const struct printer text_printer, json_printer;

static inline const struct printer *printer(void)
{
	return options.json ? &json_printer : &text_printer;
}

#endif
