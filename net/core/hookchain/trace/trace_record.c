// SPDX-License-Identifier: GPL-2.0
/* The record of a run: who wants it, what goes into it, and handing it over.
 *
 * Each run that a session would have wanted ends up either on its socket or in
 * that socket's count of drops.
 */

#include <net/sock.h>

#include "trace.h"

#define HOOKCHAIN_TRACE_GFP	(GFP_ATOMIC | __GFP_NOWARN | __GFP_NOMEMALLOC)

#define hookchain_for_each_session(session, trace) \
	list_for_each_entry_rcu(session, &hookchain_net(dev_net((trace)->dev))->sessions, node) \
		if (hookchain_session_covers(session, (trace)->dev, (trace)->point))

#define hookchain_for_each_reader(reader, record) \
	for (reader = (record)->readers; reader < (record)->readers + (record)->nr_readers; \
	     reader++)

static void hookchain_session_lose(const struct hookchain_session *session)
{
	atomic_inc(&session->sk->sk_drops);
}

/* Half of the buffer stays free, so that the answers to requests find room. */
static bool hookchain_session_is_full(const struct hookchain_session *session)
{
	return sk_rmem_alloc_get(session->sk) >= READ_ONCE(session->sk->sk_rcvbuf) / 2;
}

/* Whether @session is to get a record. A packet that it has met need not match again. */
static bool hookchain_session_admit(struct hookchain_session *session, struct sk_buff *skb,
				    struct hookchain_sighting *sighting)
{
	int match = 1;

	if (!hookchain_memory_recall(&session->memory, sighting)) {
		if (session->filter)
			match = hookchain_filter_run(skb, session->filter);
		/* Unless it has no meaning here, a filter that failed might have matched. */
		if (match < 0 && match != -EOPNOTSUPP)
			hookchain_session_lose(session);
		if (match <= 0)
			return false;

		sighting->number = atomic64_inc_return(&session->packets);
	}
	hookchain_memory_keep(&session->memory, sighting);

	if (!hookchain_session_is_full(session))
		return true;

	hookchain_session_lose(session);

	return false;
}

/* As on the wire: with its VLAN tag on Ethernet, and otherwise from the network header. */
static void hookchain_record_capture(struct hookchain_record *record, const struct sk_buff *skb,
				     unsigned int snap_len)
{
	unsigned int start = record->ether ? 0 : clamp_t(int, skb_network_offset(skb), 0, skb->len);
	unsigned int readable = skb_frags_readable(skb) ? skb->len : skb_headlen(skb);
	const __be16 tag[] = { skb->vlan_proto, htons(skb_vlan_tag_get(skb)) };
	u8 *type = record->data + 2 * ETH_ALEN;

	record->len = skb->len - start;
	record->captured = min(readable - min(start, readable), snap_len);
	if (skb_copy_bits(skb, start, record->data, record->captured))
		record->captured = 0;

	if (!record->ether || !skb_vlan_tag_present(skb))
		return;

	record->len += VLAN_HLEN;
	if (record->captured >= 2 * ETH_ALEN) {
		memmove(type + VLAN_HLEN, type, record->captured - 2 * ETH_ALEN);
		memcpy(type, tag, VLAN_HLEN);
		record->captured += VLAN_HLEN;
	}
}

static struct hookchain_record *hookchain_record_create(const struct hookchain_trace *trace,
							const struct sk_buff *skb,
							unsigned int snap_len)
{
	const struct hookchain_pipeline *pipeline = trace->pipeline;
	unsigned int steps = HOOKCHAIN_MAX_STEPS;
	struct hookchain_record *record;

	/* Only tc entries can run twice. */
	if (!pipeline->has_tc)
		steps = min(steps, pipeline->len);

	record = kmalloc(struct_size(record, steps, steps) + min(snap_len, skb->len) + VLAN_HLEN,
			 HOOKCHAIN_TRACE_GFP);
	if (!record)
		return NULL;

	*record = (struct hookchain_record){
		.pipeline = pipeline,
		.dev = trace->dev,
		.point = trace->point,
		.time = ktime_get_real_ns(),
		.mark = skb->mark,
		.protocol = skb->protocol,
		.ether = hookchain_dev_is_ether(trace->dev),
		.data = (u8 *)&record->steps[steps],
		.max_steps = steps,
	};
	hookchain_record_capture(record, skb, snap_len);

	return record;
}

/* The data of @skb is at its MAC header, and is that of the packet at @head. */
struct hookchain_record *hookchain_record_open(const struct hookchain_trace *trace,
					       struct sk_buff *skb, const void *head, bool returns)
{
	const struct hookchain_stop here = { trace->dev->ifindex, trace->point, returns };
	struct hookchain_reader readers[HOOKCHAIN_MAX_TRACES];
	struct hookchain_sighting sighting = { .first = here, .last = here };
	unsigned int count = 0, snap_len = 0;
	struct hookchain_session *session;
	struct hookchain_record *record;

