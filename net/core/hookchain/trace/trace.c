// SPDX-License-Identifier: GPL-2.0
/* A traced run: work out what each slot did, or why it did not run, and tell the
 * tracepoints and the run's record.
 */

#include <linux/ctype.h>

#include "trace.h"
#include "xmit.h"

#define CREATE_TRACE_POINTS
#include <trace/events/hookchain.h>

/* bpf_redirect_peer() sets this. net/core/filter.c keeps the name to itself. */
#define HOOKCHAIN_BPF_F_PEER	BIT(17)

/* The innermost traced run. BH is off during runs. */
static DEFINE_PER_CPU(struct hookchain_trace *, hookchain_trace);

/* Users choose names, and the trace file is read by lines and words. */
void hookchain_tracepoint_tame(char *name)
{
	for (; *name; name++)
		if (!isascii(*name) || !isgraph(*name))
			*name = '?';
}

static void hookchain_trace_excuse(struct hookchain_trace *trace, u64 skip,
				   enum hookchain_reason reason, int by)
{
	u64 groups;

	for (groups = skip & ~trace->excused; groups; groups &= groups - 1)
		trace->excuses[__ffs64(groups)] = (struct hookchain_excuse){ reason, by };
	trace->excused |= skip;
}

static void hookchain_trace_init(struct hookchain_trace *trace,
				 const struct hookchain_pipeline *pipeline, struct net_device *dev,
				 enum hookchain_point_id point)
{
	*trace = (struct hookchain_trace){
		.pipeline = pipeline,
		.dev = dev,
		.point = point,
		.records = LIST_HEAD_INIT(trace->records),
		.bypassers = { [0 ... HOOKCHAIN_KINDS - 1] = -1 },
	};
}

/* Returns false if nobody is interested. */
static bool hookchain_trace_enter(struct hookchain_trace *trace)
{
	struct hookchain_trace *sender = trace;

	if (!trace->record && !trace_hookchain_verdict_enabled() && !trace_hookchain_skip_enabled())
		return false;

	trace->outer = __this_cpu_read(hookchain_trace);
	__this_cpu_write(hookchain_trace, trace);

	if (!trace->record)
		return true;

	while (sender->outer)
		sender = sender->outer;
	if (sender->waiting == HOOKCHAIN_MAX_WAITING)
		sender = trace;
	list_add_tail(&trace->record->node, &sender->records);
	sender->waiting++;

	return true;
}

/* All closed points share a pipeline. No packet gets past a closed egress to xmit. */
static enum hookchain_point_id hookchain_trace_point(const struct sk_buff *skb,
						     const struct hookchain_pipeline *pipeline)
{
	if (pipeline->layout)
		return pipeline->layout->point;
	if (skb_at_tc_ingress(skb))
		return rcu_access_pointer(skb->dev->hookchain_early) == pipeline ?
		       HOOKCHAIN_POINT_EARLY : HOOKCHAIN_POINT_INGRESS;
	if (rcu_access_pointer(skb->dev->hookchain_egress) != pipeline &&
	    rcu_access_pointer(skb->dev->hookchain_xmit) == pipeline)
		return HOOKCHAIN_POINT_XMIT;

	return HOOKCHAIN_POINT_EGRESS;
}

/* If this returns true, the caller reports each slot, and then ends the trace. */
bool hookchain_trace_begin(struct hookchain_trace *trace, struct sk_buff *skb,
			   const struct hookchain_pipeline *pipeline, enum hookchain_path path,
			   bool from_ifb)
{
	static const u8 reasons[HOOKCHAIN_PATHS] = {
		[HOOKCHAIN_PATH_REDIRECT]	= HOOKCHAIN_REASON_REDIRECT,
		[HOOKCHAIN_PATH_QDISC_BYPASS]	= HOOKCHAIN_REASON_QDISC_BYPASS,
		[HOOKCHAIN_PATH_XSK]		= HOOKCHAIN_REASON_XSK,
		[HOOKCHAIN_PATH_IFB]		= HOOKCHAIN_REASON_IFB,
		[HOOKCHAIN_PATH_DIRECT]		= HOOKCHAIN_REASON_DIRECT,
	};
	unsigned int hidden = skb_at_tc_ingress(skb) ? skb->mac_len : 0;

	hookchain_trace_init(trace, pipeline, skb->dev, hookchain_trace_point(skb, pipeline));
	hookchain_trace_excuse(trace, pipeline->path_skip[path],
			       from_ifb ? HOOKCHAIN_REASON_IFB : reasons[path], -1);
	trace->skbaddr = skb;
	trace->len = skb->len + hidden;
	trace->mark = skb->mark;
	trace->bypass = skb->hookchain_bypass;

	__skb_push(skb, hidden);
	trace->record = hookchain_record_open(trace, skb, skb->head, from_ifb);
	__skb_pull(skb, hidden);

	return hookchain_trace_enter(trace);
}

