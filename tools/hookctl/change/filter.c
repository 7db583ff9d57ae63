// SPDX-License-Identifier: GPL-2.0
/* Compile a pcap expression for Ethernet and for raw IP. */
#include <linux/if_ether.h>
#include <stdlib.h>

#include "hookctl.h"

/* After linux/filter.h, whose macros it then leaves alone. */
#include <pcap/pcap.h>

#define SNAPLEN		262144
#define ETHERTYPE_AT	offsetof(struct ethhdr, h_proto)

/* What the accumulator may hold: the ethertype alone, or with the two bytes after it. */
enum {
	HOLDS_TYPE = 1,
	HOLDS_TYPE_AND_TAG = 2,
};

/* An expression compiled for one link type. A program that failed has no instructions. */
struct compiled {
	struct bpf_program plain;
	struct bpf_program optimised;
	char error[PCAP_ERRBUF_SIZE];
};

static bool is_tpid(uint32_t type)
{
	return type == ETH_P_8021Q || type == ETH_P_8021AD || type == ETH_P_QINQ1;
}

static unsigned int holds_after(const struct bpf_insn *insn, unsigned int before)
{
	switch (insn->code) {
	case BPF_LD | BPF_H | BPF_ABS:
		return insn->k == ETHERTYPE_AT ? HOLDS_TYPE : 0;
	case BPF_LD | BPF_W | BPF_ABS:
		return insn->k == ETHERTYPE_AT ? HOLDS_TYPE_AND_TAG : 0;
	case BPF_ALU | BPF_AND | BPF_K:
		return before;
	case BPF_MISC | BPF_TXA:
		return 0;
	}
	switch (BPF_CLASS(insn->code)) {
	case BPF_LD:
	case BPF_ALU:
	case BPF_RET:
		return 0;
	default:
		return before;
	}
}

/* Follow the ethertype through the accumulator. Jumps go forward, so one pass is enough. */
static bool tests_vlan(const struct bpf_program *code)
{
	unsigned char *holds = allocated(calloc(code->bf_len + 1, 1));
	bool found = false;

	for (uint32_t i = 0; i < code->bf_len && !found; i++) {
		const struct bpf_insn *insn = &code->bf_insns[i];
		bool always = insn->code == (BPF_JMP | BPF_JA);
		uint32_t skips[] = { always ? insn->k : insn->jt, always ? insn->k : insn->jf };

		if (insn->code == (BPF_JMP | BPF_JEQ | BPF_K))
			found = (holds[i] & HOLDS_TYPE && is_tpid(insn->k)) ||
				(holds[i] & HOLDS_TYPE_AND_TAG && is_tpid(insn->k >> 16));
		for (size_t j = 0; j < ARRAY_SIZE(skips); j++)
			if (skips[j] < code->bf_len - i)
				holds[i + 1 + skips[j]] |= holds_after(insn, holds[i]);
	}
	free(holds);
	return found;
}

static struct compiled compile(const char *expression, int link_type)
{
	pcap_t *pcap = allocated(pcap_open_dead(link_type, SNAPLEN));
	struct compiled c = {};

	if (pcap_compile(pcap, &c.plain, expression, false, PCAP_NETMASK_UNKNOWN) ||
	    pcap_compile(pcap, &c.optimised, expression, true, PCAP_NETMASK_UNKNOWN))
		snprintf(c.error, sizeof(c.error), "%s", pcap_geterr(pcap));
	pcap_close(pcap);
	return c;
}

/* Frees the rest of @c. The optimiser refuses what can never match, such as arp on raw IP. */
static struct sock_fprog finish(struct compiled *c)
{
	static struct sock_filter never = BPF_STMT(BPF_RET | BPF_K, 0);
	bool valid = c->plain.bf_len;

	pcap_freecode(&c->plain);
	if (!c->optimised.bf_len)
		return (struct sock_fprog) { .len = valid, .filter = &never };
	if (c->optimised.bf_len > BPF_MAXINSNS)
		fail(BAD_INPUT, "the filter needs %u instructions, and the limit is %d",
		     c->optimised.bf_len, BPF_MAXINSNS);
	return (struct sock_fprog) {
		.len = c->optimised.bf_len,
		.filter = (struct sock_filter *)c->optimised.bf_insns,
	};
}

static struct filter *filter_new(const char *expression)
{
	struct compiled ether = compile(expression, DLT_EN10MB);
	struct compiled raw_ip = compile(expression, DLT_RAW);
	struct filter *filter;

	if (!ether.optimised.bf_len && !raw_ip.optimised.bf_len)
		fail(BAD_INPUT, "bad filter '%.200s': %s", expression, ether.error);

	filter = allocated(malloc(sizeof(*filter)));
	/*
	 * Only the plain program keeps the test in "udp and not vlan", and only the
	 * optimised one has the constants of "ether[12:2] = 0x8100" in place.
	 */
	filter->sees_vlan = tests_vlan(&ether.plain) || tests_vlan(&ether.optimised);
	filter->ether = finish(&ether);
	filter->raw_ip = finish(&raw_ip);
	return filter;
}

/* A link type on which @expression has no meaning gets a program of length 0. */
const struct filter *filter_compile(const char *expression)
{
	void **slot = cache_slot(format("filter %s", expression));

	if (!*slot)
		*slot = filter_new(expression);
	return *slot;
}
