// SPDX-License-Identifier: GPL-2.0
/* An skb at the xmit point: segment it, run the pipeline on each segment, and only
 * then have the core validate them, so that this covers whatever the entries did.
 *
 * It all happens before the driver's lock is taken. A frame that is requeued is not
 * seen again, and the last frame that survives is the one that rings the doorbell.
 */

#include <net/gso.h>
#include <net/xfrm.h>

#include "../../dev.h"
#include "hooks.h"
#include "xmit.h"

/* How much of an skb a program that knows of frags can read directly. */
#define HOOKCHAIN_XDP_LINEAR	256U

DEFINE_STATIC_KEY_FALSE(hookchain_xmit_key);
EXPORT_SYMBOL_GPL(hookchain_xmit_key);

static int hookchain_skb_inline_tag(struct sk_buff *skb)
{
	int err;

	if (!skb_vlan_tag_present(skb))
		return 0;

	err = __vlan_insert_tag(skb, skb->vlan_proto, skb_vlan_tag_get(skb));
	if (err)
		return err;

	skb->protocol = skb->vlan_proto;
	__vlan_hwaccel_clear_tag(skb);
	skb_reset_mac_len(skb);

	return 0;
}

/* Make the skb hold the frame as the slot's program has to see it. */
static int hookchain_xdp_shape(struct sk_buff *skb, const struct hookchain_slot *slot)
{
	int err = hookchain_skb_inline_tag(skb);

	if (err)
		return err;
	if (!slot->xdp_writes && slot->prog->aux->xdp_has_frags && !skb_has_frag_list(skb))
		return pskb_may_pull(skb, min(skb->len, HOOKCHAIN_XDP_LINEAR)) ? 0 : -ENOMEM;

	err = skb_linearize(skb);
	if (err || !slot->xdp_writes)
		return err;

	if (skb->ip_summed == CHECKSUM_PARTIAL)
		err = skb_csum_hwoffload_help(skb, 0);

	return err ?: skb_cow(skb, XDP_PACKET_HEADROOM);
}

/* The program may have changed any header, so the skb keeps nothing that it knew of them. */
static bool hookchain_xdp_take_back(struct sk_buff *skb, const struct xdp_buff *xdp)
{
	/* Offloaded IPsec has yet to encrypt it, and counts on where its headers are. */
	if (xfrm_offload(skb))
		return xdp->data == skb->data && xdp->data_end == skb_tail_pointer(skb);

	skb->data = xdp->data;
	skb->len = xdp->data_end - xdp->data;
	skb_set_tail_pointer(skb, skb->len);
	skb->ip_summed = CHECKSUM_NONE;
	skb->encapsulation = 0;
	skb_metadata_clear(skb);
	skb_unset_transport_header(skb);

	return hookchain_frame_parse(skb);
}

/* Call an XDP slot. A frame that its program cannot be shown does not pass. */
enum hookchain_verdict hookchain_xdp_call(struct sk_buff *skb,
					  const struct hookchain_pipeline *pipeline,
					  const struct hookchain_slot *slot)
{
	struct xdp_buff xdp;
	bool passed;

	if (hookchain_xdp_shape(skb, slot))
		return HOOKCHAIN_VERDICT_DROP;

	hookchain_xdp_prepare(&xdp, pipeline);
	xdp_prepare_buff(&xdp, skb->head, skb_headroom(skb), skb_headlen(skb), true);
	xdp.frame_sz = skb_end_offset(skb) + SKB_DATA_ALIGN(sizeof(struct skb_shared_info));
	if (skb_is_nonlinear(skb)) {
		skb_shinfo(skb)->xdp_frags_size = skb->data_len;
		xdp_buff_set_frags_flag(&xdp);
	}

	passed = bpf_prog_run(slot->prog, &xdp) == XDP_PASS;
	if (slot->xdp_writes)
		passed &= hookchain_xdp_take_back(skb, &xdp);

	return passed ? HOOKCHAIN_VERDICT_CONT : HOOKCHAIN_VERDICT_DROP;
}

