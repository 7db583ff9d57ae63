/* SPDX-License-Identifier: GPL-2.0 */
/* How the networking core, tcx, tc and netfilter talk to hookchain.
 *
 * They keep their own registries and report each change, under their own
 * locks. A call that returns an error has changed nothing. Packets are off a
 * removed entry one RCU grace period after the call returns.
 */
#ifndef _NET_HOOKCHAIN_H
#define _NET_HOOKCHAIN_H

#include <linux/jump_label.h>
#include <linux/netdevice.h>

struct bpf_mprog_entry;
struct bpf_prog;
struct flow_match;
struct nf_hook_ops;
struct nft_chain;
struct Qdisc;
struct tc_action;
struct tc_matchall_pcnt;
struct tc_u32_sel;
struct tcf_block;
struct tcf_chain;
struct tcf_exts;
struct tcf_proto;
struct tcf_result;

/* The ways to reach a point. All but the first skip some of its entries. */
enum hookchain_path {
	HOOKCHAIN_PATH_USUAL,
	HOOKCHAIN_PATH_REDIRECT,
	HOOKCHAIN_PATH_QDISC_BYPASS,
	HOOKCHAIN_PATH_XSK,
	HOOKCHAIN_PATH_IFB,
	HOOKCHAIN_PATH_DIRECT,	/* XDP, bpf_redirect_peer(), teql and pktgen */
	HOOKCHAIN_PATHS
};

#ifdef CONFIG_HOOKCHAIN

DECLARE_STATIC_KEY_FALSE(hookchain_egress_key);
#define hookchain_egress_active() static_branch_unlikely(&hookchain_egress_key)
DECLARE_STATIC_KEY_FALSE(hookchain_xmit_key);
#define hookchain_xmit_active() static_branch_unlikely(&hookchain_xmit_key)

bool hookchain_egress_direct(struct sk_buff *skb, enum hookchain_path path);
bool hookchain_alone_watches_xdp_tx(void);
int hookchain_xdp_setup(struct net_device *dev, const struct netdev_bpf *bpf);
int hookchain_zerocopy_claim(struct net_device *dev);
void hookchain_zerocopy_recount(struct net_device *dev);

/* The packet is about to become another one. */
static inline void hookchain_bypass_reset(struct sk_buff *skb)
{
	skb->hookchain_bypass = 0;
}

int hookchain_dev_rename_begin(struct net_device *dev, const char *name);
void hookchain_dev_rename_end(struct net_device *dev);
void hookchain_dev_free(struct net_device *dev);

int hookchain_tcx_attach(struct net_device *dev, bool ingress, struct bpf_mprog_entry *mprog,
			 struct bpf_prog *prog, struct bpf_prog *replaced);
void hookchain_tcx_detach(struct net_device *dev, bool ingress, struct bpf_mprog_entry *mprog);

int hookchain_nft_register(const struct nf_hook_ops *ops, bool ingress);
void hookchain_nft_unregister(const struct nf_hook_ops *ops, bool ingress);
void hookchain_nft_rename(struct nft_chain *chain);
void hookchain_nft_commit_begin(const struct list_head *batch);
void hookchain_nft_commit(struct net *net, const struct list_head *batch);

#else

#define hookchain_egress_active() false
#define hookchain_xmit_active() false

static inline bool hookchain_alone_watches_xdp_tx(void)
{
	return false;
}

static inline int hookchain_xdp_setup(struct net_device *dev, const struct netdev_bpf *bpf)
{
	return 0;
}

static inline int hookchain_zerocopy_claim(struct net_device *dev)
{
	return 0;
}

static inline void hookchain_zerocopy_recount(struct net_device *dev) {}

static inline bool hookchain_egress_direct(struct sk_buff *skb, enum hookchain_path path)
{
	return true;
}

static inline void hookchain_bypass_reset(struct sk_buff *skb) {}

static inline int hookchain_dev_rename_begin(struct net_device *dev, const char *name)
{
	return 0;
}

static inline void hookchain_dev_rename_end(struct net_device *dev) {}
static inline void hookchain_dev_free(struct net_device *dev) {}

static inline int hookchain_tcx_attach(struct net_device *dev, bool ingress,
				       struct bpf_mprog_entry *mprog, struct bpf_prog *prog,
				       struct bpf_prog *replaced)
{
	return 0;
}

static inline void hookchain_tcx_detach(struct net_device *dev, bool ingress,
					struct bpf_mprog_entry *mprog) {}

static inline int hookchain_nft_register(const struct nf_hook_ops *ops, bool ingress)
{
	return 0;
}

static inline void hookchain_nft_unregister(const struct nf_hook_ops *ops, bool ingress) {}
static inline void hookchain_nft_rename(struct nft_chain *chain) {}
static inline void hookchain_nft_commit_begin(const struct list_head *batch) {}
static inline void hookchain_nft_commit(struct net *net, const struct list_head *batch) {}

#endif /* CONFIG_HOOKCHAIN */

bool __hookchain_guards(const struct net_device *dev);
bool __hookchain_admit_raw(struct sk_buff *skb);
int __hookchain_xdp_xmit(struct net_device *dev, int count, struct xdp_frame **frames, u32 flags);

