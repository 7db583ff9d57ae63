// SPDX-License-Identifier: GPL-2.0
/* While nothing changes, each pipeline has just what tcx, tc and netfilter say that they have. */
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_hook.h>
#include <linux/rtnetlink.h>
#include <bpf/bpf.h>

#include "churn.h"

#define MAX_NAMES	128

struct names {
	unsigned int count;
	char names[MAX_NAMES][64];
};

/* The device that is being audited. */
static int ifindex;

static void names_add(struct names *names, const char *name)
{
	if (names->count == MAX_NAMES)
		errx(1, "a pipeline has grown too long");
	snprintf(names->names[names->count++], sizeof(*names->names), "%s", name);
}

static int name_order(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Placements change the order, so that is not compared. */
static void names_join(struct names *names, char *text)
{
	qsort(names->names, names->count, sizeof(*names->names), name_order);
	*text = '\0';
	for (unsigned int i = 0; i < names->count; i++)
		text += sprintf(text, " %s", names->names[i]);
}

/* A device goes at any time if its peer's namespace is dying. It is unlisted first. */
static void compare(struct names *shown, struct names *own, const char *source,
		    enum hookchain_point_id point)
{
	static char texts[2][sizeof(shown->names) + 1];

	names_join(shown, texts[0]);
	names_join(own, texts[1]);
	if (strcmp(texts[0], texts[1]) && link_name(ifindex))
		errx(1, "show disagrees with %s on %s %s:%s, against%s", source, link_name(ifindex),
		     hc_point_name(point), texts[0], texts[1]);
}

static void list_tcx(struct names *names, enum hookchain_point_id point)
{
	__u32 ids[MAX_NAMES], count = MAX_NAMES;

	if (bpf_prog_query(ifindex, tcx_type(point), 0, NULL, ids, &count))
		count = 0;
	for (__u32 i = 0; i < count; i++)
		names_add(names, format("%u", ids[i]));
}

static const struct nlattr *tc_attr(const struct nlmsghdr *msg, int type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, msg, sizeof(struct tcmsg))
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

/* Each filter has one rule. */
static int note_filter(const struct nlmsghdr *msg, void *names)
{
	const struct tcmsg *header = mnl_nlmsg_get_payload(msg);
	const char *kind = mnl_attr_get_str(tc_attr(msg, TCA_KIND));
	const struct nlattr *id;

	if (!header->tcm_handle)
		return MNL_CB_OK;
	if (!strcmp(kind, "bpf")) {
		id = nested_attr(tc_attr(msg, TCA_OPTIONS), TCA_BPF_ID);
		kind = format("bpf#%u", mnl_attr_get_u32(id));
	}
	names_add(names, format("%u/%s", header->tcm_info >> 16, kind));
	return MNL_CB_OK;
}

static int note_clsact(const struct nlmsghdr *msg, void *is_clsact)
{
	*(bool *)is_clsact = !strcmp(mnl_attr_get_str(tc_attr(msg, TCA_KIND)), "clsact");
	return MNL_CB_OK;
}

/* An ingress qdisc would give its filters for egress too. */
static void list_tc(struct names *names, enum hookchain_point_id point)
{
	const struct tcmsg qdisc = { .tcm_ifindex = ifindex, .tcm_parent = TC_H_CLSACT };
	const struct filter all = { .ifindex = ifindex, .point = point };
	bool is_clsact = false;

	request_add(RTM_GETQDISC, NLM_F_ECHO, &qdisc, sizeof(qdisc));
	request_send(route_sock, note_clsact, &is_clsact);
	if (point == OUTBOUND && !is_clsact)
		return;
	filter_request(&all, RTM_GETTFILTER, NLM_F_DUMP);
	request_send(route_sock, note_filter, names);
}

/* netfilter names a flowtable, like a module's hook, by its function. */
static int note_hook(const struct nlmsghdr *msg, void *names)
{
	const struct nlattr *chain = nested_attr(message_attr(msg, NFNLA_HOOK_CHAIN_INFO),
						 NFNLA_HOOK_INFO_DESC);
	bool inet = attr_number(nested_attr(chain, NFNLA_CHAIN_FAMILY)) == NFPROTO_INET;

	if (chain)
		names_add(names, format("%s/%s/%s", inet ? "inet" : "netdev",
					mnl_attr_get_str(nested_attr(chain, NFNLA_CHAIN_TABLE)),
					mnl_attr_get_str(nested_attr(chain, NFNLA_CHAIN_NAME))));
	else
		names_add(names, mnl_attr_get_str(message_attr(msg, NFNLA_HOOK_FUNCTION_NAME)));
	return MNL_CB_OK;
}

static void list_nft(struct names *names, enum hookchain_point_id point)
{
	const struct nfgenmsg header = { .nfgen_family = NFPROTO_NETDEV };
	struct nlmsghdr *msg = request_add(NFNL_SUBSYS_HOOK << 8 | NFNL_MSG_HOOK_GET, NLM_F_DUMP,
					   &header, sizeof(header));

	put_attrs(msg, ATTRS(NFNLA_HOOK_HOOKNUM,
			     point == OUTBOUND ? NF_NETDEV_EGRESS : NF_NETDEV_INGRESS));
	mnl_attr_put_strz(msg, NFNLA_HOOK_DEV, link_name(ifindex) ?: "gone");
	request_send(netfilter_sock, note_hook, names);
}

/* In the form that the functions above use. */
static const char *shown_name(const struct hc_entry *entry)
{
	const char *program = strstr(entry->name, "/bpf/");

	if (entry->kind == TCX)
		return format("%u", entry->prog_id);
	if (entry->details->traits & HOOKCHAIN_TRAIT_FLOWTABLE)
		return "nf_flow_offload_inet_hook";
	if (program)
		return format("%.*s/bpf#%u", (int)(program - entry->name), entry->name,
			      entry->prog_id);
	return entry->name;
}

/* Only entries with all of @flags are listed. */
static void list_shown(struct names *names, const struct hc_list *list,
		       enum hookchain_point_id point, enum hookchain_kind kind, __u32 flags)
{
	const struct hc_pipeline *pipeline = hc_list_first(list);
	const struct hc_entry *entry;

	while (pipeline && pipeline->point != point)
		pipeline = pipeline->next;
	for (entry = pipeline ? pipeline->entries : NULL; entry; entry = entry->next) {
		if (entry->kind != kind || (entry->terms->flags & flags) != flags)
			continue;
		names_add(names, shown_name(entry));
	}
}

/* Make the answer that is about to be asked for differ from what was shown. */
static void plant(enum hookchain_kind kind, enum hookchain_point_id point)
{
	const struct nft_hook chain = { NFPROTO_NETDEV, "guard", "planted", point, 0, ifindex };
	const struct filter filter = { ifindex, point, 0, 1 };

	if (kind == TCX) {
		MUST(bpf_prog_attach(churn_programs[0], ifindex, tcx_type(point), 0));
	} else if (kind == TC) {
		MUST(filter_set_matchall(&filter, TC_ACT_OK));
	} else {
		nft_begin();
		nft_add_chain(&chain);
		MUST(nft_commit());
	}
}

static void audit_kind(const struct hc_list *list, enum hookchain_point_id point,
		       enum hookchain_kind kind)
{
	static void (*const listers[])(struct names *names, enum hookchain_point_id point) = {
		[TCX] = list_tcx, [TC] = list_tc, [NFT] = list_nft,
	};
	static struct names shown, own;

	shown.count = 0;
	own.count = 0;
	list_shown(&shown, list, point, kind, 0);
	if (is_planted(hc_kind_name(kind)))
		plant(kind, point);
	listers[kind](&own, point);
	compare(&shown, &own, hc_kind_name(kind), point);
}

static void audit_promotions(const struct hc_list *list)
{
	static struct names early, promoted;

	early.count = 0;
	promoted.count = 0;
	list_shown(&early, list, EARLY, NFT, 0);
	list_shown(&promoted, list, INBOUND, NFT, HOOKCHAIN_FLAG_PROMOTED);
	compare(&early, &promoted, "what ingress calls promoted", EARLY);
}

static void audit_device(void)
{
	const char *name = link_name(ifindex);
	const struct hc_pipeline *pipeline;
	struct hc_list *list;

	if (!name)
		return;
	if (hc_get_pipelines(hookchain, name, HC_ANY_POINT, HC_WITH_DETAILS, &list) &&
	    link_name(ifindex))
		errx(1, "cannot show %s: %s", name, hc_error(hookchain));

	for (pipeline = hc_list_first(list); pipeline; pipeline = pipeline->next) {
		shared->audited++;
		shared->audited_as_code += pipeline->mode == HOOKCHAIN_MODE_JIT;
	}
	for (int kind = TCX; kind <= NFT; kind++) {
		audit_kind(list, INBOUND, kind);
		audit_kind(list, OUTBOUND, kind);
	}
	audit_promotions(list);
	hc_list_free(list);
}

int audit(void)
{
	for (ifindex = SENDER(0); ifindex < SENDER(LANES); ifindex++)
		audit_device();
	for (ifindex = FIRST_ROUGH; ifindex < FIRST_ROUGH + ROUGH_DEVICES; ifindex++)
		audit_device();
	return 0;
}