static bool hookchain_skb_fits(const struct sk_buff *skb)
{
	if (skb_is_gso(skb))
		return skb_gso_validate_mac_len(skb, hookchain_dev_max_frame(skb->dev));

	return skb->len <= hookchain_dev_max_frame(skb->dev);
}

/* What is wrong with a frame that had @len bytes in segments of @gso_size. */
static enum skb_drop_reason hookchain_skb_fault(struct sk_buff *skb, unsigned int len,
						unsigned int gso_size)
{
	if ((skb->len > len || skb_shinfo(skb)->gso_size != gso_size) && !hookchain_skb_fits(skb))
		return SKB_DROP_REASON_PKT_TOO_BIG;
	if (skb->len < len)
		return pskb_may_pull_reason(skb, max(skb->dev->min_header_len, 1));

	return SKB_NOT_DROPPED_YET;
}

/* Returns false if the frame is gone. Its queue has been chosen, and stays. */
static bool hookchain_xmit_frame(struct sk_buff *skb, const struct hookchain_pipeline *pipeline)
{
	unsigned int len = skb->len, gso_size = skb_shinfo(skb)->gso_size;
	u16 queue = skb_get_queue_mapping(skb);
	enum skb_drop_reason fault;

	hookchain_skb_prepare(skb, false);
	if (hookchain_run(skb, pipeline) != HOOKCHAIN_FATE_PASSED)
		return false;

	hookchain_egress_leave(skb);
	skb_set_queue_mapping(skb, queue);
	fault = hookchain_skb_fault(skb, len, gso_size);
	if (fault)
		kfree_skb_reason(skb, fault);

	return !fault;
}

static struct sk_buff *hookchain_xmit_refuse(struct sk_buff *skb, enum skb_drop_reason reason)
{
	dev_core_stats_tx_dropped_inc(skb->dev);
	kfree_skb_reason(skb, reason);

	return NULL;
}

static struct sk_buff *hookchain_xmit_segment(struct sk_buff *skb, netdev_features_t features)
{
	struct sk_buff *segments = skb_gso_segment(skb, features);

	if (IS_ERR(segments))
		return hookchain_xmit_refuse(skb, SKB_DROP_REASON_SKB_GSO_SEG);
	if (!segments)
		return skb;

	consume_skb(skb);

	return segments;
}

/* Turn @skb into the list of frames that the entries are to see, and may change. */
static struct sk_buff *hookchain_xmit_split(struct sk_buff *skb,
					    const struct hookchain_pipeline *pipeline, bool segment)
{
	netdev_features_t features;

	/* Of device memory, and of an AF_XDP frame that is too short, nothing can be read. */
	if (!skb_frags_readable(skb) ||
	    (!skb_mac_header_was_set(skb) && !hookchain_frame_parse(skb)))
		return hookchain_xmit_refuse(skb, SKB_DROP_REASON_HDR_TRUNC);

	skb = skb_share_check(skb, GFP_ATOMIC);
	if (!skb || !skb_is_gso(skb))
		return skb;
	if (pipeline->needs_frames)
		return hookchain_xmit_segment(skb, 0);

	features = netif_skb_features(skb);

	return segment && netif_needs_gso(skb, features) ? hookchain_xmit_segment(skb, features) :
							   skb;
}

/* Returns the list of frames that passed. With @segment, the device's limits apply first. */
struct sk_buff *hookchain_xmit_run(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
				   bool segment)
{
	struct sk_buff *passed = NULL, **end = &passed, *next;

	skb = hookchain_xmit_split(skb, pipeline, segment);
	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		if (hookchain_xmit_frame(skb, pipeline)) {
			*end = skb;
			end = &skb->next;
		}
	}

	return passed;
}

/* As validate_xmit_skb(), which leaves the last of a list in the first one's prev. */
struct sk_buff *hookchain_xmit(struct sk_buff *skb, const struct hookchain_pipeline *pipeline,
			       bool *again)
{
	struct sk_buff *first = NULL, **end = &first, *next;

	skb = hookchain_xmit_run(skb, pipeline, true);
	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		skb->prev = skb;
		*end = validate_xmit_frame(skb, again);
		while (*end) {
			first->prev = *end;
			end = &(*end)->next;
		}
	}

	return first;
}
