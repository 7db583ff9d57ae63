// SPDX-License-Identifier: GPL-2.0
/* Chains, flowtables and hooks, as nfnetlink describes them. */
#include <arpa/inet.h>
#include <endian.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_hook.h>

#include "survey.h"

static const struct object_type {
	uint16_t get, table, name, handle;
} object_types[] = {
	{ NFT_MSG_GETCHAIN, NFTA_CHAIN_TABLE, NFTA_CHAIN_NAME, NFTA_CHAIN_HANDLE },
	{ NFT_MSG_GETFLOWTABLE, NFTA_FLOWTABLE_TABLE, NFTA_FLOWTABLE_NAME, NFTA_FLOWTABLE_HANDLE },
};

struct hook_reader {
	void (*use)(const char *name, void *data);
	void *data;
};

static const char *family_name(uint8_t family)
{
	static const char *const names[UINT8_MAX + 1] = {
		[NFPROTO_INET] = "inet",
		[NFPROTO_IPV4] = "ip",
		[NFPROTO_IPV6] = "ip6",
		[NFPROTO_NETDEV] = "netdev",
	};

	return known(names[family]);
}

static struct nlmsghdr *new_dump(uint8_t subsystem, uint8_t message, uint8_t family)
{
	const struct nfgenmsg header = { .nfgen_family = family, .version = NFNETLINK_V0 };

	return query_new(subsystem << 8 | message, NLM_F_DUMP, &header, sizeof(header));
}

static const struct nlattr *attribute(const struct nlmsghdr *nlh, uint16_t type)
{
	return hc_attr(nlh, sizeof(struct nfgenmsg), type);
}

static void note_object(const struct nlmsghdr *nlh, void *data)
{
	const struct nfgenmsg *header = mnl_nlmsg_get_payload(nlh);
	struct nft_object *object = scratch(sizeof(*object));
	const struct object_type *type = data;

	object->family = family_name(header->nfgen_family);
	object->table = phrase("%s", known(hc_string(attribute(nlh, type->table))));
	object->name = phrase("%s", known(hc_string(attribute(nlh, type->name))));
	object->handle = be64toh(hc_uint(attribute(nlh, type->handle)));
	*memo_slot(format("nft %u %s/%s/%s", type->get, object->family, object->table,
			  object->name)) = object;
}

/* NULL for a hook that is not nf_tables'. */
const struct nft_object *nft_object(const char *entry_name, bool flowtable)
{
	const struct object_type *type = &object_types[flowtable];
	void **listed = memo_slot(format("nft %u", type->get));

	/* The kernel need not have nf_tables. */
	if (!*listed)
		query(NETLINK_NETFILTER, new_dump(NFNL_SUBSYS_NFTABLES, type->get, NFPROTO_UNSPEC),
		      note_object, (void *)type);
	*listed = listed;
	return *memo_slot(format("nft %u %s", type->get, entry_name));
}

static void read_hook(const struct nlmsghdr *nlh, void *data)
{
	const struct nlattr *chain = hc_nested(attribute(nlh, NFNLA_HOOK_CHAIN_INFO),
					       NFNLA_HOOK_INFO_DESC);
	const char *function = hc_string(attribute(nlh, NFNLA_HOOK_FUNCTION_NAME));
	const char *table = hc_string(hc_nested(chain, NFNLA_CHAIN_TABLE));
	const char *name = hc_string(hc_nested(chain, NFNLA_CHAIN_NAME));
	uint8_t family = hc_number(chain, NFNLA_CHAIN_FAMILY);
	const struct hook_reader *reader = data;

	reader->use(table && name ? phrase("%s/%s/%s", family_name(family), table, name) :
				    phrase("%s", function ?: "hook"), reader->data);
}

/* Pass @use the entry name of each of a device's netfilter hooks, in the order that they run. */
int nft_hooks(const char *dev, enum hookchain_point_id point,
	      void (*use)(const char *name, void *data), void *data)
{
	struct nlmsghdr *req = new_dump(NFNL_SUBSYS_HOOK, NFNL_MSG_HOOK_GET, NFPROTO_NETDEV);
	uint32_t hook = point == HOOKCHAIN_POINT_INGRESS ? NF_NETDEV_INGRESS : NF_NETDEV_EGRESS;
	struct hook_reader reader = { use, data };

	mnl_attr_put_u32(req, NFNLA_HOOK_HOOKNUM, htonl(hook));
	mnl_attr_put_strz(req, NFNLA_HOOK_DEV, dev);
	return query(NETLINK_NETFILTER, req, read_hook, &reader);
}
