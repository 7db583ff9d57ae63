/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libhookchain: read, change, watch and trace hookchain's pipelines.
 *
 * A function that returns int returns 0 or a negative errno. After a call on a
 * socket fails, hc_error() says why. Nothing is global, so threads may use
 * different objects freely, but not one object at once.
 *
 * Structures grow at their end. The library allocates those that it fills, and
 * is told the size of those that the caller fills, struct hc_op and struct
 * hc_trace. A newer kernel may report values that the enums here lack.
 */
#ifndef LIBHOOKCHAIN_H
#define LIBHOOKCHAIN_H

#include <linux/filter.h>
#include <linux/hookchain.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sockets */

struct hc_sock;

/**
 * hc_open() - connect to the calling thread's network namespace
 * @sock: receives the socket, which is close-on-exec
 *
 * Return: -EPROTONOSUPPORT if the kernel has no hookchain.
 */
int hc_open(struct hc_sock **sock);

/* Close @sock, which may be NULL. What was made on it with HOOKCHAIN_FLAG_BOUND goes. */
void hc_close(struct hc_sock *sock);

/* The descriptor, for poll() and socket options. */
int hc_fd(const struct hc_sock *sock);

/* Why the last call on @sock failed, in the kernel's words if it gave any. */
const char *hc_error(const struct hc_sock *sock);

/* The operation that it failed on, counting from 0, or -1 if it was no one operation. */
int hc_error_op(const struct hc_sock *sock);

/* What the kernel reports */

/* The entries of @kind whose names match @glob; all of them if it is NULL. Never grows. */
struct hc_selector {
	enum hookchain_kind kind;
	const char *glob;
};

/**
 * struct hc_bypass - the bypass flags that an entry gives packets; never grows
 * @kinds: the kinds that they skip, each as 1 << kind; 0 for no such option
 * @scope: a set of enum hookchain_scope; in a request, 0 for all that the point has
 * @mark: they are set when the entry changes the mark to this, under @mask
 * @mask: 0 to have them set when the entry says ok
 */
struct hc_bypass {
	uint32_t kinds;
	uint32_t scope;
	uint32_t mark;
	uint32_t mask;
};

/**
 * struct hc_terms - where an entry goes and how it is treated
 * @owner: NULL if it has none
 * @flags: a set of enum hookchain_flag
 * @where: 0 if it has no position
 * @anchor: what HOOKCHAIN_WHERE_BEFORE and HOOKCHAIN_WHERE_AFTER refer to
 * @has_on_ok_skip: if false, its ok skips what its kind's does by default
 * @on_ok_skip: otherwise these kinds, each as 1 << kind
 * @bypass: its bypass option
 */
struct hc_terms {
	const char *owner;
	uint32_t flags;
	enum hookchain_where where;
	struct hc_selector anchor;
	bool has_on_ok_skip;
	uint32_t on_ok_skip;
	struct hc_bypass bypass;
};

/*
 * Packets that an entry ran on, the same by verdict, those that skipped it, and
 * those that it ran on since the pipeline was last built.
 */
struct hc_stats {
	uint64_t seen;
	uint64_t cont;
	uint64_t ok;
	uint64_t drop;
	uint64_t taken;
	uint64_t skipped;
	uint64_t recent;
};

/**
 * struct hc_details - what the kernel has worked out about an entry
 * @group: the number that it shares with the entries that are skipped alike
 * @traits: a set of enum hookchain_trait
 * @ok_skips: the groups that its ok skips, each as 1 << group
 * @prog_name: its program's own name, or NULL
 * @prog_tag: and the hash of its instructions
 * @placed_by: bit N % 32 of word N / 32 is set if placement N of the pipeline applies to it
 * @placed_by_len: how many words that has
 */
struct hc_details {
	uint32_t group;
	uint32_t traits;
	uint64_t ok_skips;
	const char *prog_name;
	uint8_t prog_tag[8];
	const uint32_t *placed_by;
	uint32_t placed_by_len;
};

/**
 * struct hc_entry - one callback, or a standing attachment
 * @next: the one that runs after it
 * @id: 0 for a standing attachment
 * @kind: who registered it
 * @name: any bytes but NUL, so escape it before printing it
 * @terms: those in force, from the entry itself and from placements
 * @prog_id: its BPF program, or 0
 * @origin: as given in struct hc_op, or NULL
 * @stats: NULL unless HC_WITH_STATS was given
 * @engine: what runs its rules, or 0 if it has none
 * @details: NULL unless HC_WITH_DETAILS was given
 */
