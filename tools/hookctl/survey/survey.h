/* SPDX-License-Identifier: GPL-2.0 */
/* What show, check and metrics find out. All of it is scratch memory. */
#ifndef HOOKCTL_SURVEY_H
#define HOOKCTL_SURVEY_H

#include <netlink.h>

#include "hookctl.h"

/* query.c: the kernel's other netlink interfaces. */

typedef void query_fn(const struct nlmsghdr *nlh, void *data);

struct nlmsghdr *query_new(uint16_t type, uint16_t flags, const void *header, size_t size);
int query(int protocol, struct nlmsghdr *req, query_fn *use, void *data);

/* link.c */

#define XDP_MODES	3

struct link {
	struct link *next;
	uint32_t ifindex;
	const char *name;
	bool is_ether;
	bool is_netkit;
	bool in_switch;
	uint32_t xdp_prog_ids[XDP_MODES];
};

const struct link *all_links(void);
const struct link *find_link(const char *name, uint32_t ifindex);
const struct link *need_link(const char *name);

/* attached.c: BPF programs in tcx and netkit, and XDP's links. */

struct attached {
	/* An errno, if the kernel would not tell. */
	int error;
	unsigned int count;
	uint32_t prog_ids[64];
	uint32_t link_ids[64];
};

struct attached tcx_programs(uint32_t ifindex, enum hookchain_point_id point);
struct attached netkit_programs(uint32_t ifindex, enum hookchain_point_id point);
uint32_t link_of(const struct attached *attached, uint32_t prog_id);
uint32_t xdp_link(uint32_t ifindex, uint32_t prog_id);

/* loaded.c */

const char *program_name(uint32_t id);
const char *program_constants(uint32_t id);

/* tc.c */

#define MAX_HANDLES	8

struct tc_filter {
	struct tc_filter *next;
	uint32_t pref;
	uint16_t protocol;
	/* The index of its block, if that is shared. */
	uint32_t block;
	const char *classifier;
	uint32_t prog_id;
	bool offloaded;
	unsigned int rules;
	const char *handles[MAX_HANDLES];
};

const struct tc_filter *tc_filters(uint32_t ifindex, enum hookchain_point_id point);
const char *tc_filter_name(const struct tc_filter *filter);
bool tc_has_block(uint32_t ifindex, enum hookchain_point_id point);

/* nft.c */

/* A chain or a flowtable. */
struct nft_object {
	const char *family;
	const char *table;
	const char *name;
	uint64_t handle;
};

const struct nft_object *nft_object(const char *entry_name, bool flowtable);
int nft_hooks(const char *dev, enum hookchain_point_id point,
	      void (*use)(const char *name, void *data), void *data);

/* outside.c: what acts on a point's packets, and is not in its pipeline. */

struct outsider {
	struct outsider *next;
	enum hookchain_outside what;
	/* Any of these may be missing. */
	const char *mode;
	const char *name;
	uint32_t prog_id;
	uint32_t link_id;
	const struct tc_filter *filter;
};

const struct outsider *find_outsiders(const struct hc_pipeline *pipeline);

/* view.c: a pipeline, and what follows from it. */

struct row {
	const struct hc_entry *entry;
	bool unreached;
	/* The entry that keeps packets from it, if one does. */
	const struct row *ended_by;
	/* These come from view_add_details(). */
	uint32_t link_id;
	const struct tc_filter *filter;
	const struct nft_object *object;
};

struct view {
	const struct hc_pipeline *pipeline;
	const struct outsider *outsiders;
	bool is_stock;
	bool has_details;
	unsigned int count;
	struct row rows[];
};

struct view *view_new(const struct hc_pipeline *pipeline);
void view_add_details(struct view *view);
bool is_placed_by(const struct hc_entry *entry, unsigned int placement);
bool has_trait(const struct hc_entry *entry, enum hookchain_trait trait);
bool is_span(const struct hc_entry *entry);

/* reach.c */

uint64_t group_bit(const struct hc_entry *entry);
bool is_active(const struct hc_entry *entry);
bool expects_no_packets(const struct hc_entry *entry);
bool ok_skips(const struct hc_entry *entry, const struct hc_entry *other);
void find_unreached(struct view *view);

/* stock.c */

const struct hc_pipeline *stock_pipelines(const char *dev, int point);

#endif
