// SPDX-License-Identifier: GPL-2.0
/* Show a failure. nft cannot list rules that it would never make, so this prints the messages. */
#include <linux/netfilter/nfnetlink.h>

#include "nftdiff.h"

/*
 * The names of some attributes, in the order of their types. A first character
 * says what one holds, if not a number: $ a string, # a value or verdict,
 * @ an expression, * a list of those, % a list of elements, - nothing of interest.
 */
static struct {
	const char *name;
	const char *attrs;
	bool used;
} exprs[] = {
	{ "cmp", "sreg op #data" },
	{ "payload", "dreg base offset len sreg csum_type csum_offset csum_flags" },
	{ "meta", "dreg key sreg" },
	{ "immediate", "dreg #data" },
	{ "counter", "" },
	{ "bitwise", "sreg dreg len #mask #xor op #shift" },
	{ "byteorder", "sreg dreg op len size" },
	{ "range", "sreg op #from #to" },
	{ "lookup", "$set sreg dreg - flags" },
	{ "connlimit", "count flags" },
	{ "ct", "dreg key" },
	{ "dup", "- sreg_dev" },
	{ "dynset", "$set - op sreg_key sreg_data timeout @expr - flags" },
	{ "exthdr", "dreg type offset len flags op sreg" },
	{ "fib", "dreg result flags" },
	{ "fwd", "sreg_dev sreg_addr nfproto" },
	{ "hash", "sreg dreg len modulus seed offset type" },
	{ "inner", "num type flags hdrsize @expr" },
	{ "last", "" },
	{ "limit", "rate unit burst type flags" },
	{ "log", "- - - - level" },
	{ "notrack", "" },
	{ "numgen", "dreg modulus type" },
	{ "objref", "type $name sreg $set" },
	{ "quota", "bytes flags" },
	{ "reject", "type code" },
	{ "rt", "dreg key" },
	{ "tunnel", "key dreg" },
};

static const struct {
	const char *name;
	const char *attrs;
} messages[NFT_MSG_MAX] = {
	[NFT_MSG_NEWCHAIN] = { "chain", "- - $name hook policy - - counters - flags" },
	[NFT_MSG_NEWRULE] = { "rule", "- $chain - *does - - number" },
	[NFT_MSG_DELRULE] = { "flush", "- $chain" },
	[NFT_MSG_NEWSET] = {
		"set", "- $name flags - klen dtype dlen - desc - timeout - - - objtype - @expr"
	},
	[NFT_MSG_NEWSETELEM] = { "fill", "- $set %with" },
	[NFT_MSG_DELSETELEM] = { "flush", "- $set" },
	[NFT_MSG_NEWOBJ] = { "object", "- $name type data" },
};

static void print_attrs(const void *attrs, size_t len, const char *names);

static unsigned int find_expr(const char *name)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(exprs); i++)
		if (!strcmp(exprs[i].name, name))
			return i;
	errx(1, "no description of %s", name);
}

void tally_expr(const char *name)
{
	exprs[find_expr(name)].used = true;
}

void print_unused_exprs(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(exprs); i++)
		if (!exprs[i].used)
			printf("no rule had %s\n", exprs[i].name);
}

static void print_hex(const __u8 *bytes, unsigned int len)
{
	while (len--)
		printf("%02x", *bytes++);
}

static void print_nest(const struct nlattr *nest, const char *names)
{
	print_attrs(mnl_attr_get_payload(nest), mnl_attr_get_payload_len(nest), names);
}

static void print_expr(const struct nlattr *expr)
{
	const char *name = mnl_attr_get_str(nested_attr(expr, NFTA_EXPR_NAME));

	printf("[%s", name);
	print_nest(nested_attr(expr, NFTA_EXPR_DATA), exprs[find_expr(name)].attrs);
	printf("]");
}

static void print_data(const struct nlattr *data)
{
	static const char *const verdicts[] = {
		"return", "goto", "jump", "break", "continue", "drop", "accept",
	};
	const struct nlattr *inner = mnl_attr_get_payload(data);
	int code;

	if (mnl_attr_get_type(inner) == NFTA_DATA_VALUE)
		return print_hex(mnl_attr_get_payload(inner), mnl_attr_get_payload_len(inner));
	code = attr_number(nested_attr(inner, NFTA_VERDICT_CODE));
	printf("%s", verdicts[code - NFT_RETURN]);
	print_nest(inner, "- $chain");
}

