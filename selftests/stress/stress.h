/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What churn and runmodel share: every way to register a hook, without starting a process.
 * A function that changes something returns 0 or a negative errno.
 */
#ifndef STRESS_H
#define STRESS_H

#include <errno.h>
#include <libhookchain.h>
#include <linux/ip.h>
#include <linux/pkt_cls.h>
#include <linux/udp.h>
#include <net/if.h>
#include <unistd.h>

/* For random numbers and nft expressions. */
#include "../nftdiff/nftdiff.h"
#include "judge.h"

#define BIT(n)		(1U << (n))
#define PICK(array)	((array)[below(ARRAY_SIZE(array))])

#define EARLY		HOOKCHAIN_POINT_EARLY
#define INBOUND		HOOKCHAIN_POINT_INGRESS
#define OUTBOUND	HOOKCHAIN_POINT_EGRESS
#define XMIT		HOOKCHAIN_POINT_XMIT
#define POINTS		4

#define TCX		HOOKCHAIN_KIND_TCX
#define TC		HOOKCHAIN_KIND_TC
#define NFT		HOOKCHAIN_KIND_NFT
#define BPF		HOOKCHAIN_KIND_BPF
#define MODULE		HOOKCHAIN_KIND_MODULE
#define KINDS		5

#define MUST(call)	must(call, #call)

/* system.c */

extern struct mnl_socket *route_sock, *netfilter_sock;
extern struct hc_sock *hookchain;

void must(int err, const char *what);
const char *format(const char *fmt, ...);
void sockets_open(void);
struct nlmsghdr *request_add(int type, int flags, const void *header, size_t size);
int request_send(struct mnl_socket *sock, mnl_cb_t callback, void *data);
int transact(const struct hc_op *ops, unsigned int count, bool dry_run);
void jit_open(void);
int jit_set(bool on);
int module_load(const char *path, const char *parameters);
int module_unload(const char *name);

/* link.c */

#pragma pack(push, 2)

struct frame {
	struct ethhdr eth;
	struct iphdr ip;
	struct udphdr udp;
	__u32 lane;
	__u64 number;
};

#pragma pack(pop)

const char *link_name(int ifindex);
int link_add(int ifindex, const char *name, int peer_ifindex, const char *peer_name);
int link_up(int ifindex);
int link_rename(int ifindex, const char *name);
int link_move(int ifindex, int netns, int new_ifindex, const char *new_name);
int link_delete(int ifindex);
void link_use_gro(int sender, int receiver);
int frame_socket(int source);
int frame_send(int sock, int ifindex, int source, int port, __u32 lane, __u64 number);

/* judges.c */

extern struct bench *bench;

void judges_open(void);
int judge_load(unsigned int number, const char *name);
int tcx_type(enum hookchain_point_id point);

/* tc.c */

/* The filter at @pref of a shared @block or, if that is 0, of a device. */
struct filter {
	int ifindex;
	enum hookchain_point_id point;
	unsigned int block;
	unsigned int pref;
};

int qdisc_replace(int ifindex, const char *kind, unsigned int ingress_block);
int qdisc_delete(int ifindex);
struct nlmsghdr *filter_request(const struct filter *filter, int type, int flags);
int filter_set_bpf(const struct filter *filter, int prog_fd);
int filter_set_matchall(const struct filter *filter, int action);
int filter_set_flower(const struct filter *filter, int port, int action);
int filter_delete(const struct filter *filter);

/* nft.c */

/* A base chain or a flowtable. */
struct nft_hook {
	int family;
	const char *table;
	const char *name;
	enum hookchain_point_id point;
	int priority;
	int ifindex;
};

void nft_begin(void);
struct nlmsghdr *nft_request(const struct nft_hook *hook, int type, int flags);
void nft_add_table(const struct nft_hook *hook);
struct nlmsghdr *nft_add_chain(const struct nft_hook *hook);
void nft_add_flowtable(const struct nft_hook *hook);
struct nlmsghdr *nft_open_rule(const struct nft_hook *hook, int port);
void nft_close_rule(struct nlmsghdr *rule, int verdict);
void nft_put_mark(struct nlmsghdr *rule, __u32 mark);
void nft_put_device(struct nlmsghdr *rule, const char *dup_or_fwd, int ifindex);
int nft_commit(void);
int nft_abort(void);

#endif
