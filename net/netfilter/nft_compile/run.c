// SPDX-License-Identifier: GPL-2.0
/* The life of a packet in a compiled chain. Whatever is unusual about a load is left
 * to the expression that the rule has for it, and so is everything with an effect.
 */

#include <linux/if_vlan.h>
#include <net/netfilter/nf_tables_netdev.h>
#include <net/netfilter/nft_meta.h>

#include "program.h"

#define NFT_ABSENT	(-1)

/* A packet may visit this many nodes, and one more for each rule. */
#define NFT_FREE_VISITS	256

static __always_inline void nft_run_locate(struct nft_run *run)
{
	const struct nft_pktinfo *pkt = &run->pkt;

	run->transport = pkt->skb->data + nft_thoff(pkt);
	run->transport_len = pkt->flags & NFT_PKTINFO_L4PROTO && !pkt->fragoff ?
			     skb_headlen(pkt->skb) - nft_thoff(pkt) : 0;
}

void nft_run_refresh(struct nft_run *run)
{
	nft_run_locate(run);
}

/* The interpreter does this first. Nothing changes the packet before it is done here. */
void nft_run_parse(struct nft_run *run)
{
	nft_set_pktinfo_netdev(&run->pkt);
	run->parsed = true;
	nft_run_locate(run);
}

static __always_inline void nft_run_need_parsed(struct nft_run *run)
{
	if (!run->parsed)
		nft_run_parse(run);
}

void nft_run_adopt(struct nft_run *run, const struct nft_pktinfo *pkt)
{
	run->pkt = *pkt;
	run->parsed = true;
	run->depth = 0;
	run->visits = 0;
	nft_run_locate(run);
}

/* An index serves loads of several lengths, so it takes as many bytes as there are. */
static s64 nft_run_fetch_partly(struct nft_run *run, const struct nft_word *word)
{
	static const u8 bases[] = {
		[NFT_SOURCE_NETWORK]	= NFT_PAYLOAD_NETWORK_HEADER,
		[NFT_SOURCE_TRANSPORT]	= NFT_PAYLOAD_TRANSPORT_HEADER,
		[NFT_SOURCE_LINK]	= NFT_PAYLOAD_LL_HEADER,
	};
	DEFINE_RAW_FLEX(struct nft_expr, expr, data, sizeof(struct nft_payload));
	struct nft_payload *load = nft_expr_priv(expr);
	struct nft_pktinfo pkt = run->pkt;
	s64 raw = NFT_ABSENT;

	pkt.fragoff = 0;
	load->base = bases[word->source];
	load->offset = word->offset;
	load->dreg = NFT_REG32_NUM - 1;

	run->regs.verdict.code = NFT_CONTINUE;
	for (load->len = 1; load->len <= sizeof(u32); load->len++) {
		nft_payload_eval(expr, &run->regs, &pkt);
		if (run->regs.verdict.code != NFT_CONTINUE)
			break;
		raw = run->regs.data[load->dreg];
	}

	return raw;
}

static noinline s64 nft_run_fetch_slowly(struct nft_run *run, const struct nft_word *word)
{
	const struct nft_payload *payload;
	const struct nft_meta *meta;

	if (!word->expr)
		return nft_run_fetch_partly(run, word);

	run->regs.verdict.code = NFT_CONTINUE;
	nft_expr_eval(word->expr, &run->regs, &run->pkt);
	if (run->regs.verdict.code != NFT_CONTINUE)
		return NFT_ABSENT;

	payload = nft_expr_priv(word->expr);
	meta = nft_expr_priv(word->expr);

	return run->regs.data[nft_word_is_payload(word) ? payload->dreg + word->index : meta->dreg];
}

/* This may read into the skb's shared info. The word's mask removes that. */
static __always_inline s64 nft_run_fetch_linear(struct nft_run *run, const struct nft_word *word,
						const u8 *header, long len)
{
	if (unlikely(word->end > len))
		return nft_run_fetch_slowly(run, word);

	return get_unaligned((u32 *)(header + word->offset));
}