	hookchain_for_each_session(session, trace) {
		if (!sighting.packet.skb) {
			hookchain_packet_describe(&sighting.packet, skb);
			sighting.packet.head = head;
		}

		readers[count] = (struct hookchain_reader){ session, sighting };
		if (!hookchain_session_admit(session, skb, &readers[count].sighting))
			continue;

		snap_len = max(snap_len, session->snap_len);
		/* A walk can meet both a session that has stopped and its successor. */
		if (++count == HOOKCHAIN_MAX_TRACES)
			break;
	}

	record = count ? hookchain_record_create(trace, skb, snap_len) : NULL;
	if (!record) {
		while (count--)
			hookchain_session_lose(readers[count].session);
		return NULL;
	}

	memcpy(record->readers, readers, count * sizeof(*readers));
	record->nr_readers = count;

	return record;
}

static struct sk_buff *hookchain_frame_copy(struct xdp_buff *xdp, struct net_device *dev)
{
	unsigned int len = xdp_get_buff_len(xdp);
	struct sk_buff *skb = alloc_skb(len, HOOKCHAIN_TRACE_GFP);

	if (skb) {
		bpf_xdp_copy_buf(xdp, 0, skb_put(skb, len), len, false);
		skb->dev = dev;
		hookchain_frame_parse(skb);
	}

	return skb;
}

/* Filters read skbs, so they get a copy. The frame stays as it is. */
struct hookchain_record *hookchain_record_open_frame(const struct hookchain_trace *trace,
						     struct xdp_buff *xdp)
{
	struct hookchain_session *session;
	struct hookchain_record *record;
	struct sk_buff *copy = NULL;
	bool tried = false;

	hookchain_for_each_session(session, trace) {
		if (!tried)
			copy = hookchain_frame_copy(xdp, trace->dev);
		tried = true;
		if (!copy)
			hookchain_session_lose(session);
	}
	if (!copy)
		return NULL;

	record = hookchain_record_open(trace, copy, xdp->data_hard_start, false);
	consume_skb(copy);

	return record;
}

void hookchain_record_step(struct hookchain_record *record, const struct hookchain_step *step)
{
	record->steps[min(record->nr_steps++, record->max_steps - 1)] = *step;
}

/* Entries may have rewritten or moved the packet. */
static void hookchain_record_follow(struct hookchain_record *record, const struct sk_buff *skb)
{
	struct hookchain_reader *reader;
	struct hookchain_packet packet;

	hookchain_packet_describe(&packet, skb);
	hookchain_for_each_reader(reader, record) {
		struct hookchain_sighting sighting = reader->sighting;

		sighting.packet = packet;
		hookchain_memory_keep(&reader->session->memory, &sighting);
	}
}

/* The slot that is running sends @skb to another device. */
void hookchain_record_forward(struct hookchain_record *record, const struct sk_buff *skb,
			      int ifindex, enum hookchain_destination destination)
{
	unsigned int index = min(record->nr_forwards, HOOKCHAIN_MAX_FORWARDS - 1);

	record->forwards[index] = (struct hookchain_forward){
		.step = record->nr_steps,
		.ifindex = ifindex,
		.destination = destination,
	};
	record->nr_forwards = index + 1;
	hookchain_record_follow(record, skb);
}

void hookchain_record_close(struct hookchain_record *record, const struct sk_buff *passed)
{
	struct hookchain_reader *reader;

	if (record->verdict == HOOKCHAIN_VERDICT_OK)
		record->verdict = HOOKCHAIN_VERDICT_CONT;

	if (passed)
		hookchain_record_follow(record, passed);
	else if (record->verdict == HOOKCHAIN_VERDICT_DROP)
		hookchain_for_each_reader(reader, record)
			hookchain_memory_forget(&reader->session->memory, &reader->sighting.packet);
}

/* Not by port id, which another socket could take over, nor past netlink's taps, which
 * are devices with pipelines of their own.
 */
static void hookchain_reader_send(const struct hookchain_reader *reader,
				  const struct hookchain_record *record)
{
	struct sk_buff *skb = NULL;

	if (!hookchain_session_is_full(reader->session))
		skb = hookchain_nl_record(record, reader, HOOKCHAIN_TRACE_GFP);

	if (!skb)
		hookchain_session_lose(reader->session);
	else if (__sock_queue_rcv_skb(reader->session->sk, skb))
		kfree_skb_reason(skb, SKB_DROP_REASON_SOCKET_RCVBUFF);
}

/* This frees it. */
void hookchain_record_send(struct hookchain_record *record)
{
	const struct hookchain_reader *reader;

	hookchain_for_each_reader(reader, record)
		hookchain_reader_send(reader, record);
	kfree(record);
}