static const struct hookchain_entry *hookchain_trace_entry(const struct hookchain_trace *trace,
							   int index)
{
	return trace->pipeline->layout->rows[index].entry;
}

static void hookchain_trace_report(struct hookchain_trace *trace)
{
	const struct hookchain_step *step = &trace->step;
	const struct hookchain_entry *entry = hookchain_trace_entry(trace, step->index);
	char label[HOOKCHAIN_LABEL_SIZE];
	const char *name = hookchain_entry_name(entry, label);
	int by = step->excuse.by;

	if (step->ran)
		trace_hookchain_verdict(trace->dev, trace->point, trace->skbaddr, entry->tally->id,
					entry->kind, name, step->verdict, trace->len, trace->mark);
	else
		trace_hookchain_skip(trace->dev, trace->point, trace->skbaddr, entry->tally->id,
				     entry->kind, name, step->excuse.reason,
				     by < 0 ? 0 : hookchain_trace_entry(trace, by)->tally->id);

	if (trace->record)
		hookchain_record_step(trace->record, step);
	trace->step = (struct hookchain_step){};
}

void hookchain_trace_skipped(struct hookchain_trace *trace, const struct hookchain_slot *slot)
{
	struct hookchain_excuse *excuse = &trace->step.excuse;
	unsigned int index = slot - trace->pipeline->slots;
	const struct hookchain_entry *entry = hookchain_trace_entry(trace, index);

	if (READ_ONCE(slot->off)) {
		/* A pipeline that could not be rebuilt keeps the slots of entries long gone. */
		if (data_race(entry->link.removed))
			return;
		/* A promoted chain has had its turn. */
		if (trace->pipeline->layout->rows[index].displaced)
			return;
		*excuse = (struct hookchain_excuse){ HOOKCHAIN_REASON_DISABLED, -1 };
	} else if (slot->group & trace->excused) {
		*excuse = trace->excuses[__ffs64(slot->group)];
	} else {
		excuse->reason = HOOKCHAIN_REASON_BYPASS;
		excuse->by = trace->bypassers[entry->kind];
	}

	trace->step.index = index;
	hookchain_trace_report(trace);
}

/* Put what is new about @skb down to the current slot. */
static void hookchain_trace_look(struct hookchain_trace *trace, const struct sk_buff *skb)
{
	struct hookchain_step *step = &trace->step;

	step->marked |= skb->mark != trace->mark;
	step->mark = skb->mark;
	step->bypass |= skb->hookchain_bypass & ~trace->bypass;
	trace->mark = skb->mark;
	trace->bypass = skb->hookchain_bypass;
}

/* @skb is NULL if the packet is gone, or is a frame. @skip is the run's skip set by now. */
void hookchain_trace_ran(struct hookchain_trace *trace, const struct hookchain_slot *slot,
			 const struct sk_buff *skb, enum hookchain_verdict verdict, u64 skip)
{
	unsigned int kind, index = slot - trace->pipeline->slots;

	if (trace->record)
		trace->record->verdict = verdict;
	if (slot->op == HOOKCHAIN_OP_CLOSED)
		return;

	if (skb)
		hookchain_trace_look(trace, skb);
	for (kind = 0; kind < HOOKCHAIN_KINDS; kind++)
		if (trace->step.bypass & BIT(kind))
			trace->bypassers[kind] = index;
	hookchain_trace_excuse(trace, skip, verdict == HOOKCHAIN_VERDICT_OK ?
			       HOOKCHAIN_REASON_OK : HOOKCHAIN_REASON_END, index);

	trace->step.index = index;
	trace->step.ran = true;
	trace->step.verdict = verdict;
	hookchain_trace_report(trace);
}