static s64 nft_run_fetch_link(struct nft_run *run, const struct nft_word *word)
{
	const struct sk_buff *skb = run->pkt.skb;
	__be16 tag[5] = {};
	const u8 *header;
	long len;

	if (!skb_mac_header_was_set(skb) || !skb_mac_header_len(skb))
		return NFT_ABSENT;

	header = skb_mac_header(skb);
	len = skb_tail_pointer(skb) - header;
	if (!skb_vlan_tag_present(skb) || word->end <= 2 * ETH_ALEN)
		return nft_run_fetch_linear(run, word, header, len);

	if (word->offset < 2 * ETH_ALEN || word->end > VLAN_ETH_HLEN || len < ETH_HLEN)
		return nft_run_fetch_slowly(run, word);

	/* Rules see the tag as if it were still in the frame. */
	tag[0] = skb->vlan_proto;
	tag[1] = htons(skb_vlan_tag_get(skb));
	tag[2] = skb->protocol;

	return get_unaligned((u32 *)((u8 *)tag + word->offset - 2 * ETH_ALEN));
}

/* What follows the end of a device's name may be left from an earlier name. */
static u32 nft_name_word(const struct net_device *dev, unsigned int offset)
{
	unsigned int len = 0;

	while (dev && len < offset + sizeof(u32) && dev->name[len])
		len++;
	if (len <= offset)
		return 0;

	return get_unaligned((u32 *)&dev->name[offset]) &
	       (__force u32)htonl(nft_word_mask(len - offset));
}

/* Returns what the register would hold before any masking, or NFT_ABSENT. */
static __always_inline s64 __nft_run_fetch(struct nft_run *run, const struct nft_word *word)
{
	const struct sk_buff *skb = run->pkt.skb;
	u32 reg;

	if (word->source == NFT_SOURCE_NETWORK)
		return nft_run_fetch_linear(run, word, skb_network_header(skb),
					    skb_tail_pointer(skb) - skb_network_header(skb));

	switch (word->source) {
	case NFT_SOURCE_TRANSPORT:
		nft_run_need_parsed(run);
		return nft_run_fetch_linear(run, word, run->transport, run->transport_len);
	case NFT_SOURCE_LINK:
		return nft_run_fetch_link(run, word);
	case NFT_SOURCE_SKB:
		return *(u32 *)((void *)skb + word->offset);
	case NFT_SOURCE_PROTOCOL:
		nft_reg_store_be16(&reg, skb->protocol);
		return reg;
	case NFT_SOURCE_L4PROTO:
		nft_run_need_parsed(run);
		if (!(run->pkt.flags & NFT_PKTINFO_L4PROTO))
			return NFT_ABSENT;
		nft_reg_store8(&reg, run->pkt.tprot);
		return reg;
	case NFT_SOURCE_NFPROTO:
		nft_reg_store8(&reg, nft_pf(&run->pkt));
		return reg;
	case NFT_SOURCE_IIFNAME:
		return nft_name_word(nft_in(&run->pkt), word->offset);
	case NFT_SOURCE_OIFNAME:
		return nft_name_word(nft_out(&run->pkt), word->offset);
	default:
		return nft_run_fetch_slowly(run, word);
	}
}

s64 nft_run_fetch(struct nft_run *run, const struct nft_word *word)
{
	return __nft_run_fetch(run, word);
}

static __always_inline bool nft_run_load(struct nft_run *run, const struct nft_word *word,
					 u32 *value)
{
	s64 reg = __nft_run_fetch(run, word);

	*value = ntohl((__force __be32)reg);
	if (unlikely(word->swap))
		*value = swab32(*value);
	*value &= word->mask;

	return reg >= 0;
}

static __always_inline u32 nft_map_find(const struct nft_map *map, u32 key)
{
	const u32 *directory = (const u32 *)&map->spans[map->len];
	u32 bucket, low, high, middle;

	if (key < map->base)
		return map->spans[0].value;

	bucket = (key - map->base) >> map->shift;
	if (bucket >= map->buckets)
		return map->spans[map->len - 1].value;

	for (low = directory[bucket], high = directory[bucket + 1]; low < high;) {
		middle = (low + high + 1) / 2;
		if (map->spans[middle].start <= key)
			low = middle;
		else
			high = middle - 1;
	}

	return map->spans[low].value;
}