struct hc_entry {
	const struct hc_entry *next;
	uint64_t id;
	enum hookchain_kind kind;
	const char *name;
	const struct hc_terms *terms;
	uint32_t prog_id;
	const char *origin;
	const struct hc_stats *stats;
	enum hookchain_engine engine;
	const struct hc_details *details;
};

/**
 * struct hc_placement - an order for some entries
 * @next: the next newer one
 * @selector: which entries
 * @terms: the order
 * @dev: the name or pattern that it was given for if it is standing, or NULL
 * @unmet: it is required, and closes the point
 */
struct hc_placement {
	const struct hc_placement *next;
	struct hc_selector selector;
	const struct hc_terms *terms;
	const char *dev;
	bool unmet;
};

/*
 * One of @entry and @placement is NULL. @index counts a list's changes in the
 * kernel's order, which for standing lines is that in which they apply.
 */
struct hc_change {
	const struct hc_change *next;
	enum hookchain_event event;
	const struct hc_entry *entry;
	const struct hc_placement *placement;
	uint32_t index;
};

/**
 * struct hc_pipeline - a pipeline, or the standing lines of one name and point
 * @next: the next in its list
 * @dev: the device's name, or the standing lines' name or pattern
 * @ifindex: 0 for standing lines
 * @point: where packets are seen
 * @generation: 0 for standing lines
 * @mode: an enum hookchain_mode, or -1 where the kernel reports none
 * @entries: in the order that they run
 * @placements: oldest first
 * @changes: only from a dry run and in events
 * @outside: with HC_WITH_DETAILS, a set of enum hookchain_outside
 */
struct hc_pipeline {
	const struct hc_pipeline *next;
	const char *dev;
	uint32_t ifindex;
	enum hookchain_point_id point;
	uint64_t generation;
	int mode;
	const struct hc_entry *entries;
	const struct hc_placement *placements;
	const struct hc_change *changes;
	uint32_t outside;
};

/* Reading */

/* Owns some pipelines and all that they point to. */
struct hc_list;

#define HC_ANY_POINT	(-1)
#define HC_WITH_STATS	1U
#define HC_WITH_DETAILS	2U

/**
 * hc_get_pipelines() - list the pipelines that have entries or placements, or are closed
 * @sock: the socket
 * @dev: a device's name or alternative name, or NULL for all devices
 * @point: an enum hookchain_point_id, or HC_ANY_POINT
 * @flags: any of HC_WITH_STATS and HC_WITH_DETAILS
 * @list: receives the result, for hc_list_free()
 *
 * A pipeline that is asked for by device and point is listed even if empty, and
 * with HC_WITH_DETAILS so is one that may have XDP or netkit programs outside it.
 * The list is consistent: a dump that a change interrupts is started again.
 *
 * Return: -EAGAIN if 20 dumps in a row were interrupted.
 */
int hc_get_pipelines(struct hc_sock *sock, const char *dev, int point, unsigned int flags,
		     struct hc_list **list);

/* The same for all standing lines, grouped by name or pattern and point. */
int hc_get_standing(struct hc_sock *sock, struct hc_list **list);

/* NULL if @list is empty, or is NULL itself. */
const struct hc_pipeline *hc_list_first(const struct hc_list *list);

void hc_list_free(struct hc_list *list);

/* Changing */

/**
 * struct hc_op - one operation; leave what it does not need zero
 * @action: what to do
 * @point: where; all but flush
 * @dev: a name, an alternative name or a pattern; all but flush need this or @ifindex
 * @ifindex: the device by number
 * @prog_fd: for attach and replace, a sched_cls program or, at xmit, an XDP one. It must
 *	stay open until the transaction is committed. Descriptor 0 counts as none.
 * @name: the entry, for attach, replace and detach. attach defaults to the program's name.
 * @selector: the entries, for place and unplace
 * @owner: every operation needs one
 * @flags: a set of enum hookchain_flag. With HOOKCHAIN_FLAG_BOUND the result
 *	lasts as long as the socket that commits it.
 * @where: the position, or 0
 * @anchor: what HOOKCHAIN_WHERE_BEFORE and HOOKCHAIN_WHERE_AFTER refer to
 * @on_ok_skip: the kinds that its ok skips, each as 1 << kind; needs HC_OP_ON_OK_SKIP
 * @given: a set of HC_OP_*
 * @if_generation: refuse unless the pipeline had this generation before the
 *	transaction; needs HC_OP_IF_GENERATION
 * @origin: any text on where the program came from, which the kernel only stores
 * @ether: instead of @prog_fd, a classic filter for devices with an Ethernet header
 * @raw_ip: the same for devices whose packets start at the IP header
 * @verdict: ok or drop, for a packet that the filter matches
 * @sees_vlan: if non-zero @ether sees all VLAN tags, as on the wire; otherwise none
 * @bypass: the bypass option
 */
