// SPDX-License-Identifier: GPL-2.0
/* XDP frames on their way out. They stay frames if only XDP programs wait for them. */

#include <linux/etherdevice.h>

#include "hooks.h"
#include "xmit.h"

/* The one place where a frame becomes an skb. */
static void hookchain_frame_send(struct xdp_frame *frame, struct net_device *dev)
{
	struct sk_buff *skb = xdp_build_skb_from_frame(frame, dev);

	if (!skb) {
		dev_core_stats_tx_dropped_inc(dev);
		xdp_return_frame(frame);
		return;
	}

	skb_reset_network_header(skb);
	__skb_push(skb, ETH_HLEN);
	skb_reset_mac_len(skb);
	skb_metadata_clear(skb);
	hookchain_transmit(skb);
}

static bool hookchain_frame_take_back(struct xdp_frame *frame, const struct xdp_buff *xdp,
				      const struct net_device *dev)
{
	size_t len = xdp->data_end - xdp->data;

	return (len <= frame->len || len <= hookchain_dev_max_frame(dev)) &&
	       !xdp_update_frame_from_buff(xdp, frame);
}

/* Returns false if the frame is no longer the caller's. */
static __always_inline bool hookchain_frame_run(struct xdp_frame *frame, struct xdp_buff *xdp,
						const struct hookchain_pipeline *pipeline)
{
	if (unlikely(xdp_frame_has_frags(frame)) && pipeline->needs_frames) {
		hookchain_frame_send(frame, pipeline->txq.dev);
		return false;
	}

	xdp_convert_frame_to_buff(frame, xdp);
	xdp->data_meta = xdp->data;
	if (hookchain_xdp_run(xdp, pipeline, NULL) &&
	    (pipeline->only_reads || hookchain_frame_take_back(frame, xdp, pipeline->txq.dev)))
		return true;

	xdp_return_frame(frame);

	return false;
}

/* The commonest case: one program that only reads, and frames that it passes. Returns
 * the first frame that is not such a one; *@dropped says if the program has seen it.
 */
static noinline struct xdp_frame **hookchain_frames_skim(struct xdp_frame **frame,
							 struct xdp_frame **end,
							 struct xdp_buff *xdp, bpf_func_t run,
							 bool *dropped)
{
	do {
		if (unlikely(xdp_frame_has_frags(*frame)))
			break;

		hookchain_xdp_point_at(xdp, (*frame)->data, (*frame)->len);
		if (unlikely(run(xdp, NULL) != XDP_PASS)) {
			*dropped = true;
			break;
		}
	} while (++frame < end);

	return frame;
}

/* Like generated code, this gives way to whatever wants to watch each call. */
static bool hookchain_can_skim(const struct hookchain_pipeline *pipeline)
{
	const struct hookchain_slot *slot = pipeline->slots;

	return pipeline->only_reads && slot->is_last && !slot->observer && !READ_ONCE(slot->off) &&
	       slot->prog->jited && hookchain_code(pipeline);
}

/* Returns how many frames are left for the driver, at the start of the array. */
static int hookchain_frames_run(struct xdp_frame **frames, int count,
				const struct hookchain_pipeline *pipeline)
{
	struct xdp_frame **frame = frames, **kept = frames, **end = frames + count;
	const struct hookchain_slot *slot = pipeline->slots;
	struct xdp_buff xdp __uninitialized;
	bool dropped = false;

	hookchain_xdp_prepare(&xdp, pipeline);
	if (count && hookchain_can_skim(pipeline)) {
		kept = hookchain_frames_skim(frames, end, &xdp, slot->prog->bpf_func, &dropped);
		frame = kept;
		local64_add(kept - frames,
			    &this_cpu_ptr(slot->counts)->ended[HOOKCHAIN_VERDICT_CONT]);
	}
	if (dropped) {
		hookchain_slot_count_end(slot, HOOKCHAIN_VERDICT_DROP);
		xdp_return_frame(*frame++);
	}

	for (; frame < end; frame++)
		if (hookchain_frame_run(*frame, &xdp, pipeline))
			*kept++ = *frame;

	return kept - frames;
}

/* The frames that the driver leaves must end up last, where the caller looks for them. */
static int hookchain_frames_send_some(struct net_device *dev, int count, struct xdp_frame **frames,
				      u32 flags, int kept)
{
	int sent, unsent;

	/* Even with no frames: earlier ones may be waiting for the doorbell. */
	if (!kept && !(flags & XDP_XMIT_FLUSH))
		return count;

	sent = max(dev->netdev_ops->ndo_xdp_xmit(dev, kept, frames, flags), 0);
	unsent = kept - sent;
	memmove(frames + count - unsent, frames + sent, unsent * sizeof(*frames));

	return count - unsent;
}

int __hookchain_xdp_xmit(struct net_device *dev, int count, struct xdp_frame **frames, u32 flags)
{
	const struct hookchain_pipeline *xmit = rcu_dereference_bh(dev->hookchain_xmit);
	int i, kept = count;

	if (hookchain_pipeline_guards(rcu_dereference_bh(dev->hookchain_egress)) ||
	    (xmit && !xmit->only_xdp)) {
		for (i = 0; i < count; i++)
			hookchain_frame_send(frames[i], dev);
		kept = 0;
	} else if (xmit) {
		kept = hookchain_frames_run(frames, count, xmit);
		/* A bond rings a slave's doorbell only along with a frame. */
		flags |= netif_is_lag_master(dev) ? XDP_XMIT_FLUSH : 0;
	}

	if (likely(kept == count))
		return dev->netdev_ops->ndo_xdp_xmit(dev, count, frames, flags);

	return hookchain_frames_send_some(dev, count, frames, flags, kept);
}
EXPORT_SYMBOL_GPL(__hookchain_xdp_xmit);

/* A driver carries out XDP_TX by itself, so on a guarded device it becomes a redirect.
 * Generic XDP is seen anyway, and in a map's program, whose queue is made up, XDP_TX drops.
 */
u32 hookchain_xdp_tx(const struct xdp_buff *xdp)
{
	const xdp_features_t needed = NETDEV_XDP_ACT_REDIRECT | NETDEV_XDP_ACT_NDO_XMIT;
	struct net_device *dev = xdp->rxq->dev;
	struct bpf_redirect_info *ri;

	if (!__hookchain_guards(dev) || !xdp_rxq_info_is_reg(xdp->rxq) ||
	    !dev->netdev_ops->ndo_bpf || rcu_access_pointer(dev->xdp_prog))
		return XDP_TX;
	if ((dev->xdp_features & needed) != needed)
		return XDP_DROP;

	ri = bpf_net_ctx_get_ri();
	ri->tgt_index = dev->ifindex;
	ri->map_id = INT_MAX;
	ri->map_type = BPF_MAP_TYPE_UNSPEC;

	return XDP_REDIRECT;
}
EXPORT_SYMBOL_GPL(hookchain_xdp_tx);