u32 nft_run_find(const struct nft_map *map, u32 key)
{
	return nft_map_find(map, key);
}

/* Look up the run's key. */
u32 nft_run_lookup(struct nft_run *run, const struct nft_program *program, u32 table)
{
	const struct nft_map *map;
	u32 value;

	do {
		map = nft_program_map(program, table);
		value = nft_map_find(map, run->key[map->word]);
		table = value & ~NFT_MAP_DEEPER;
	} while (value & NFT_MAP_DEEPER);

	return value;
}

static u32 nft_run_key(struct nft_run *run, const struct nft_program *program,
		       const struct nft_op *op)
{
	u32 i, value;

	for (i = 0; i < op->key.len; i++)
		if (!nft_run_load(run, &program->words.at[op->key.words + i], &run->key[i]))
			return op->no;

	value = nft_run_lookup(run, program, op->key.map);
	if (op->type == NFT_OP_BRANCH)
		return value ? op - program->ops.at + value : op->no;

	return !value == op->invert ? op->yes : op->no;
}

/* The list's last rule is not before @from. */
static u32 nft_list_first(const u32 *list, u32 len, u32 from)
{
	u32 half;

	for (; len > 1; len -= half) {
		half = len / 2;
		if (list[half - 1] < from)
			list += half;
	}

	return *list;
}

/* The first rule below @ref that may match, from @from on, if it is before @best. */
static u32 nft_index_first(struct nft_run *run, const struct nft_program *program, u32 ref,
			   u32 from, u32 best)
{
	const struct nft_node *node;
	u32 key, below;

	for (; ref && !(ref & 1); ref = node->next) {
		node = &program->nodes.at[ref / 2 - 1];
		run->visits++;
		if (node->last < from || node->first >= best)
			continue;

		if (unlikely(node->len)) {
			best = min(best, nft_list_first(&program->tables.at[node->table],
							node->len, from));
		} else if (nft_run_load(run, &node->word, &key)) {
			below = nft_map_find(nft_program_map(program, node->table), key);
			if (below && !(below & 1))
				best = nft_index_first(run, program, below, from, best);
			else if (below && below / 2 >= from)
				best = min(best, below / 2);
		}
	}

	return ref && ref / 2 >= from ? min(best, ref / 2) : best;
}

/* Once searches have cost a packet as much as trying every rule would, it does that instead. */
void nft_run_search(struct nft_run *run, const struct nft_program *program, u32 root, u32 from)
{
	u32 rule = from;

	if (likely(run->visits < NFT_FREE_VISITS + program->starts.len))
		rule = nft_index_first(run, program, root, from, U32_MAX);

	run->candidate = rule == U32_MAX ? U32_MAX : program->starts.at[rule];
}

unsigned int nft_run_drop(struct sk_buff *skb)
{
	return NF_DROP_REASON(skb, SKB_DROP_REASON_NETFILTER_DROP, EPERM);
}

static u32 nft_run_end(struct nft_run *run, unsigned int result)
{
	run->result = result;

	return NFT_PC_RESULT;
}

static u32 nft_run_jump(struct nft_run *run, u32 to, u32 back)
{
	if (WARN_ON_ONCE(run->depth >= NFT_JUMP_STACK_SIZE))
		return nft_run_end(run, NF_DROP);

	run->stack[run->depth++] = back;

	return to;
}

/* A map names a chain that the program lacks only if a commit has overtaken the packet. */
static u32 nft_run_enter(struct nft_run *run, const struct nft_program *program, u32 next_rule)
{
	const struct nft_verdict *verdict = &run->regs.verdict;
	long place = nft_handle_find(&program->handles, verdict->chain->handle);
	bool returns = verdict->code == NFT_JUMP;
	unsigned int result;
	u32 start;

	if (likely(place >= 0)) {
		start = program->chains.at[place].start;
		return returns ? nft_run_jump(run, start, next_rule) : start;
	}

	result = nft_do_subchain(&run->pkt, verdict->chain);
	if (result != NFT_CONTINUE)
		return nft_run_end(run, result);

	/* It may have changed the packet. */
	nft_run_locate(run);

	return returns ? next_rule : NFT_PC_RETURN;
}

