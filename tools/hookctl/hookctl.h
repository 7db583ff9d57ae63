/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HOOKCTL_H
#define HOOKCTL_H

#include <libhookchain.h>
#include <netinet/in.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdnoreturn.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define __printf(a, b)		__attribute((format(printf, a, b)))

#define DEFAULT_OWNER	"admin"
#define NSEC_PER_SEC	1000000000

/* What the kernel reports among a line's flags, and no command sets. */
#define STATE_FLAGS	(HOOKCHAIN_FLAG_BOUND | HOOKCHAIN_FLAG_PENDING | \
			 HOOKCHAIN_FLAG_SUSPENDED | HOOKCHAIN_FLAG_UNMATCHED | \
			 HOOKCHAIN_FLAG_PROMOTED)

enum status {
	BAD_INPUT = 1,
	REFUSED = 2,
	FINDINGS = 3,
};

/* main.c */

struct options {
	bool json;
	bool pretty;
	bool stats;
	bool details;
	const char *netns;
};

extern struct options options;

void flush_output(void);

/* kernel.c */

/* A device or NULL, and a point or HC_ANY_POINT. */
struct scope {
	const char *dev;
	int point;
};

bool has_hookchain(void);
struct hc_sock *connection(void);
struct hc_sock *new_connection(void);
void disconnect(void);
bool netns_is_a_containers(void);
noreturn void fail_in_scope(const struct hc_sock *sock, struct scope scope);
struct hc_list *get_pipelines(struct scope scope, unsigned int flags);
bool is_in_scope(const struct hc_pipeline *standing, struct scope scope);
struct hc_list *get_standing(void);

/* Whether tcx, tc and nft can hook it. */
static inline bool has_legacy_hooks(enum hookchain_point_id point)
{
	return point == HOOKCHAIN_POINT_INGRESS || point == HOOKCHAIN_POINT_EGRESS;
}

/* scratch.c: memory that lasts until the command ends, or a command frees it. */

void *scratch(size_t size);
__printf(1, 2) char *phrase(const char *fmt, ...);
void **memo_slot(char *key);
void scratch_free(void);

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
	/* Where a failure goes instead, during an attempt(). */
	jmp_buf *rescue;
};

extern struct context context;

noreturn __printf(2, 3) void fail(enum status status, const char *fmt, ...);
const char *attempt(void (*action)(void *data), void *data);
__printf(1, 2) void notice(const char *fmt, ...);
void *allocated(void *memory);
void *with_room(void *array, size_t count, size_t size);
__printf(1, 2) char *format(const char *fmt, ...);

/* syntax/escape.c */

int print_escaped(FILE *out, const char *text);
char *valid_utf8(const char *text);
void print_json_text(FILE *out, const char *json);
const char *escaped(const char *text);
const char *backslashed(const char *text, const char *special);
const char *replaced(const char *text, char c, const char *replacement);
const char *quoted(const char *word);
const char *shell_word(const char *word);

/* syntax/words.c: the rest of a command line, as an array that ends in NULL. */

bool take(char ***words, const char *keyword);
int take_name(char ***words, const char *(*name_of)(unsigned int value));
char *take_value(char ***words, const char *what);
const char *take_text(char ***words, const char *what, size_t max_len);
uint64_t take_number(char ***words, const char *what, uint64_t max);
void take_mark(char ***words, uint32_t *mark, uint32_t *mask);
enum hookchain_point_id take_point(char ***words);
struct scope take_scope(char ***words);
struct hc_selector take_selector(char ***words);
uint32_t take_kinds(char ***words);
noreturn void unexpected(char **words, const char *expected);
void once(bool given, const char *what);
bool is_pattern(const char *dev);

/* help.c */

void print_help(FILE *out, const char *command);

/* syntax/file.c */

void read_lines(const char *path, struct location *at, void (*use)(char **words, void *data),
		void *data);
char **copy_words(char **words);
char **split_words(const char *text);

/* cache.c */

void **map_slot(void **map, char *key);
void map_put(void **map, char *key, const void *value);
void *map_get(void *const *map, char *key);
void map_free(void **map);
void **cache_slot(char *key);
char *file_key(const char *form, const char *path);

/* change/filter.c */

struct filter {
	struct sock_fprog ether;
	struct sock_fprog raw_ip;
	bool sees_vlan;
};

const struct filter *filter_compile(const char *expression);

/* change/object.c */

struct object;
struct bpf_program;

struct object *object_choose(const char *path, const char *name, const char *section,
			     struct bpf_program **prog);
int object_load(struct object *object, struct bpf_program *prog);

/* change/program.c */