static void print_value(const struct nlattr *attr, char form)
{
	const struct nlattr *item;

	if (form == '$') {
		printf("%s", mnl_attr_get_str(attr));
	} else if (form == '#') {
		print_data(attr);
	} else if (form == '@') {
		print_expr(attr);
	} else if (form == '*') {
		mnl_attr_for_each_nested(item, attr)
			print_expr(item);
	} else if (form == '%') {
		mnl_attr_for_each_nested(item, attr) {
			print_nest(item, "#key #data flags - - - - - $object #end");
			printf(",");
		}
	} else if (attr->nla_type & NLA_F_NESTED) {
		printf("{");
		print_nest(attr, "1 2 3 4 5");
		printf(" }");
	} else {
		printf("%llu", attr_number(attr));
	}
}

static void print_attrs(const void *attrs, size_t len, const char *names)
{
	const struct nlattr *attr;

	mnl_attr_for_each_payload((void *)attrs, len) {
		const char *name = names, *word;

		for (int type = mnl_attr_get_type(attr); type > 1 && *name; name++)
			type -= *name == ' ';
		if (*name == '-')
			continue;
		word = name + strspn(name, "$#@*%");
		printf(" %.*s=", (int)strcspn(word, " "), word);
		print_value(attr, *name);
	}
}

void print_message(const struct nlmsghdr *msg)
{
	unsigned int type = NFNL_MSG_TYPE(msg->nlmsg_type);

	if (NFNL_SUBSYS_ID(msg->nlmsg_type) != NFNL_SUBSYS_NFTABLES || !messages[type].name)
		return;
	printf("  %s", messages[type].name);
	if (type == NFT_MSG_NEWRULE && !(msg->nlmsg_flags & NLM_F_APPEND))
		printf(" at the start");
	print_attrs(mnl_nlmsg_get_payload_offset(msg, sizeof(struct nfgenmsg)),
		    mnl_nlmsg_get_payload_len(msg) - sizeof(struct nfgenmsg), messages[type].attrs);
	printf("\n");
}

void print_ruleset(const struct ruleset *ruleset)
{
	for (int i = 0; i < 2; i++) {
		const struct nlmsghdr *msg = (const void *)ruleset->batches[i].bytes;
		int left = ruleset->batches[i].len;

		printf("before packet %d, on %s %s:\n", i * PACKETS / 2,
		       ruleset->hook & NETDEV ? "netdev" : "inet",
		       ruleset->hook & INGRESS ? "ingress" : "egress");
		for (; mnl_nlmsg_ok(msg, left); msg = mnl_nlmsg_next(msg, &left))
			print_message(msg);
	}
}

static void print_frame(const struct packet_meta *meta, const __u8 *bytes, unsigned int len)
{
	printf("mark %#x, priority %#x, VLAN tag %#x, %u bytes: ", meta->mark, meta->priority,
	       meta->tag, len);
	print_hex(bytes, len < MAX_FRAME ? len : MAX_FRAME);
	printf("\n");
}

void print_packet(const struct packet *packet)
{
	printf("  sent with %u bytes linear, ", packet->linear);
	print_frame(&packet->meta, packet->bytes, packet->len);
}

void print_sighting(const char *engine, const struct sighting *sighting)
{
	printf("  %s: seen at %s %s, type %u, protocol %#x, ", engine,
	       sighting->ifindex == DUT_IFINDEX ? "dut" : "sink",
	       sighting->egress ? "egress" : "ingress", sighting->pkt_type, sighting->protocol);
	print_frame(&sighting->meta, sighting->bytes, sighting->len);
}

void print_fact(const char *engine, const struct fact *fact)
{
	printf("  %s: %s ", engine, fact->owner);
	if (fact->key.len)
		print_hex(fact->key.bytes, fact->key.len);
	else
		printf("%u.%u", fact->number, fact->nth);
	printf(" %s %llu %llu\n", fact->what, fact->values[0], fact->values[1]);
}
