/* SPDX-License-Identifier: GPL-2.0 */
/* What mkprog tells hook.bpf.c. mkprog.c has the meanings. */
#ifndef HOOK_H
#define HOOK_H

#include <linux/bpf.h>

enum hook_target { TO_NOWHERE, TO_EGRESS, TO_INGRESS, TO_PEER, TO_NEIGHBOUR, TO_EGRESS_AS_CLONE };

enum hook_edit { EDIT_NOTHING, EDIT_GROW, EDIT_PUSH_VLAN, EDIT_POP_VLAN };

enum hook_log {
	LOG_NOTHING,
	LOG_NAME,
	LOG_TC_INDEX,
	LOG_MARK,
	LOG_QUEUE,
	LOG_ETHERTYPE,
	LOG_LENGTH,
	LOG_WIRE_LENGTH,
	LOG_META,
};

struct hook_config {
	char name[BPF_OBJ_NAME_LEN];
	enum bpf_prog_type type;
	int verdict;
	__u32 port;
	__u32 digit;
	int verdict_by_digit[10];
	enum hook_target target;
	__u32 ifindex;
	__u32 mark;
	__u32 classid;
	enum hook_edit edit;
	enum hook_log log;
	__u32 netkit;
};

#endif