struct hc_op {
	enum hookchain_action action;
	enum hookchain_point_id point;
	const char *dev;
	uint32_t ifindex;
	int prog_fd;
	const char *name;
	struct hc_selector selector;
	const char *owner;
	uint32_t flags;
	enum hookchain_where where;
	struct hc_selector anchor;
	uint32_t on_ok_skip;
	uint32_t given;
	uint64_t if_generation;
	const char *origin;
	const struct sock_fprog *ether;
	const struct sock_fprog *raw_ip;
	enum hookchain_verdict verdict;
	uint32_t sees_vlan;
	struct hc_bypass bypass;
};

#define HC_OP_ON_OK_SKIP	1U
#define HC_OP_IF_GENERATION	2U

/* Operations that the kernel carries out in order, all or none. */
struct hc_txn;

/* NULL if there is no memory. */
struct hc_txn *hc_txn_new(void);

void hc_txn_free(struct hc_txn *txn);

/**
 * hc_txn_add() - append a copy of an operation and of all that it points to
 * @txn: the transaction, which a failure leaves as it was
 * @op: the operation
 * @size: sizeof(*@op)
 *
 * Return: -EMSGSIZE if the operation takes 64 KiB or more; -E2BIG if the
 * transaction would pass HOOKCHAIN_MAX_OPS operations or 256 MiB; -EOPNOTSUPP
 * if @op sets something that this version of the library lacks.
 */
int hc_txn_add(struct hc_txn *txn, const struct hc_op *op, size_t size);

/* Pass over operations whose device does not exist. */
#define HC_SKIP_MISSING	1U

/**
 * hc_commit() - carry out a transaction, as one request
 * @sock: the socket
 * @txn: the transaction, which can be extended and committed again
 * @flags: 0 or HC_SKIP_MISSING
 *
 * A program that it detaches no longer runs when this returns.
 *
 * Return: the kernel's refusal, such as -ENODEV, -ENOENT, -EEXIST, -ESTALE (the
 * generation), -ELOOP (a cycle), -EPERM or -E2BIG; or -EMSGSIZE if the request
 * is over twice net.core.wmem_max and the caller lacks CAP_NET_ADMIN in the
 * initial user namespace.
 */
int hc_commit(struct hc_sock *sock, struct hc_txn *txn, unsigned int flags);

/*
 * Check a transaction as hc_commit() does, and change nothing. @list receives
 * each pipeline that it touches, as it would become and with its changes.
 */
int hc_dry_run(struct hc_sock *sock, struct hc_txn *txn, unsigned int flags,
	       struct hc_list **list);

/* Watching */

/**
 * struct hc_event - a change, made through any interface
 * @pipeline: its device, point, new generation and changes, but no entries or
 *	placements. With no change, only the mode changed.
 * @pid: the process that made it
 * @comm: that process's name
 */
struct hc_event {
	const struct hc_pipeline *pipeline;
	uint32_t pid;
	const char *comm;
};

/* Start to queue events on @sock. Requests on it then fail with -EBUSY: open another. */
int hc_listen(struct hc_sock *sock);

/**
 * hc_next_event() - wait for an event
 * @sock: a socket that listens
 * @event: receives the event, which is valid until the next call on @sock
 *
 * To poll, set O_NONBLOCK on hc_fd(), and call this until it returns -EAGAIN
 * each time that the descriptor is readable.
 *
 * Return: -ENOBUFS where events were lost. Read the state afresh, and go on.
 */
int hc_next_event(struct hc_sock *sock, const struct hc_event **event);

/* Tracing */

/**
 * struct hc_trace - which packets to trace
 * @dev: a device's name or alternative name, or NULL for all devices
 * @point: an enum hookchain_point_id, or HC_ANY_POINT
 * @snap_len: how many of each packet's bytes to report, up to HOOKCHAIN_MAX_SNAP_LEN
 * @ether: as in struct hc_op. With no program at all, every packet matches.
 * @raw_ip: as in struct hc_op
 * @sees_vlan: as in struct hc_op
 */
