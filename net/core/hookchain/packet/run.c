// SPDX-License-Identifier: GPL-2.0
/* The life of a packet: call a slot, judge its result, find the next slot.
 *
 * Between slots the packet's data is where netfilter and tc expect it. Generated
 * code (jit.c) does the same for the commonest results, and hands the run over
 * for any other.
 */

#include <net/hookchain_early.h>
#include <net/netfilter/nf_queue.h>
#include <net/pkt_cls.h>

#include "hooks.h"
#include "trace.h"

DEFINE_STATIC_KEY_FALSE(hookchain_ingress_key);
DEFINE_STATIC_KEY_FALSE(hookchain_egress_key);
EXPORT_SYMBOL_GPL(hookchain_egress_key);
DEFINE_STATIC_KEY_FALSE(hookchain_txqueue_key);

DEFINE_PER_CPU(int, hookchain_result);
static DEFINE_PER_CPU(struct hookchain_counts, hookchain_closed_counts);

/* Published while a point must drop everything, so that doing so needs no memory. */
struct hookchain_pipeline hookchain_closed __ro_after_init = {
	.len = 1,
	.guards = true,
	.slots = {{
		.op = HOOKCHAIN_OP_CLOSED,
		.group = 1,
		.ahead = 1,
		.counts = &hookchain_closed_counts,
	}},
};

/* For a tcx, bpf or filter slot. These see the MAC header on ingress too. */
static int hookchain_call_bpf(struct sk_buff *skb, const struct hookchain_slot *slot)
{
	bool ingress = skb_at_tc_ingress(skb);
	int result;

	if (ingress)
		__skb_push(skb, skb->mac_len);
	if (slot->op == HOOKCHAIN_OP_FILTER)
		result = hookchain_filter_run(skb, slot->filter);
	else
		result = bpf_prog_run_data_pointers(slot->prog, skb);
	if (ingress)
		__skb_pull(skb, skb->mac_len);

	return result;
}

static __always_inline int
hookchain_call(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
	       struct hookchain_run *run, const struct hookchain_slot *slot)
{
	if (pipeline->tagged)
		skb->hookchain_tag = slot->tag;
	nf_skip_egress(skb, hookchain_slot_skips_nf_egress(slot));

	switch (slot->op) {
	case HOOKCHAIN_OP_TCX:
	case HOOKCHAIN_OP_BPF:
	case HOOKCHAIN_OP_FILTER:
		return hookchain_call_bpf(skb, slot);
	case HOOKCHAIN_OP_TC:
	case HOOKCHAIN_OP_TC_SPAN:
		return IS_ENABLED(CONFIG_NET_CLS_ACT) ? hookchain_tc_call(skb, run, slot) : 0;
	case HOOKCHAIN_OP_NFT:
		return slot->nft.hook(slot->nft.priv, skb, &pipeline->nf_state);
	case HOOKCHAIN_OP_XDP:
		return hookchain_xdp_call(skb, pipeline, slot);
	case HOOKCHAIN_OP_MODULE:
		return slot->module.fn(slot->module.priv, skb);
	default:
		return 0;
	}
}

/* Each of the next functions carries out one verdict. After those that set the
 * run's fate, the skb is no longer ours.
 */
static __always_inline enum hookchain_verdict hookchain_ok(struct sk_buff *skb,
							   struct hookchain_run *run,
							   const struct hookchain_slot *slot)
{
	run->skip |= slot->ok_skip;
	skb->hookchain_bypass |= hookchain_slot_ok_bypass(slot);

	return HOOKCHAIN_VERDICT_OK;
}

static __always_inline enum hookchain_verdict hookchain_end_kind(struct hookchain_run *run,
								 const struct hookchain_slot *slot)
{
	run->skip |= slot->end_skip;

	return HOOKCHAIN_VERDICT_CONT;
}

static enum hookchain_verdict hookchain_drop(struct sk_buff *skb, struct hookchain_run *run,
					     const struct hookchain_slot *slot)
{
	kfree_skb_reason(skb, hookchain_slot_drop_reason(slot, skb_at_tc_ingress(skb)));
	run->fate = HOOKCHAIN_FATE_DROPPED;

	return HOOKCHAIN_VERDICT_DROP;
}

