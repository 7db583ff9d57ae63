// SPDX-License-Identifier: GPL-2.0
/* Devices, as rtnetlink describes them. */
#include <errno.h>
#include <linux/if_arp.h>
#include <linux/rtnetlink.h>
#include <string.h>

#include "survey.h"

static bool says(const struct nlattr *attr, const char *text)
{
	return !strcmp(hc_string(attr) ?: "", text);
}

static void add_link(const struct nlmsghdr *nlh, void *data)
{
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(nlh);
	const struct nlattr *info = hc_attr(nlh, sizeof(*header), IFLA_LINKINFO);
	const struct nlattr *xdp = hc_attr(nlh, sizeof(*header), IFLA_XDP);
	struct link *link = scratch(sizeof(*link)), ***end = data;

	link->ifindex = header->ifi_index;
	link->name = phrase("%s", hc_string(hc_attr(nlh, sizeof(*header), IFLA_IFNAME)) ?: "");
	link->is_ether = header->ifi_type == ARPHRD_ETHER || header->ifi_type == ARPHRD_LOOPBACK;
	link->is_netkit = says(hc_nested(info, IFLA_INFO_KIND), "netkit");
	link->in_switch = says(hc_nested(info, IFLA_INFO_SLAVE_KIND), "bridge") &&
			  hc_attr(nlh, sizeof(*header), IFLA_PHYS_SWITCH_ID);
	for (int mode = 0; mode < XDP_MODES; mode++)
		link->xdp_prog_ids[mode] = hc_number(xdp, IFLA_XDP_DRV_PROG_ID + mode);

	**end = link;
	*end = &link->next;
}

static const struct link *get_links(uint16_t flags, const char *name, uint32_t ifindex)
{
	const struct ifinfomsg header = { .ifi_index = ifindex };
	struct nlmsghdr *req = query_new(RTM_GETLINK, flags, &header, sizeof(header));
	struct link *first = NULL, **end = &first;
	int err;

	mnl_attr_put_u32(req, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
	if (name)
		mnl_attr_put_strz(req, strlen(name) < IFNAMSIZ ? IFLA_IFNAME : IFLA_ALT_IFNAME,
				  name);
	err = query(NETLINK_ROUTE, req, add_link, &end);
	if (err && err != -ENODEV)
		fail(REFUSED, "cannot list devices: %s", strerror(-err));
	return first;
}

const struct link *all_links(void)
{
	return get_links(NLM_F_DUMP, NULL, 0);
}

/* By name or else by index. NULL if there is no such device. */
const struct link *find_link(const char *name, uint32_t ifindex)
{
	return get_links(NLM_F_ACK, name, ifindex);
}

const struct link *need_link(const char *name)
{
	const struct link *link = find_link(name, 0);

	if (!link)
		fail(REFUSED, "dev %s: There is no such device", name);
	return link;
}