/* Where the verdict in the registers leads, unless it is to continue. */
u32 nft_run_follow(struct nft_run *run, const struct nft_program *program, u32 next_rule)
{
	u32 code = run->regs.verdict.code;

	switch (code) {
	case NFT_BREAK:
		return next_rule;
	case NFT_JUMP:
	case NFT_GOTO:
		return nft_run_enter(run, program, next_rule);
	case NFT_RETURN:
		return NFT_PC_RETURN;
	}

	if ((code & NF_VERDICT_MASK) == NF_DROP)
		code = nft_run_drop(run->pkt.skb);

	return nft_run_end(run, code);
}

static u32 nft_run_expr(struct nft_run *run, const struct nft_program *program,
			const struct nft_op *op)
{
	if (op->parses)
		nft_run_need_parsed(run);

	run->regs.verdict.code = NFT_CONTINUE;
	nft_expr_eval(op->expr, &run->regs, &run->pkt);

	return run->regs.verdict.code == NFT_CONTINUE ? op->yes :
							nft_run_follow(run, program, op->no);
}

static __always_inline u32 nft_run_range(struct nft_run *run, const struct nft_op *op)
{
	u32 value;

	if (!nft_run_load(run, &op->range.word, &value))
		return op->no;

	return (value >= op->range.low && value <= op->range.high) != op->invert ? op->yes : op->no;
}

/* Run the ops from @pc on. Returns what a netfilter hook does. */
unsigned int nft_run_from(struct nft_run *run, const struct nft_program *program, u32 pc)
{
	const struct nft_op *op;

	for (;;) {
		for (op = &program->ops.at[pc]; op->type == NFT_OP_RANGE; op = &program->ops.at[pc])
			pc = nft_run_range(run, op);

		switch (op->type) {
		case NFT_OP_MEMBER:
		case NFT_OP_BRANCH:
			pc = nft_run_key(run, program, op);
			continue;
		case NFT_OP_EXPR:
			pc = nft_run_expr(run, program, op);
			continue;
		case NFT_OP_JUMP:
			pc = nft_run_jump(run, op->yes, op->no);
			continue;
		case NFT_OP_GATE:
			/* NOLINTNEXTLINE(*Undefined*): a search always comes first. */
			pc = run->candidate < pc ? run->candidate : op->yes;
			continue;
		case NFT_OP_RETURN:
			if (run->depth) {
				pc = run->stack[--run->depth];
				continue;
			}
			fallthrough;
		case NFT_OP_POLICY:
			return nft_do_policy(&run->pkt, program->chains.at[0].chain);
		case NFT_OP_VERDICT:
			return op->verdict == NF_DROP ? nft_run_drop(run->pkt.skb) : op->verdict;
		case NFT_OP_RESULT:
			/* NOLINTNEXTLINE(*UndefReturn): whoever leads here has set it. */
			return run->result;
		case NFT_OP_SEARCH:
			nft_run_search(run, program, op->search.root, op->search.from);
			break;
		case NFT_OP_REFRESH:
			if (run->parsed)
				nft_run_locate(run);
			break;
		default:
			break;
		}
		pc = op->yes;
	}
}

unsigned int nft_program_run_netdev(const struct nft_program *program, struct sk_buff *skb,
				    const struct nf_hook_state *state)
{
	struct nft_run run __uninitialized;

	nft_set_pktinfo(&run.pkt, skb, state);
	run.parsed = false;
	run.depth = 0;
	run.visits = 0;

	return nft_run_from(&run, program, NFT_PC_START);
}

unsigned int nft_program_run(const struct nft_program *program, const struct nft_pktinfo *pkt)
{
	struct nft_run run __uninitialized;

	nft_run_adopt(&run, pkt);

	return nft_run_from(&run, program, NFT_PC_START);
}