struct hc_trace {
	const char *dev;
	int point;
	uint32_t snap_len;
	const struct sock_fprog *ether;
	const struct sock_fprog *raw_ip;
	uint64_t sees_vlan;
};

/* Where an entry sent a packet or a copy. @dev is NULL if there is no such device. */
struct hc_forward {
	const struct hc_forward *next;
	const char *dev;
	uint32_t ifindex;
	enum hookchain_destination destination;
};

/**
 * struct hc_step - what happened at one entry
 * @next: the following step
 * @id: the entry's
 * @kind: the entry's
 * @name: the entry's
 * @ran: it ran, and the members up to @forwards say how
 * @observer: it is one
 * @marked: it changed the mark
 * @verdict: what it said
 * @mark: the new mark
 * @bypass_here: the bypass flags that it added for this pipeline, each as 1 << kind
 * @bypass_egress: and for the next egress
 * @forwards: where it sent the packet, or copies
 * @reason: why it did not run
 * @by_id: the entry that gave the reason, or 0
 * @by: that entry's step, or NULL if that is omitted
 */
struct hc_step {
	const struct hc_step *next;
	uint64_t id;
	enum hookchain_kind kind;
	const char *name;
	bool ran;
	bool observer;
	bool marked;
	enum hookchain_verdict verdict;
	uint32_t mark;
	uint32_t bypass_here;
	uint32_t bypass_egress;
	const struct hc_forward *forwards;
	enum hookchain_reason reason;
	uint64_t by_id;
	const struct hc_step *by;
};

/**
 * struct hc_record - one packet's way through one pipeline
 * @lost: if not 0, the record only says that this many were lost here
 * @packet: its number in the trace, which each of its records has
 * @time: nanoseconds since the epoch
 * @dev: the device's name
 * @ifindex: and number
 * @point: the point
 * @verdict: drop, taken, or cont if it passed
 * @closed: the point drops every packet, so there are no steps
 * @ether: @data has an Ethernet header and all VLAN tags; otherwise no link header
 * @protocol: the ethertype that the stack goes by
 * @mark: as the packet came
 * @length: of the whole packet
 * @data_len: of @data
 * @data: its first bytes, as it came
 * @steps: in order
 * @omitted: how many steps before the last are missing
 */
struct hc_record {
	uint64_t lost;
	uint64_t packet;
	uint64_t time;
	const char *dev;
	uint32_t ifindex;
	enum hookchain_point_id point;
	enum hookchain_verdict verdict;
	bool closed;
	bool ether;
	uint16_t protocol;
	uint32_t mark;
	uint32_t length;
	uint32_t data_len;
	const void *data;
	const struct hc_step *steps;
	uint32_t omitted;
};

/**
 * hc_trace_start() - queue records on a socket, until it is stopped or closed
 * @sock: the socket. Other requests on it fail with -EBUSY until the trace has ended.
 * @trace: which packets
 * @size: sizeof(*@trace)
 *
 * Return: -E2BIG if the namespace has HOOKCHAIN_MAX_TRACES traces; -EOPNOTSUPP if
 * the filter has no program for the device, or as for hc_txn_add().
 */
int hc_trace_start(struct hc_sock *sock, const struct hc_trace *trace, size_t size);

/**
 * hc_next_record() - wait for a record
 * @sock: a socket that traces; it can be polled as for hc_next_event()
 * @record: receives the record, which is valid until the next call on @sock
 *
 * Return: once all has been read, -ENODATA if the trace was stopped, or -ENODEV if its
 * device has gone. It has then ended.
 */
int hc_next_record(struct hc_sock *sock, const struct hc_record **record);

/* Have no more records queued. Those that are can still be read. */
int hc_trace_stop(struct hc_sock *sock);

/* Names, as in the netlink spec. Each returns NULL for a value that it does not know. */

const char *hc_point_name(unsigned int point);
const char *hc_kind_name(unsigned int kind);
const char *hc_where_name(unsigned int where);
const char *hc_action_name(unsigned int action);
const char *hc_event_name(unsigned int event);
const char *hc_mode_name(unsigned int mode);
const char *hc_flag_name(unsigned int flag);
const char *hc_scope_name(unsigned int scope);
const char *hc_engine_name(unsigned int engine);
const char *hc_verdict_name(unsigned int verdict);
const char *hc_reason_name(unsigned int reason);
const char *hc_destination_name(unsigned int destination);
const char *hc_outside_name(unsigned int outside);

#ifdef __cplusplus
}
#endif

#endif
