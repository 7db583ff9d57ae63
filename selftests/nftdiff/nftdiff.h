/* SPDX-License-Identifier: GPL-2.0 */
#ifndef NFTDIFF_H
#define NFTDIFF_H

#include <arpa/inet.h>
#include <err.h>
#include <libmnl/libmnl.h>
#include <linux/if_ether.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../tools/random.h"
#include "wire.h"

#define ARRAY_SIZE MNL_ARRAY_SIZE

/* The devices that nft_diff.sh makes. The chains are on "dut". */
enum { SOURCE_IFINDEX = 10, DUT_IFINDEX, SINK_IFINDEX };

#define TABLE		"t"
#define NAME_SIZE	16
#define MESSAGE_SIZE	16384

/* netlink.c */

struct batch {
	size_t len;
	char bytes[8 << 20];
};

void netlink_open(void);
struct nlmsghdr *message_start(void *buffer, int family, int type, int flags);
void batch_start(struct batch *batch);
void batch_add(struct batch *batch, const struct nlmsghdr *msg);
void batch_end(struct batch *batch);
bool batch_commit(const struct batch *batch);
void netlink_dump(const struct nlmsghdr *request, mnl_cb_t callback, void *data);
void netlink_read_traces(mnl_cb_t callback, void *data);
const struct nlattr *message_attr(const struct nlmsghdr *msg, int type);
const struct nlattr *nested_attr(const struct nlattr *nest, int type);
__u64 attr_number(const struct nlattr *attr);

/* exprs.c */

/* Attributes of 32 bits: a type, its value, and so on. */
#define ATTRS(...) ((const __u32[]){ __VA_ARGS__, 0 })

struct expr {
	struct nlmsghdr *msg;
	struct nlattr *outer;
	struct nlattr *data;
};

/* A value as a register holds it. */
struct data {
	unsigned int len;
	__u8 bytes[32];
};

/* @chain is for jump and goto. */
struct verdict {
	int code;
	unsigned int chain;
};

void put_attrs(struct nlmsghdr *msg, const __u32 *attrs);
void put_u64(struct nlmsghdr *msg, int type, __u64 value);
void put_name(struct nlmsghdr *msg, int type, char letter, unsigned int number);
void put_data(struct nlmsghdr *msg, int type, struct data data);
void put_verdict(struct nlmsghdr *msg, int type, struct verdict verdict);
struct expr expr_open_as(struct nlmsghdr *msg, int type, const char *name, const __u32 *attrs);
struct expr expr_open(struct nlmsghdr *msg, const char *name, const __u32 *attrs);
void expr_close(struct expr expr);
void put_expr(struct nlmsghdr *msg, const char *name, const __u32 *attrs);
void put_immediate(struct nlmsghdr *msg, int reg, struct data data);
void put_cmp(struct nlmsghdr *msg, int reg, int op, struct data data);
void put_bitwise(struct nlmsghdr *msg, int from, int to, struct data mask, struct data xor);
struct data big_endian(__uint128_t value, unsigned int len);
struct data host_u32(__u32 value);

/* fields.c: all that a rule can load. */

enum hook {
	NETDEV_INGRESS = 1,
	NETDEV_EGRESS = 2,
	INET_INGRESS = 4,
	NETDEV = NETDEV_INGRESS | NETDEV_EGRESS,
	INGRESS = NETDEV_INGRESS | INET_INGRESS,
};

/* Protocols, as a set. */
enum layer {
	VLAN = 1 << 0,
	IP4 = 1 << 1,
	IP6 = 1 << 2,
	ARP = 1 << 3,
	TCP = 1 << 4,
	UDP = 1 << 5,
	ICMP = 1 << 6,
	SCTP = 1 << 7,
	DCCP = 1 << 8,
	VXLAN = 1 << 9,
	NETWORK = IP4 | IP6 | ARP,
	TRANSPORT = TCP | UDP | ICMP | SCTP | DCCP,
};

enum field_flag {
	COMMON = 1 << 0,	/* most rules test these */
	HOST_ORDER = 1 << 1,
	DERIVED = 1 << 2,	/* a packet's structure decides it */
	UNSTABLE = 1 << 3,	/* differs between runs, so it is masked away */
};

/**
 * struct field - something that an expression loads
 * @expr: the expression
 * @key: its payload base, key, type or operation
 * @offset: in the header
 * @len: in bytes
 * @layers: the protocols that it belongs to
 * @flags: a set of enum field_flag
 * @usual: a LIST() of likely values; otherwise they cluster round a random one
 * @type: the extension header or option
 * @hooks: where the kernel allows it; 0 is everywhere
 */
struct field {
	const char *expr;
	__u8 key;
	__u8 offset;
	__u8 len;
	__u16 layers;
	__u8 flags;
	const __u32 *usual;
	__u8 type;
	__u8 hooks;
};

enum { MARK, PRIORITY, VLAN_TAG };

extern const struct field fields[];
extern const unsigned int field_count;

void fields_cluster(void);
const struct field *field_pick(enum hook hook, unsigned int layers);
bool field_is(const struct field *field, const char *expr);
__uint128_t field_max(const struct field *field);
__uint128_t field_value(const struct field *field);
struct data field_data(const struct field *field, __uint128_t value);
void field_load(struct nlmsghdr *msg, const struct field *field, int reg);
void field_order(struct nlmsghdr *msg, const struct field *field, int reg);

/* The ruleset under construction */

#define MAX_TESTS	4
#define MAX_CHAINS	20
#define MAX_SETS	64
#define MAX_RULES	6144