static void hookchain_trace_leave_for(const struct sk_buff *skb, int ifindex,
				      enum hookchain_destination destination)
{
	struct hookchain_trace *trace = this_cpu_read(hookchain_trace);

	/* A run that is not traced may be nested in one that is. */
	if (!trace || trace->dev != skb->dev ||
	    skb_at_tc_ingress(skb) != hookchain_point_receives(trace->point))
		return;

	hookchain_trace_look(trace, skb);
	if (trace->record)
		hookchain_record_forward(trace->record, skb, ifindex, destination);
}

void __hookchain_trace_forward(const struct sk_buff *skb, const struct net_device *to, bool ingress)
{
	if (net_eq(dev_net(to), dev_net(skb->dev)))
		hookchain_trace_leave_for(skb, to->ifindex,
					  ingress ? HOOKCHAIN_DESTINATION_INGRESS :
						    HOOKCHAIN_DESTINATION_EGRESS);
}
EXPORT_SYMBOL_GPL(__hookchain_trace_forward);

/* The redirect that a program asked for is about to be carried out. */
void hookchain_trace_redirect(const struct sk_buff *skb)
{
	const struct bpf_redirect_info *ri = bpf_net_ctx_get_ri();
	enum hookchain_destination destination = HOOKCHAIN_DESTINATION_EGRESS;

	if (ri->flags & HOOKCHAIN_BPF_F_PEER)
		destination = HOOKCHAIN_DESTINATION_PEER;
	else if (ri->flags & BPF_F_INGRESS)
		destination = HOOKCHAIN_DESTINATION_INGRESS;

	hookchain_trace_leave_for(skb, ri->tgt_index, destination);
}

/* @passed is the skb, if there still is one. */
void hookchain_trace_end(struct hookchain_trace *trace, const struct sk_buff *passed)
{
	struct hookchain_record *record, *next;

	if (trace->record)
		hookchain_record_close(trace->record, passed);
	__this_cpu_write(hookchain_trace, trace->outer);

	list_for_each_entry_safe(record, next, &trace->records, node)
		hookchain_record_send(record);
}

static bool hookchain_trace_xdp_slots(struct hookchain_trace *trace, struct xdp_buff *xdp)
{
	enum hookchain_verdict verdict = HOOKCHAIN_VERDICT_CONT;
	const struct hookchain_slot *slot;

	for (slot = trace->pipeline->slots;; slot++) {
		if (READ_ONCE(slot->off)) {
			hookchain_trace_skipped(trace, slot);
		} else {
			if (hookchain_xdp_drops(xdp, slot))
				verdict = HOOKCHAIN_VERDICT_DROP;
			hookchain_trace_ran(trace, slot, NULL, verdict, 0);
		}
		if (verdict != HOOKCHAIN_VERDICT_CONT || slot->is_last)
			break;
	}
	hookchain_slot_count_end(slot, verdict);

	return verdict == HOOKCHAIN_VERDICT_CONT;
}

/* As hookchain_xdp_run(). */
bool hookchain_trace_xdp(struct xdp_buff *xdp, const struct hookchain_pipeline *pipeline,
			 struct sk_buff *skb)
{
	struct hookchain_trace trace;
	bool passed;

	if (!hookchain_trace_watches(pipeline->txq.dev))
		return hookchain_xdp_loop(xdp, pipeline);

	guard(rcu)();

	hookchain_trace_init(&trace, pipeline, pipeline->txq.dev, HOOKCHAIN_POINT_XMIT);
	trace.skbaddr = skb;
	trace.len = xdp_get_buff_len(xdp);
	trace.mark = skb ? skb->mark : 0;
	trace.record = skb ? hookchain_record_open(&trace, skb, skb->head, false) :
			     hookchain_record_open_frame(&trace, xdp);
	if (!hookchain_trace_enter(&trace))
		return hookchain_xdp_loop(xdp, pipeline);

	passed = hookchain_trace_xdp_slots(&trace, xdp);
	hookchain_trace_end(&trace, NULL);

	return passed;
}