enum hookchain_fate hookchain_tc_drop(struct sk_buff *skb, const struct hookchain_tc_qdisc *qdisc)
{
	this_cpu_inc(qdisc->qstats->drops);
	kfree_skb_reason(skb, tcf_get_drop_reason(skb));

	return HOOKCHAIN_FATE_DROPPED;
}

static enum hookchain_verdict hookchain_taken(struct hookchain_run *run)
{
	run->fate = HOOKCHAIN_FATE_TAKEN;

	return HOOKCHAIN_VERDICT_TAKEN;
}

/* The packet's data is at its MAC header. */
enum hookchain_fate hookchain_redirect_ingress(struct sk_buff *skb)
{
	if (!hookchain_may_divert_frame(skb) || skb_do_redirect(skb) != -EAGAIN)
		return HOOKCHAIN_FATE_TAKEN;

	__skb_pull(skb, skb->mac_len);

	return HOOKCHAIN_FATE_AGAIN;
}

enum hookchain_fate hookchain_redirect_egress(struct sk_buff *skb)
{
	/* If ifb set this, it was meant for this device only. */
	skb->tc_skip_classify = 0;
	skb_do_redirect(skb);

	return HOOKCHAIN_FATE_TAKEN;
}

static enum hookchain_verdict hookchain_redirect(struct sk_buff *skb, struct hookchain_run *run)
{
	if (hookchain_tracing())
		hookchain_trace_redirect(skb);

	if (skb_at_tc_ingress(skb)) {
		__skb_push(skb, skb->mac_len);
		run->fate = hookchain_redirect_ingress(skb);
	} else {
		run->fate = hookchain_redirect_egress(skb);
	}

	return HOOKCHAIN_VERDICT_TAKEN;
}

static __always_inline enum hookchain_verdict
hookchain_judge_tcx(struct sk_buff *skb, struct hookchain_run *run,
		    const struct hookchain_slot *slot, int result)
{
	if (result == TCX_NEXT || slot->observer)
		return HOOKCHAIN_VERDICT_CONT;

	switch (tcx_action_code(skb, result)) {
	case TCX_PASS:
		return hookchain_ok(skb, run, slot);
	case TCX_DROP:
		return hookchain_drop(skb, run, slot);
	case TCX_REDIRECT:
		return hookchain_redirect(skb, run);
	default:
		return hookchain_end_kind(run, slot);
	}
}

static __always_inline enum hookchain_verdict
hookchain_judge_tc(struct sk_buff *skb, struct hookchain_run *run,
		   const struct hookchain_slot *slot, int result)
{
	if (result < 0 || !IS_ENABLED(CONFIG_NET_CLS_ACT))
		return HOOKCHAIN_VERDICT_CONT;

	if (unlikely(result == TC_ACT_RECLASSIFY || TC_ACT_EXT_CMP(result, TC_ACT_GOTO_CHAIN)))
		result = hookchain_tc_follow(skb, run, slot, result);

	switch (result) {
	case TC_ACT_STOLEN:
	case TC_ACT_QUEUED:
	case TC_ACT_TRAP:
		consume_skb(skb);
		fallthrough;
	case TC_ACT_CONSUMED:
		return hookchain_taken(run);
	}

	if (slot->observer && !run->progress.tc_whole)
		return HOOKCHAIN_VERDICT_CONT;

	switch (result) {
	case TC_ACT_OK:
		skb->tc_index = TC_H_MIN(run->tc_result.classid);
		return hookchain_ok(skb, run, slot);
	case TC_ACT_SHOT:
		run->fate = hookchain_tc_drop(skb, slot->tc.qdisc);
		return HOOKCHAIN_VERDICT_DROP;
	case TC_ACT_REDIRECT:
		return hookchain_redirect(skb, run);
	case TC_ACT_RECLASSIFY:
		run->rewind = true;
		return HOOKCHAIN_VERDICT_CONT;
	default:
		return hookchain_end_kind(run, slot);
	}
}