struct program {
	enum { PROGRAM_NONE, PROGRAM_OBJ, PROGRAM_PINNED, PROGRAM_ID, PROGRAM_FILTER } form;
	/* The path or the expression. */
	const char *source;
	const char *name;
	const char *section;
	uint32_t id;
	enum hookchain_verdict verdict;
	bool prepared;
	struct object *object;
	struct bpf_program *prog;
};

bool take_program(char ***words, struct program *program);
bool program_is_file(const struct program *program);
void program_anchor(struct program *program, const char *directory);
const char *program_words(const struct program *program, const char *(*quote)(const char *word));
void program_prepare(struct program *program, struct hc_op *op);
void program_load(const struct program *program, struct hc_op *op);
void require_runnable(const char *what, unsigned int type);
noreturn void fail_bpf(int err, const char *verb, const char *what);

/* syntax/change.c */

/* If @op has an ifindex, its dev is only for messages. */
struct change {
	struct hc_op op;
	struct program program;
	struct location at;
};

struct txn_options {
	bool dry_run;
	bool skip_missing;
	/* In seconds, or 0. */
	unsigned int confirm;
};

bool take_txn_option(char ***words, struct txn_options *txn);
bool take_generation(char ***words, struct hc_op *op);
void parse_change(char **words, struct change *change, struct txn_options *txn);

/* change/transaction.c */

#define FILE_FORMAT	1

struct transaction {
	struct change *changes;
	size_t count;
	struct txn_options how;
	struct hc_txn *request;
	/* The change that the kernel refused, if it was one. */
	const struct change *refused;
};

void blame(const struct change *change, const char *command);
void add_op(struct hc_txn *request, const struct hc_op *op);
struct change *transaction_add(struct transaction *txn);
size_t transaction_read(struct transaction *txn, const char *path);
void transaction_prepare(struct transaction *txn);
void transaction_build(struct transaction *txn);
struct hc_list *transaction_preview(struct transaction *txn);
void transaction_commit(struct transaction *txn);
void transaction_free(struct transaction *txn);

/* change/apply.c */

void carry_out(struct transaction *txn);

/* policy/confirm.c */

void commit_on_trial(struct transaction *txn);

/* The commands. Each gets its whole line. */

void do_show(char **words);
void do_change(char **words);
void do_apply(char **words);
void do_confirm(char **words);
void do_save(char **words);
void do_restore(char **words);
void do_unhook(char **words);
void do_monitor(char **words);
void do_trace(char **words);
void do_check(char **words);
void do_metrics(char **words);
void do_names(char **words);

/* watch/summary.c */

/* A text that is unknown is empty. */
struct summary {
	unsigned int tags;
	uint16_t vlans[8];
	char protocol[sizeof("ethertype-0x0000")];
	char source[INET6_ADDRSTRLEN];
	char destination[INET6_ADDRSTRLEN];
	bool has_ports;
	uint16_t source_port;
	uint16_t destination_port;
	char detail[32];
};

struct summary summarise(const struct hc_record *record);

/* watch/capture.c */

void capture_open(const char *path, bool ether);
void capture_write(const struct hc_record *record);
void capture_flush(void);
void capture_close(void);

/* syntax/describe.c: the parts that text and JSON share, in the syntax that sets them. */

struct outsider;

const char *known(const char *name);
const char *join(const char *first, const char *separator, const char *second);
const char *describe_name(enum hookchain_kind kind, const char *name);
const char *describe_entry(const struct hc_entry *entry);
const char *describe_selector(const struct hc_selector *selector);
const char *describe_position(const struct hc_terms *terms,
			      const char *(*anchor)(const struct hc_selector *selector));
const char *describe_kinds(uint32_t kinds);
const char *describe_options(const struct hc_terms *terms);
const char *describe_outsider(const struct outsider *outsider);
const char *literal_glob(const char *name);
const char *literal_dev(const char *name);
const char *tool(const char *name);
const char *type_site(const char *dev, enum hookchain_point_id point);
const char *type_selector(const struct hc_selector *selector);
const char *type_terms(struct hc_terms terms);

/* print/text.c and print/json.c */

struct view;

/* All from @entry on may be NULL, but for the message. */
struct finding {
	const char *problem;
	const char *dev;
	enum hookchain_point_id point;
	const struct hc_entry *entry;
	const struct hc_entry *by;
	const struct hc_placement *placement;
	const char *message;
	const char *fix;
};

/* Pipelines or findings come between a begin and an end. */
struct printer {
	void (*begin)(void);
	void (*pipeline)(const struct view *view, bool with_changes);
	void (*finding)(const struct finding *finding);
	void (*end)(void);
	void (*event)(const struct hc_event *event);
	void (*lost)(void);
	void (*record)(const struct hc_record *record);
	void (*lost_records)(uint64_t count);
};

extern const struct printer text_printer, json_printer;

static inline const struct printer *printer(void)
{
	return options.json ? &json_printer : &text_printer;
}

#endif
