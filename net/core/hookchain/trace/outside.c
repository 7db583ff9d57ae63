// SPDX-License-Identifier: GPL-2.0
/* How packets can get round an entry: by what an earlier one does, or outside the pipeline. */

#include <net/netfilter/nf_tables.h>
#include <net/rtnetlink.h>

#include "kinds/tc.h"

#ifdef CONFIG_BPF_SYSCALL
static bool hookchain_insn_calls(const struct bpf_insn *insn, const struct bpf_func_proto *helper)
{
	return helper && insn->imm == BPF_CALL_IMM(helper->func);
}

static bool hookchain_prog_redirects(const struct bpf_prog *prog)
{
	const struct bpf_verifier_ops *ops = &tc_cls_act_verifier_ops;
	const struct bpf_func_proto *plain = ops->get_func_proto(BPF_FUNC_redirect, prog);
	const struct bpf_func_proto *clone = ops->get_func_proto(BPF_FUNC_clone_redirect, prog);
	const struct bpf_func_proto *neigh = ops->get_func_proto(BPF_FUNC_redirect_neigh, prog);
	const struct bpf_func_proto *peer = ops->get_func_proto(BPF_FUNC_redirect_peer, prog);
	const struct bpf_insn *insn;

	for (insn = prog->insnsi; insn < prog->insnsi + prog->len; insn++) {
		if (insn->code == (BPF_JMP | BPF_TAIL_CALL))
			return true;
		if (insn->code == (BPF_JMP | BPF_CALL) && !insn->src_reg &&
		    (hookchain_insn_calls(insn, plain) || hookchain_insn_calls(insn, clone) ||
		     hookchain_insn_calls(insn, neigh) || hookchain_insn_calls(insn, peer)))
			return true;
	}

	return false;
}
#else
static bool hookchain_prog_redirects(const struct bpf_prog *prog)
{
	return false;
}
#endif

static u32 hookchain_nft_traits(const struct nf_hook_ops *ops)
{
	if (ops->hook_ops_type != NF_HOOK_OP_NFT_FT)
		return 0;

	return HOOKCHAIN_TRAIT_FLOWTABLE | HOOKCHAIN_TRAIT_REDIRECTS |
	       (nf_flowtable_hw_offload(ops->priv) ? HOOKCHAIN_TRAIT_OFFLOADED : 0);
}

/* Reading a program takes time, so that is done only where the answer matters. */
u32 hookchain_slot_traits(const struct hookchain_pipeline *pipeline, unsigned int index)
{
	const struct hookchain_entry *entry = pipeline->layout->rows[index].entry;
	const struct hookchain_kind_ops *ops = hookchain_kinds[entry->kind];
	const struct bpf_prog *prog = ops->prog ? ops->prog(entry) : NULL;
	u64 mandatory = ~pipeline->path_skip[HOOKCHAIN_PATH_DIRECT];
	const struct hookchain_slot *slot = &pipeline->slots[index];

	if (IS_ENABLED(CONFIG_NETFILTER) && entry->kind == HOOKCHAIN_KIND_NFT)
		return hookchain_nft_traits(entry->nft.ops);
	if (!prog || slot->cannot_redirect || !(slot->ahead & mandatory))
		return 0;

	return hookchain_prog_redirects(prog) ? HOOKCHAIN_TRAIT_REDIRECTS : 0;
}

static bool hookchain_dev_has_xdp(const struct net_device *dev)
{
	int mode;

	for (mode = 0; mode < __MAX_XDP_MODE; mode++)
		/* RTNL guards these, but they are only tested. */
		if (data_race(dev->xdp_state[mode].prog || dev->xdp_state[mode].link))
			return true;

	return false;
}

static bool hookchain_dev_has_netpoll(const struct net_device *dev)
{
#ifdef CONFIG_NETPOLL
	return rcu_access_pointer(dev->npinfo);
#else
	return false;
#endif
}

static bool hookchain_dev_may_be_switched(const struct net_device *dev)
{
	return netif_is_bridge_port(dev) &&
	       (dev->netdev_ops->ndo_get_port_parent_id || dev->devlink_port);
}

static bool hookchain_point_has_offloads(const struct hookchain_point *point)
{
	const struct hookchain_tc_binding *binding;

	if (!point || list_empty(&point->tc_bindings))
		return false;

	binding = list_first_entry(&point->tc_bindings, struct hookchain_tc_binding, point_node);

	return atomic_read(&binding->hot.block->offloadcnt);
}

/* The details need RTNL, so this only says where to look for them. */
u32 hookchain_dev_outside(const struct net_device *dev, enum hookchain_point_id id)
{
	bool ingress = id == HOOKCHAIN_POINT_INGRESS, egress = id == HOOKCHAIN_POINT_EGRESS;
	bool xmit = id == HOOKCHAIN_POINT_XMIT;
	const struct rtnl_link_ops *ops = dev->rtnl_link_ops;
	u32 outside = 0;

	if (hookchain_point_receives(id) && hookchain_dev_has_xdp(dev))
		outside |= HOOKCHAIN_OUTSIDE_XDP;
	if ((ingress || egress) && ops && !strcmp(ops->kind, "netkit"))
		outside |= HOOKCHAIN_OUTSIDE_NETKIT;
	if (hookchain_point_has_offloads(hookchain_point(dev, id)))
		outside |= HOOKCHAIN_OUTSIDE_OFFLOAD;
	if ((egress || xmit) && hookchain_dev_has_netpoll(dev))
		outside |= HOOKCHAIN_OUTSIDE_NETPOLL;
	if (hookchain_dev_may_be_switched(dev))
		outside |= HOOKCHAIN_OUTSIDE_SWITCH;

	return outside;
}