static __always_inline enum hookchain_verdict
hookchain_judge_nft(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
		    struct hookchain_run *run, unsigned int result)
{
	switch (result & NF_VERDICT_MASK) {
	case NF_ACCEPT:
		return HOOKCHAIN_VERDICT_CONT;
	case NF_DROP:
		kfree_skb_reason(skb, SKB_DROP_REASON_NETFILTER_DROP);
		run->fate = HOOKCHAIN_FATE_NF_DROPPED;
		return HOOKCHAIN_VERDICT_DROP;
	case NF_STOLEN:
		/* With an errno, this is a drop that has already freed the packet. */
		if (!(result >> NF_VERDICT_QBITS))
			break;
		run->fate = HOOKCHAIN_FATE_NF_DROPPED;
		return HOOKCHAIN_VERDICT_DROP;
	case NF_QUEUE:
		/* It only reads the state. No packet can be reinjected at these hooks. */
		if (IS_ENABLED(CONFIG_NETFILTER) &&
		    nf_queue(skb, (struct nf_hook_state *)&pipeline->nf_state, 0, result) == 1)
			return HOOKCHAIN_VERDICT_CONT;
		break;
	default:
		WARN_ON_ONCE(1);
	}
	run->fate = HOOKCHAIN_FATE_NF_TAKEN;

	return HOOKCHAIN_VERDICT_TAKEN;
}

/* What a native slot's result asks for, in the terms of a module's callback. */
static __always_inline enum hookchain_verdict
hookchain_judge_native(struct sk_buff *skb, struct hookchain_run *run,
		       const struct hookchain_slot *slot, enum hookchain_verdict verdict)
{
	if (verdict == HOOKCHAIN_VERDICT_TAKEN)
		return hookchain_taken(run);
	if (verdict == HOOKCHAIN_VERDICT_CONT || slot->observer)
		return HOOKCHAIN_VERDICT_CONT;

	return verdict == HOOKCHAIN_VERDICT_OK ? hookchain_ok(skb, run, slot) :
						 hookchain_drop(skb, run, slot);
}

static __always_inline enum hookchain_verdict
hookchain_judge_bpf(struct sk_buff *skb, struct hookchain_run *run,
		    const struct hookchain_slot *slot, int result)
{
	if (slot->observer)
		return HOOKCHAIN_VERDICT_CONT;

	switch (result) {
	case TC_ACT_OK:
		return hookchain_ok(skb, run, slot);
	case TC_ACT_SHOT:
		return hookchain_drop(skb, run, slot);
	case TC_ACT_REDIRECT:
		return slot->cannot_redirect ? hookchain_drop(skb, run, slot) :
					       hookchain_redirect(skb, run);
	case TC_ACT_STOLEN:
	case TC_ACT_TRAP:
		consume_skb(skb);
		return hookchain_taken(run);
	default:
		return HOOKCHAIN_VERDICT_CONT;
	}
}

static __always_inline enum hookchain_verdict
hookchain_judge(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
		struct hookchain_run *run, const struct hookchain_slot *slot, int result)
{
	if (slot->op == HOOKCHAIN_OP_NFT)
		return hookchain_judge_nft(skb, pipeline, run, result);
	if (slot->op == HOOKCHAIN_OP_TCX)
		return hookchain_judge_tcx(skb, run, slot, result);
	if (hookchain_slot_is_tc(slot))
		return hookchain_judge_tc(skb, run, slot, result);

	switch (slot->op) {
	case HOOKCHAIN_OP_BPF:
		return hookchain_judge_bpf(skb, run, slot, result);
	case HOOKCHAIN_OP_FILTER:
		/* A packet that the filter could not read does not pass. */
		if (result)
			result = result > 0 ? slot->filter->verdict : HOOKCHAIN_VERDICT_DROP;
		fallthrough;
	case HOOKCHAIN_OP_XDP:
	case HOOKCHAIN_OP_MODULE:
		return hookchain_judge_native(skb, run, slot, result);
	default:
		return hookchain_drop(skb, run, slot);
	}
}