/* What a packet needs in order to match a rule of @chain. */
struct wish {
	unsigned int chain;
	unsigned int layers;
	unsigned int count;
	struct {
		const struct field *field;
		__uint128_t value;
	} values[2 * MAX_TESTS + 2];
};

/* @way_in is a rule that leads here. A @bound chain has no other. It may test for @layers. */
struct chain {
	bool bound;
	unsigned int parent;
	unsigned int layers;
	unsigned int jumps_left;
	const struct wish *way_in;
};

enum set_data { NO_DATA, MARKS, VERDICTS, COUNTERS };

/* The key is one field or two. @member is one that the set holds. */
struct set {
	const struct field *key[2];
	__uint128_t member[2];
	enum set_data data;
	unsigned int flags;
	unsigned int chain;
	bool stateful;
	bool writable;
};

/* Every ruleset begins with these sets, and has these objects. */
enum { GROWING_SET, GROWING_MAP, SHRINKING_SET, DYNAMIC_SETS };
enum { QUOTA_OBJECT, LIMIT_OBJECT, TUNNEL_OBJECT, COUNTER_OBJECT, OBJECTS = COUNTER_OBJECT + 3 };

/* The first half of the packets meets what @batches[0] loads. @batches[1] then changes that. */
struct ruleset {
	enum hook hook;
	int family;
	bool traced;
	unsigned int base_count;
	unsigned int chain_count;
	unsigned int set_count;
	unsigned int rule_count;
	struct chain chains[MAX_CHAINS];
	struct set sets[MAX_SETS];
	struct wish wishes[MAX_RULES];
	struct batch *batch;
	struct batch batches[2];
};

/**
 * struct rule - a rule under construction
 * @ruleset: its ruleset
 * @msg: its message, with the list of expressions open
 * @wish: how to match it
 * @checked: the layers that it has checked for
 * @narrow: few packets match it, so it may end their way without hiding later rules
 * @preloaded: it has loaded all its fields before its first test
 * @loaded: the register that its last test loaded, or 0
 */
struct rule {
	struct ruleset *ruleset;
	struct nlmsghdr *msg;
	struct wish *wish;
	unsigned int checked;
	bool narrow;
	bool preloaded;
	int loaded;
};

/* ruleset.c */

void ruleset_generate(struct ruleset *ruleset, bool traced);
void ruleset_remove(const struct ruleset *ruleset);
int object_type(unsigned int object);

/* matches.c */

struct test {
	const struct field *field;
	void (*compare)(struct rule *rule, const struct test *test, int reg);
	unsigned int detail;
};

/* What the rules of a run have in common. */
struct shape {
	unsigned int layers;
	unsigned int count;
	struct test tests[MAX_TESTS];
	bool unchecked;
	bool checks_headers;
	bool loads_first;
	bool odd_registers;
	bool interrupted;
};

void shape_generate(struct shape *shape, enum hook hook, unsigned int layers);
void shape_match(const struct shape *shape, struct rule *rule);
void wish_for(struct rule *rule, const struct field *field, __uint128_t value);

/* actions.c */

void put_quota(struct nlmsghdr *msg);
void put_limit(struct nlmsghdr *msg);
void put_statement(struct rule *rule);
void put_ending(struct rule *rule);
void put_immediate_verdict(struct nlmsghdr *msg, struct verdict verdict);
struct verdict verdict_pick(struct ruleset *ruleset, unsigned int chain);

/* sets.c */

void sets_add_dynamic(struct ruleset *ruleset);
void sets_refill(struct ruleset *ruleset);
struct set *set_add(struct rule *rule, const struct field *field, enum set_data data);
struct set *set_find_writable(struct ruleset *ruleset);
void set_load_key(struct rule *rule, const struct set *set);
void set_look_up(struct rule *rule, const struct set *set, const __u32 *attrs);

/* packets.c */

struct packet {
	struct packet_meta meta;
	unsigned int linear;
	unsigned int len;
	__u8 bytes[MAX_FRAME];
};

unsigned int layers_pick(void);
unsigned int protocol_of(unsigned int layers);
void packet_generate(struct packet *packet, const struct ruleset *ruleset);

/* wire.c */

void wire_open(const char *object);
void wire_load(const struct packet *packets);
void wire_start(enum hook hook, unsigned int limit);
void wire_send(unsigned int count);
unsigned int wire_collect(struct sighting *sightings);

/* state.c */

/* One thing that packets have changed: @what, in rule @number or element @key of @owner. */
struct fact {
	char owner[NAME_SIZE];
	char what[NAME_SIZE];
	__u32 number;
	__u32 nth;
	struct data key;
	__u32 unused;
	__u64 values[2];
};

#define MAX_FACTS 65536

struct state {
	unsigned int count;
	struct fact facts[MAX_FACTS];
};

struct fact *state_add(struct state *state, const struct fact *place, const char *what);
void state_read(struct state *state, const struct ruleset *ruleset);
int fact_order(const void *a, const void *b);

/* engine.c */

enum engine { INTERPRETER, LOOKUPS, NATIVE, ENGINES };

extern const char *const engine_names[ENGINES];

void engine_open(void);
void engine_attach(int ifindex, bool egress, int prog_fd);
void engine_select(enum engine engine);
void engine_read(struct state *state, enum engine engine, const struct ruleset *ruleset,
		 unsigned int sent);

/* print.c */

void print_message(const struct nlmsghdr *msg);
void print_ruleset(const struct ruleset *ruleset);
void print_packet(const struct packet *packet);
void print_sighting(const char *engine, const struct sighting *sighting);
void print_fact(const char *engine, const struct fact *fact);
void tally_expr(const char *name);
void print_unused_exprs(void);

#endif
