// SPDX-License-Identifier: GPL-2.0
/* Batches of tables, chains, flowtables and rules. */
#include <linux/netfilter/nfnetlink.h>

#include "stress.h"

static struct nlattr *expressions;

static struct nlmsghdr *add_message(int family, int type, int flags)
{
	const struct nfgenmsg header = {
		.nfgen_family = family,
		.res_id = htons(NFNL_SUBSYS_NFTABLES),
	};

	return request_add(type, flags, &header, sizeof(header));
}

void nft_begin(void)
{
	add_message(AF_UNSPEC, NFNL_MSG_BATCH_BEGIN, 0);
}

int nft_commit(void)
{
	add_message(AF_UNSPEC, NFNL_MSG_BATCH_END, 0);
	return request_send(netfilter_sock, NULL, NULL);
}

/* As nft -c does: the kernel carries out a batch that has no end, and undoes it. */
int nft_abort(void)
{
	return request_send(netfilter_sock, NULL, NULL);
}

/* A message about @hook or its table, with their names. */
struct nlmsghdr *nft_request(const struct nft_hook *hook, int type, int flags)
{
	struct nlmsghdr *msg = add_message(hook->family, NFNL_SUBSYS_NFTABLES << 8 | type, flags);

	mnl_attr_put_strz(msg, NFTA_TABLE_NAME, hook->table);
	if (type >= NFT_MSG_NEWFLOWTABLE)
		mnl_attr_put_strz(msg, NFTA_FLOWTABLE_NAME, hook->name);
	else if (type >= NFT_MSG_NEWRULE)
		mnl_attr_put_strz(msg, NFTA_RULE_CHAIN, hook->name);
	else if (type >= NFT_MSG_NEWCHAIN)
		mnl_attr_put_strz(msg, NFTA_CHAIN_NAME, hook->name);
	return msg;
}

void nft_add_table(const struct nft_hook *hook)
{
	nft_request(hook, NFT_MSG_NEWTABLE, NLM_F_CREATE);
}

static void put_devices(struct nlmsghdr *msg, int type, int ifindex)
{
	struct nlattr *devices = mnl_attr_nest_start(msg, type);

	mnl_attr_put_strz(msg, NFTA_DEVICE_NAME, link_name(ifindex) ?: "gone");
	mnl_attr_nest_end(msg, devices);
}

/* A netdev chain that exists gains the device. */
struct nlmsghdr *nft_add_chain(const struct nft_hook *hook)
{
	struct nlmsghdr *msg = nft_request(hook, NFT_MSG_NEWCHAIN, NLM_F_CREATE);
	struct nlattr *nest = mnl_attr_nest_start(msg, NFTA_CHAIN_HOOK);
	int number = hook->point == OUTBOUND ? NF_NETDEV_EGRESS : NF_NETDEV_INGRESS;

	if (hook->family == NFPROTO_INET)
		number = NF_INET_INGRESS;
	put_attrs(msg, ATTRS(NFTA_HOOK_HOOKNUM, number, NFTA_HOOK_PRIORITY, hook->priority));
	put_devices(msg, NFTA_HOOK_DEVS, hook->ifindex);
	mnl_attr_nest_end(msg, nest);
	return msg;
}

/* So does a flowtable. */
void nft_add_flowtable(const struct nft_hook *hook)
{
	struct nlmsghdr *msg = nft_request(hook, NFT_MSG_NEWFLOWTABLE, NLM_F_CREATE);
	struct nlattr *nest = mnl_attr_nest_start(msg, NFTA_FLOWTABLE_HOOK);

	put_attrs(msg, ATTRS(NFTA_FLOWTABLE_HOOK_NUM, NF_NETDEV_INGRESS,
			     NFTA_FLOWTABLE_HOOK_PRIORITY, hook->priority));
	put_devices(msg, NFTA_FLOWTABLE_HOOK_DEVS, hook->ifindex);
	mnl_attr_nest_end(msg, nest);
}

/* A rule for one UDP port, or with -1 for every packet. */
struct nlmsghdr *nft_open_rule(const struct nft_hook *hook, int port)
{
	struct nlmsghdr *rule = nft_request(hook, NFT_MSG_NEWRULE, NLM_F_CREATE | NLM_F_APPEND);

	expressions = mnl_attr_nest_start(rule, NFTA_RULE_EXPRESSIONS);
	if (port < 0)
		return rule;

	put_expr(rule, "payload",
		 ATTRS(NFTA_PAYLOAD_DREG, NFT_REG_1, NFTA_PAYLOAD_BASE, NFT_PAYLOAD_NETWORK_HEADER,
		       NFTA_PAYLOAD_OFFSET, offsetof(struct frame, udp.dest) - ETH_HLEN,
		       NFTA_PAYLOAD_LEN, 2));
	put_cmp(rule, NFT_REG_1, NFT_CMP_EQ, big_endian(port, 2));
	return rule;
}

void nft_close_rule(struct nlmsghdr *rule, int verdict)
{
	if (verdict != NFT_CONTINUE)
		put_immediate_verdict(rule, (struct verdict){ .code = verdict });
	mnl_attr_nest_end(rule, expressions);
}

void nft_put_mark(struct nlmsghdr *rule, __u32 mark)
{
	put_immediate(rule, NFT_REG_1, host_u32(mark));
	put_expr(rule, "meta", ATTRS(NFTA_META_KEY, NFT_META_MARK, NFTA_META_SREG, NFT_REG_1));
}

void nft_put_device(struct nlmsghdr *rule, const char *dup_or_fwd, int ifindex)
{
	int type = strcmp(dup_or_fwd, "dup") ? (int)NFTA_FWD_SREG_DEV : NFTA_DUP_SREG_DEV;

	put_immediate(rule, NFT_REG_1, host_u32(ifindex));
	put_expr(rule, dup_or_fwd, ATTRS(type, NFT_REG_1));
}