/* After a reclassify or a trip through ifb, some slots have had their turn. */
static bool hookchain_has_met(const struct hookchain_pipeline *pipeline,
			      const struct hookchain_run *run, const struct hookchain_slot *slot)
{
	const struct hookchain_progress *progress = &run->progress;
	unsigned int index = slot - pipeline->slots;

	return (unlikely(index < progress->once_from) && slot->once) ||
	       (unlikely(index < progress->rewound_from) && !hookchain_slot_is_tc(slot));
}

static bool hookchain_is_skipped(const struct sk_buff *skb, const struct hookchain_run *run,
				 const struct hookchain_slot *slot)
{
	return slot->group & run->skip || slot->bypassed_by & skb->hookchain_bypass;
}

/* Whether a wary slot can run on @skb as it is. */
bool hookchain_skb_is_plain(const struct sk_buff *skb)
{
	return !skb->tc_skip_classify && !hookchain_tc_is_under_way(skb) &&
	       hookchain_frame_is_true(skb);
}

/* Neither ifb nor an earlier device's classification lets a packet skip a wary slot's rules. */
static bool hookchain_skb_make_plain(struct sk_buff *skb)
{
	skb->tc_skip_classify = 0;
#if IS_ENABLED(CONFIG_NET_TC_SKB_EXT)
	skb_ext_del(skb, TC_SKB_EXT);
#endif

	return hookchain_frame_rectify(skb);
}

static __always_inline enum hookchain_verdict
hookchain_step(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
	       struct hookchain_run *run, const struct hookchain_slot *slot)
{
	return hookchain_judge(skb, pipeline, run, slot, hookchain_call(skb, pipeline, run, slot));
}

/* For a slot that is wary or watches the mark. */
static noinline enum hookchain_verdict
hookchain_step_carefully(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
			 struct hookchain_run *run, const struct hookchain_slot *slot)
{
	bool skip_classify = slot->wary && skb->tc_skip_classify;
	struct hookchain_marking marking;
	enum hookchain_verdict verdict;

	if (slot->wary && !hookchain_skb_make_plain(skb) && !slot->observer)
		return hookchain_drop(skb, run, slot);

	hookchain_marking_begin(&marking, skb, &slot->bypass);
	verdict = hookchain_step(skb, pipeline, run, slot);
	if (verdict >= HOOKCHAIN_VERDICT_DROP)
		skb = NULL;
	hookchain_marking_end(&marking, skb);

	/* The filter that sent the packet to ifb may be yet to come. */
	if (skb && skip_classify)
		skb->tc_skip_classify = 1;

	return verdict;
}

static __always_inline enum hookchain_verdict
hookchain_visit(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
		struct hookchain_run *run, const struct hookchain_slot *slot)
{
	if (unlikely(slot->wary || slot->bypass.mask))
		return hookchain_step_carefully(skb, pipeline, run, slot);

	return hookchain_step(skb, pipeline, run, slot);
}

/* Run slots from *@at on, for as long as they follow each other and say cont. */
static noinline enum hookchain_verdict
hookchain_loop(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
	       struct hookchain_run *run, const struct hookchain_slot **at)
{
	const struct hookchain_slot *slot = *at;
	enum hookchain_verdict verdict;

	for (;; slot++) {
		if (unlikely(READ_ONCE(slot->off)))
			verdict = HOOKCHAIN_VERDICT_CONT;
		else
			verdict = hookchain_visit(skb, pipeline, run, slot);

		if (verdict != HOOKCHAIN_VERDICT_CONT || slot->is_last || run->rewind ||
		    hookchain_is_skipped(skb, run, slot + 1) ||
		    hookchain_has_met(pipeline, run, slot + 1))
			break;
	}
	*at = slot;

	return verdict;
}

/* The first slot from @slot on that is to run, or NULL. */
static __always_inline const struct hookchain_slot *
hookchain_seek(const struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
	       struct hookchain_run *run, const struct hookchain_slot *slot)
{
	const struct hookchain_slot *end = &pipeline->slots[pipeline->len];