static __always_inline bool hookchain_watches_sending(void)
{
	return hookchain_egress_active() || hookchain_xmit_active();
}

/* For a frame that a socket made up. Returns false if it is gone. */
static __always_inline bool hookchain_admit_raw(struct sk_buff *skb)
{
	return !hookchain_watches_sending() || __hookchain_admit_raw(skb);
}

/* Whether @dev has entries that every frame must meet. Whoever would go round
 * dev_queue_xmit() then calls one of the next two functions instead.
 */
static __always_inline bool hookchain_guards(const struct net_device *dev)
{
	return hookchain_watches_sending() && __hookchain_guards(dev);
}

void hookchain_transmit(struct sk_buff *skb);
void hookchain_redirect_peer(struct sk_buff *skb, struct net_device *dev, struct net_device *peer);

/* As ndo_xdp_xmit(). Frames that an entry drops count as sent. */
static __always_inline int hookchain_xdp_xmit(struct net_device *dev, int count,
					      struct xdp_frame **frames, u32 flags)
{
	if (hookchain_watches_sending())
		return __hookchain_xdp_xmit(dev, count, frames, flags);

	return dev->netdev_ops->ndo_xdp_xmit(dev, count, frames, flags);
}

#if defined(CONFIG_HOOKCHAIN) && defined(CONFIG_NET_CLS_ACT)

int hookchain_tc_bind(struct tcf_block *block, struct Qdisc *qdisc, int binder_type,
		      struct netlink_ext_ack *extack);
void hookchain_tc_unbind(struct tcf_block *block, struct Qdisc *qdisc, int binder_type);
int hookchain_tc_link(struct tcf_proto *tp);
int hookchain_tc_program(struct tcf_proto *tp, const struct bpf_prog *prog, bool direct,
			 u32 classid, bool removal);
int hookchain_tc_change(struct tcf_proto *tp, bool adds, struct netlink_ext_ack *extack);
int hookchain_tc_lose_rule(struct tcf_proto *tp, bool rtnl_held, struct netlink_ext_ack *extack);
void hookchain_tc_recount(struct tcf_proto *tp, bool rtnl_held);
void hookchain_tc_u32_rule(struct tcf_proto *tp, const struct tc_u32_sel *sel);
void hookchain_tc_flower_rule(struct tcf_proto *tp, const struct flow_match *match);
void hookchain_tc_matchall_rule(struct tcf_proto *tp, const struct tcf_exts *exts, u32 classid,
				struct tc_matchall_pcnt __percpu *counts);
void hookchain_tc_arm_txqueue(void);
void hookchain_tc_unlink(struct tcf_proto *tp);
void hookchain_tc_flush(struct tcf_chain *chain);
int hookchain_tc_may_remove(struct tcf_chain *chain, u32 prio, struct netlink_ext_ack *extack);
bool hookchain_tc_qdisc_is_protected(struct Qdisc *qdisc, struct netlink_ext_ack *extack);

/* tc provides this one. */
int tcf_action_resume(struct sk_buff *skb, struct tc_action **actions, int nr_actions,
		      struct tcf_result *res, int first_ret);

#else

static inline int hookchain_tc_bind(struct tcf_block *block, struct Qdisc *qdisc,
				    int binder_type, struct netlink_ext_ack *extack)
{
	return 0;
}

static inline void hookchain_tc_unbind(struct tcf_block *block, struct Qdisc *qdisc,
				       int binder_type) {}

static inline int hookchain_tc_link(struct tcf_proto *tp)
{
	return 0;
}

static inline int hookchain_tc_program(struct tcf_proto *tp, const struct bpf_prog *prog,
				       bool direct, u32 classid, bool removal)
{
	return 0;
}

static inline int hookchain_tc_change(struct tcf_proto *tp, bool adds,
				      struct netlink_ext_ack *extack)
{
	return 0;
}

static inline int hookchain_tc_lose_rule(struct tcf_proto *tp, bool rtnl_held,
					 struct netlink_ext_ack *extack)
{
	return 0;
}

static inline void hookchain_tc_recount(struct tcf_proto *tp, bool rtnl_held) {}
static inline void hookchain_tc_u32_rule(struct tcf_proto *tp, const struct tc_u32_sel *sel) {}
static inline void hookchain_tc_flower_rule(struct tcf_proto *tp, const struct flow_match *match) {}
static inline void hookchain_tc_matchall_rule(struct tcf_proto *tp, const struct tcf_exts *exts,
					      u32 classid,
					      struct tc_matchall_pcnt __percpu *counts) {}
static inline void hookchain_tc_arm_txqueue(void) {}
static inline void hookchain_tc_unlink(struct tcf_proto *tp) {}
static inline void hookchain_tc_flush(struct tcf_chain *chain) {}

static inline int hookchain_tc_may_remove(struct tcf_chain *chain, u32 prio,
					  struct netlink_ext_ack *extack)
{
	return 0;
}

static inline bool hookchain_tc_qdisc_is_protected(struct Qdisc *qdisc,
						   struct netlink_ext_ack *extack)
{
	return false;
}

#endif /* CONFIG_HOOKCHAIN && CONFIG_NET_CLS_ACT */
#endif /* _NET_HOOKCHAIN_H */
