/* SPDX-License-Identifier: GPL-2.0 */
/* What the interpreter and its expressions share with the compiler. */
#ifndef _NET_NF_TABLES_EXPR_H
#define _NET_NF_TABLES_EXPR_H

#include <net/netfilter/nf_tables_core.h>

struct nft_bitwise {
	u8			sreg;
	u8			dreg;
	enum nft_bitwise_ops	op:8;
	u8			len;
	struct nft_data		mask;
	struct nft_data		xor;
	struct nft_data		data;
};

struct nft_byteorder {
	u8			sreg;
	u8			dreg;
	enum nft_byteorder_ops	op:8;
	u8			size;
};

struct nft_cmp_expr {
	struct nft_data		data;
	u8			sreg;
	u8			len;
	enum nft_cmp_ops	op:8;
};

struct nft_counter {
	u64_stats_t	bytes;
	u64_stats_t	packets;
};

struct nft_counter_percpu_priv {
	struct nft_counter __percpu *counter;
};

struct nft_lookup {
	struct nft_set			*set;
	u8				sreg;
	u8				dreg;
	bool				dreg_set;
	bool				invert;
	struct nft_set_binding		binding;
};

struct nft_range_expr {
	struct nft_data		data_from;
	struct nft_data		data_to;
	u8			sreg;
	u8			len;
	enum nft_range_ops	op:8;
};

void nft_expr_eval(const struct nft_expr *expr, struct nft_regs *regs, struct nft_pktinfo *pkt);
unsigned int nft_do_subchain(struct nft_pktinfo *pkt, const struct nft_chain *chain);
unsigned int nft_do_policy(const struct nft_pktinfo *pkt, const struct nft_chain *basechain);

#endif /* _NET_NF_TABLES_EXPR_H */