	while (slot < end) {
		if (hookchain_has_met(pipeline, run, slot)) {
			slot++;
		} else if (hookchain_is_skipped(skb, run, slot)) {
			local64_inc(&this_cpu_ptr(slot->counts)->skipped);
			slot += slot->segment_len;
		} else {
			local64_inc(&this_cpu_ptr(slot->counts)->began);
			/* Before the stretch's end; pairs with hookchain_stats_add(). */
			smp_wmb();
			return slot;
		}
	}

	return NULL;
}

/* A reclassify goes back to the first tc slot. Other kinds do not run twice. */
static const struct hookchain_slot *hookchain_rewind(const struct hookchain_pipeline *pipeline,
						     struct hookchain_run *run,
						     const struct hookchain_slot *next)
{
	u16 index = next - pipeline->slots;

	run->progress.rewound_from = max(run->progress.rewound_from, index);
	run->rewind = false;

	return pipeline->slots;
}

/* Start a stretch at @slot. The result is that of generated code. */
static __always_inline unsigned int hookchain_resume(struct sk_buff *skb,
						     const struct hookchain_pipeline *pipeline,
						     struct hookchain_run *run,
						     const struct hookchain_slot *slot)
{
	bpf_func_t code = hookchain_code(pipeline);
	unsigned int index = slot - pipeline->slots;

	if (!code || !slot->resumable || slot->ahead & run->skip ||
	    index < max(run->progress.once_from, run->progress.rewound_from))
		return index << HOOKCHAIN_STOP_SHIFT | HOOKCHAIN_STOP_BEFORE;

	run->progress.start = index;

	return hookchain_code_call(code, skb, run);
}

/* Finish the stretch that generated code stopped in, at the slot left in *@at. */
static __always_inline enum hookchain_verdict
hookchain_settle(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
		 struct hookchain_run *run, unsigned int stop, const struct hookchain_slot **at)
{
	const struct hookchain_slot *slot = &pipeline->slots[stop >> HOOKCHAIN_STOP_SHIFT];
	enum hookchain_verdict verdict;

	if ((stop & HOOKCHAIN_STOP_MASK) == HOOKCHAIN_STOP_RESULT) {
		verdict = hookchain_judge(skb, pipeline, run, slot,
					  this_cpu_read(hookchain_result));
	} else if ((stop & HOOKCHAIN_STOP_MASK) == HOOKCHAIN_STOP_BYPASSED) {
		slot--;
		verdict = HOOKCHAIN_VERDICT_CONT;
	} else {
		const struct hookchain_slot *last = slot;

		verdict = hookchain_loop(skb, pipeline, run, &last);
		slot = last;
	}
	hookchain_slot_count_end(slot, verdict);
	*at = slot;

	return verdict;
}

/* Run stretches from @slot on until the packet's fate is known. */
static noinline enum hookchain_fate hookchain_run_from(struct sk_buff *skb,
						       const struct hookchain_pipeline *pipeline,
						       struct hookchain_run *run,
						       const struct hookchain_slot *slot)
{
	unsigned int stop;

	for (;; slot++) {
		if (unlikely(run->rewind))
			slot = hookchain_rewind(pipeline, run, slot);

		slot = hookchain_seek(skb, pipeline, run, slot);
		if (!slot)
			return HOOKCHAIN_FATE_PASSED;

		stop = hookchain_resume(skb, pipeline, run, slot);
		if (stop < HOOKCHAIN_STOP_BEFORE)
			return stop;

		if (hookchain_settle(skb, pipeline, run, stop, &slot) >= HOOKCHAIN_VERDICT_DROP)
			return run->fate;
	}
}

/* The first slot from @slot on that is to run, or NULL, with those before it reported. */
static const struct hookchain_slot *hookchain_seek_traced(const struct sk_buff *skb,
							  struct hookchain_trace *trace,
							  struct hookchain_run *run,
							  const struct hookchain_slot *slot)
{
	const struct hookchain_pipeline *pipeline = trace->pipeline;
	const struct hookchain_slot *next;

	if (run->rewind)
		slot = hookchain_rewind(pipeline, run, slot);

	next = hookchain_seek(skb, pipeline, run, slot);
	for (; slot < (next ?: &pipeline->slots[pipeline->len]); slot++)
		if (!hookchain_has_met(pipeline, run, slot))
			hookchain_trace_skipped(trace, slot);

	return next;
}

