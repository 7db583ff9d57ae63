/* SPDX-License-Identifier: GPL-2.0 */
/* Tracing, for netlink sessions and for tracepoints.
 *
 * While either is on, upkeep.c keeps generated code from the pipelines that it
 * covers, so their packets enter the C loop. There a traced run goes one slot at
 * a time, and reports each to trace.c. Nothing here writes to a packet.
 *
 * A run's record is sent when the outermost run on its CPU ends, so that a redirect
 * is read before what it led to. Until then that run's RCU section keeps the
 * sessions, devices and pipelines that records point to. One packet can lead to any
 * number of runs, so only the first HOOKCHAIN_MAX_WAITING wait.
 */
#ifndef _HOOKCHAIN_TRACE_H
#define _HOOKCHAIN_TRACE_H

#include <net/hookchain_trace.h>

#include "core.h"

/* What tells a packet from others. The addresses are only compared. */
struct hookchain_packet {
	const void *skb;
	const void *head;
	u32 print;
};

struct hookchain_stop {
	int ifindex;
	enum hookchain_point_id point:8;
	bool returns;	/* from ifb */
};

struct hookchain_sighting {
	struct hookchain_packet packet;
	struct hookchain_stop first, last;
	u64 number;	/* 0 for none */
};

struct hookchain_memory {
	spinlock_t lock;	/* guards the sightings */
	struct hookchain_sighting sightings[256];
};

/**
 * struct hookchain_session - one socket's trace
 * @node: in its namespace's list, under RCU
 * @sk: gets the records, and counts those that are lost as its drops; outlives it
 * @ifindex: the device, or 0 for all
 * @points: a bit for each point; none once the device has gone
 * @filter: what packets must match, or NULL
 * @snap_len: how many of a packet's bytes it wants
 * @packets: how many it has numbered
 * @memory: the latest of those
 */
struct hookchain_session {
	struct list_head node;
	struct sock *sk;
	int ifindex;
	u32 points;
	struct hookchain_filter *filter;
	u32 snap_len;
	atomic64_t packets;
	struct hookchain_memory memory;
};

/* A session that wants a run, and what it knows of the packet. */
struct hookchain_reader {
	struct hookchain_session *session;
	struct hookchain_sighting sighting;
};

/* Why slots are skipped. @by is the index of the slot that asked for it, or -1. */
struct hookchain_excuse {
	enum hookchain_reason reason:16;
	s16 by;
};

/* What happened at one slot. */
struct hookchain_step {
	u16 index;
	u16 bypass;	/* the flags that it added */
	bool ran;
	bool marked;
	enum hookchain_verdict verdict:8;
	struct hookchain_excuse excuse;
	u32 mark;
};

struct hookchain_forward {
	unsigned int step;	/* counting those that are omitted */
	int ifindex;
	enum hookchain_destination destination;
};

#define HOOKCHAIN_MAX_FORWARDS	16U
#define HOOKCHAIN_MAX_WAITING	16

/* One packet's way through one pipeline. */
struct hookchain_record {
	struct list_head node;
	const struct hookchain_pipeline *pipeline;
	struct net_device *dev;
	enum hookchain_point_id point;
	enum hookchain_verdict verdict;
	u64 time;

	/* The packet as it came. */
	u32 mark;
	u32 len;
	u32 captured;
	__be16 protocol;
	bool ether;
	u8 *data;

	/* Of more steps than there is room for, the first ones and the last are kept. */
	unsigned int nr_steps, max_steps;
	unsigned int nr_readers, nr_forwards;
	struct hookchain_reader readers[HOOKCHAIN_MAX_TRACES];
	struct hookchain_forward forwards[HOOKCHAIN_MAX_FORWARDS];
	struct hookchain_step steps[];
};

/**
 * struct hookchain_trace - a traced run, on its stack
 * @pipeline: what it runs
 * @dev: where
 * @point: and at which point
 * @outer: the traced run that it is nested in, if any
 * @records: those that are sent when it ends
 * @waiting: how many they are
 * @record: NULL if only tracepoints are interested
 * @skbaddr: for tracepoints; NULL for an XDP frame
 * @len: the length that the packet came with
 * @mark: its latest mark
 * @bypass: and its bypass flags
 * @step: the current slot's
 * @excused: the groups that have an excuse
 * @excuses: by group
 * @bypassers: by kind, the slot that set that flag for here, or -1
 */
struct hookchain_trace {
	const struct hookchain_pipeline *pipeline;
	struct net_device *dev;
	enum hookchain_point_id point;
	struct hookchain_trace *outer;
	struct list_head records;
	unsigned int waiting;
	struct hookchain_record *record;
	const void *skbaddr;
	u32 len;
	u32 mark;
	u16 bypass;
	struct hookchain_step step;
	u64 excused;
	struct hookchain_excuse excuses[HOOKCHAIN_MAX_GROUPS];
	s16 bypassers[HOOKCHAIN_KINDS];
};

/* trace.c */
bool hookchain_trace_begin(struct hookchain_trace *trace, struct sk_buff *skb,
			   const struct hookchain_pipeline *pipeline, enum hookchain_path path,
			   bool from_ifb);
void hookchain_trace_skipped(struct hookchain_trace *trace, const struct hookchain_slot *slot);
void hookchain_trace_ran(struct hookchain_trace *trace, const struct hookchain_slot *slot,
			 const struct sk_buff *skb, enum hookchain_verdict verdict, u64 skip);
void hookchain_trace_redirect(const struct sk_buff *skb);
void hookchain_trace_end(struct hookchain_trace *trace, const struct sk_buff *passed);

/* trace_record.c */
struct hookchain_record *hookchain_record_open(const struct hookchain_trace *trace,
					       struct sk_buff *skb, const void *head, bool returns);
struct hookchain_record *hookchain_record_open_frame(const struct hookchain_trace *trace,
						     struct xdp_buff *xdp);
void hookchain_record_step(struct hookchain_record *record, const struct hookchain_step *step);
void hookchain_record_forward(struct hookchain_record *record, const struct sk_buff *skb,
			      int ifindex, enum hookchain_destination destination);
void hookchain_record_close(struct hookchain_record *record, const struct sk_buff *passed);
void hookchain_record_send(struct hookchain_record *record);

/* trace_session.c */
bool hookchain_trace_watches(const struct net_device *dev);
int hookchain_session_start(struct net *net, struct hookchain_session *session,
			    struct netlink_ext_ack *extack);
void hookchain_session_free(struct hookchain_session *session);
bool hookchain_session_stop(struct net *net, const struct sock *sk);

static inline bool hookchain_session_covers(const struct hookchain_session *session,
					    const struct net_device *dev,
					    enum hookchain_point_id point)
{
	return READ_ONCE(session->points) & BIT(point) &&
	       (!session->ifindex || session->ifindex == dev->ifindex);
}

/* netlink_trace.c */
struct sk_buff *hookchain_nl_record(const struct hookchain_record *record,
				    const struct hookchain_reader *reader, gfp_t gfp);

/* trace_packet.c */
void hookchain_packet_describe(struct hookchain_packet *packet, const struct sk_buff *skb);
bool hookchain_memory_recall(struct hookchain_memory *memory, struct hookchain_sighting *now);
void hookchain_memory_keep(struct hookchain_memory *memory, const struct hookchain_sighting *now);
void hookchain_memory_forget(struct hookchain_memory *memory,
			     const struct hookchain_packet *packet);

#endif /* _HOOKCHAIN_TRACE_H */