/* A whole run, in which each slot is a stretch of its own. */
static noinline enum hookchain_fate hookchain_run_traced(struct sk_buff *skb,
							 const struct hookchain_pipeline *pipeline,
							 struct hookchain_run *run,
							 enum hookchain_path path)
{
	const struct hookchain_slot *slot = pipeline->slots;
	enum hookchain_verdict verdict;
	struct hookchain_trace trace;

	if (!pipeline->len ||
	    !hookchain_trace_begin(&trace, skb, pipeline, path, run->progress.from_ifb))
		return hookchain_run_from(skb, pipeline, run, slot);

	for (; skb && (slot = hookchain_seek_traced(skb, &trace, run, slot)); slot++) {
		verdict = HOOKCHAIN_VERDICT_CONT;
		if (READ_ONCE(slot->off)) {
			hookchain_trace_skipped(&trace, slot);
		} else {
			verdict = hookchain_visit(skb, pipeline, run, slot);
			skb = verdict < HOOKCHAIN_VERDICT_DROP ? skb : NULL;
			hookchain_trace_ran(&trace, slot, skb, verdict, run->skip);
		}
		hookchain_slot_count_end(slot, verdict);
	}
	hookchain_trace_end(&trace, skb);

	return skb ? HOOKCHAIN_FATE_PASSED : run->fate;
}

/* Take over a run whose first stretch, in generated code, ended with @stop. */
enum hookchain_fate hookchain_run_on(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
				     struct hookchain_run *run, unsigned int stop)
{
	const struct hookchain_slot *slot;

	run->skip = 0;
	run->rewind = false;

	/* If that is the very first slot, there has been no stretch. */
	if (stop == HOOKCHAIN_STOP_BYPASSED)
		return hookchain_run_from(skb, pipeline, run, pipeline->slots);
	if (hookchain_settle(skb, pipeline, run, stop, &slot) >= HOOKCHAIN_VERDICT_DROP)
		return run->fate;

	return hookchain_run_from(skb, pipeline, run, slot + 1);
}

/* The slot after the last once slot that a packet met before it left for ifb.
 * If that entry has gone meanwhile, the packet meets them all again.
 */
unsigned int hookchain_find_tag(const struct sk_buff *skb,
				const struct hookchain_pipeline *pipeline)
{
	unsigned int i;

	if (!pipeline->tagged || !skb->hookchain_tag)
		return 0;

	for (i = 0; i < pipeline->len; i++)
		if (pipeline->slots[i].tag == skb->hookchain_tag)
			return i + 1;

	return 0;
}

/* Run a packet that is not for generated code to start on, skipping what @path skips. */
enum hookchain_fate hookchain_run_skipping(struct sk_buff *skb,
					   const struct hookchain_pipeline *pipeline,
					   enum hookchain_path path, bool from_ifb)
{
	struct hookchain_run run __uninitialized;
	struct bpf_net_context *context;
	enum hookchain_fate fate;

	/* ifb leaves its index here. A packet that has been scrubbed since, as by netkit,
	 * made that trip for another device.
	 */
	from_ifb = from_ifb && skb->skb_iif;
	run.progress = (struct hookchain_progress){
		.once_from = from_ifb ? hookchain_find_tag(skb, pipeline) : 0,
		.from_ifb = from_ifb,
	};
	run.skip = pipeline->path_skip[path];
	run.rewind = false;

	rcu_read_lock();
	context = bpf_net_ctx_set(&run.bpf_context);
	if (hookchain_tracing() && hookchain_trace_watches(skb->dev))
		fate = hookchain_run_traced(skb, pipeline, &run, path);
	else
		fate = hookchain_run_from(skb, pipeline, &run, pipeline->slots);
	bpf_net_ctx_clear(context);
	rcu_read_unlock();

	return fate;
}
