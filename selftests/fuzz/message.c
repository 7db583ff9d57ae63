// SPDX-License-Identifier: GPL-2.0
/* Make up attributes that the spec allows, and spoil a few of those in a message. */
#include <string.h>

#include "spec.h"

#define LONGEST_VALUE	(HOOKCHAIN_MAX_FILTER_LEN + sizeof(struct sock_filter))

static union {
	char bytes[LONGEST_VALUE];
	__u32 u32;
	__u64 u64;
	struct sock_filter code[LONGEST_VALUE / sizeof(struct sock_filter)];
} value;

const struct spec_attr *find_attr(const struct spec_attr *set, __u16 id)
{
	for (; set->name; set++)
		if (set->id == id)
			return set;
	return NULL;
}

const struct spec_message *find_message(__u8 cmd)
{
	for (const struct spec_message *message = spec_messages; message->name; message++)
		if (message->cmd == cmd)
			return message;
	return NULL;
}

const struct spec_message *random_message(void)
{
	unsigned int count = 0;

	while (spec_messages[count].name)
		count++;
	return &spec_messages[below(count)];
}

static const struct spec_attr *random_attr(const struct spec_attr *set)
{
	unsigned int count = 0;

	while (set[count].name)
		count++;
	return &set[below(count)];
}

/* A valid classic program. Returns its length. */
size_t random_filter(struct sock_filter *code, size_t room)
{
	size_t len = chance(2) ? room : between(1, 5);

	for (size_t i = 0; i < len - 1; i++) {
		__u32 offset = ONE_OF(below(64), below(64), 0x7ffffff0, SKF_NET_OFF + below(40),
				      SKF_LL_OFF + below(40), SKF_AD_OFF + 4 * below(10));

		if (chance(60))
			code[i] = (struct sock_filter)
				BPF_STMT(BPF_LD | BPF_ABS | ONE_OF(BPF_B, BPF_H, BPF_W), offset);
		else
			code[i] = (struct sock_filter)
				BPF_JUMP(BPF_JMP | BPF_JEQ, below(4), (__u8)below(len - 1 - i), 0);
	}
	code[len - 1] = (struct sock_filter)BPF_STMT(BPF_RET | ONE_OF(BPF_K, BPF_A), below(2));
	return len;
}

/* Small numbers name devices, descriptors and generations that exist. */
static __u64 random_number(const struct spec_attr *attr, bool wild)
{
	const __u64 edges[] = {
		attr->min - 1, attr->max, attr->max + 1ULL, attr->mask, attr->mask + 1ULL,
		INT32_MAX, UINT32_MAX, UINT64_MAX, 1ULL << below(64), random_bits(),
	};

	if (wild)
		return PICK(edges);
	if (attr->mask)
		return attr->mask & random_bits() & random_bits();
	if (attr->max && (attr->max < 16 || chance(10)))
		return between(attr->min, attr->max);
	return attr->min + below(16);
}

static size_t random_string(const struct spec_attr *attr, bool wild)
{
	static const char *const words[] = { "eth0", "eth1", "tun0", "lo", "a", "b", "*", "e*" };
	static const char letters[] = "aeth01*?[]!-\\/: %\n\x01\x7f\xc3\xff";
	__u32 most = attr->max ?: 300;
	size_t len = ONE_OF(0, below(8), below(20), below(most), most, most + wild);

	if (chance(wild ? 20 : 80))
		return stpcpy(value.bytes, PICK(words)) + 1 - value.bytes;

	for (size_t i = 0; i < len; i++)
		value.bytes[i] = letters[below(sizeof(letters) - !wild) * (len < 64 || chance(10))];
	value.bytes[len] = 0;
	return len + 1;
}

static size_t random_bytes(size_t size)
{
	for (size_t i = 0; i < size; i++)
		value.bytes[i] = ONE_OF(0, below(8), below(256));
	return size;
}

static size_t random_binary(bool wild)
{
	size_t size = random_filter(value.code, BPF_MAXINSNS + wild) * sizeof(*value.code);

	if (wild)
		value.bytes[below(size)] = below(256);
	return size;
}

/* Fills @value and returns its size. A wild one is at a limit of the spec's, or past it. */
static size_t random_value(const struct spec_attr *attr, bool wild)
{
	switch (attr->type) {
	case SPEC_U32:
		value.u32 = random_number(attr, wild);
		return sizeof(value.u32);
	case SPEC_U64:
	case SPEC_UINT:
		value.u64 = random_number(attr, wild);
		return sizeof(value.u64);
	case SPEC_STRING:
		return random_string(attr, wild);
	case SPEC_BINARY:
		return random_binary(wild);
	default:
		return 0;
	}
}

static void put_value(struct nlmsghdr *nlh, __u16 type, size_t size)
{
	mnl_attr_put_check(nlh, MESSAGE_SIZE, type, size, &value);
}

static void put_attr(struct nlmsghdr *nlh, const struct spec_attr *attr, bool wild)
{
	struct nlattr *nest;

	if (attr->type != SPEC_NEST) {
		put_value(nlh, attr->id, random_value(attr, wild));
		return;
	}
	nest = mnl_attr_nest_start_check(nlh, MESSAGE_SIZE, attr->id);
	if (nest) {
		put_random(nlh, attr->nested, ALL_ATTRS);
		mnl_attr_nest_end(nlh, nest);
	}
}

void put_random(struct nlmsghdr *nlh, const struct spec_attr *set, __u64 allowed)
{
	unsigned int percent = between(20, 90);

	for (; set->name; set++) {
		if (!(allowed >> set->id & 1) || !chance(percent))
			continue;
		for (int count = set->multi ? between(1, 3) : 1; count; count--)
			put_attr(nlh, set, false);
	}
}

static void put_copy(struct nlmsghdr *nlh, const struct nlattr *attr, __u16 type, size_t cut)
{
	size_t size = mnl_attr_get_payload_len(attr);

	mnl_attr_put_check(nlh, MESSAGE_SIZE, type, size > cut ? size - cut : 0,
			   mnl_attr_get_payload(attr));
}

static void put_spoiled(struct nlmsghdr *nlh, const struct nlattr *attr,
			const struct spec_attr *set)
{
	const struct spec_attr *spec = find_attr(set, mnl_attr_get_type(attr)) ?: set;

	switch (below(12)) {
	case 0:
		break;
	case 1:
		put_copy(nlh, attr, attr->nla_type, between(1, 5));
		break;
	case 2:
		put_copy(nlh, attr, ONE_OF(attr->nla_type ^ NLA_F_NESTED, below(32),
					   attr->nla_type ^ NLA_F_NET_BYTEORDER), 0);
		break;
	case 3:
		put_value(nlh, attr->nla_type, random_bytes(below(24)));
		break;
	case 4 ... 6:
		put_copy(nlh, attr, attr->nla_type, 0);
		put_attr(nlh, chance(25) ? spec : random_attr(set), chance(25));
		break;
	default:
		put_attr(nlh, spec, chance(50));
	}
}

/* One attribute in @rarity is spoiled. */
static void put_attrs(struct nlmsghdr *nlh, const struct nlattr *attr, const char *end,
		      const struct spec_attr *set, unsigned int rarity)
{
	for (; mnl_attr_ok(attr, end - (const char *)attr); attr = mnl_attr_next(attr)) {
		const struct spec_attr *spec = find_attr(set, mnl_attr_get_type(attr));
		struct nlattr *nest;

		if (!below(rarity)) {
			put_spoiled(nlh, attr, set);
		} else if (!spec || !spec->nested) {
			put_copy(nlh, attr, attr->nla_type, 0);
		} else {
			nest = mnl_attr_nest_start_check(nlh, MESSAGE_SIZE, spec->id);
			if (!nest)
				return;
			put_attrs(nlh, mnl_attr_get_payload(attr),
				  (const char *)attr + attr->nla_len, spec->nested, rarity);
			mnl_attr_nest_end(nlh, nest);
		}
	}
}

/* Append the attributes of @model, with about one fault among them. */
void put_mutated(struct nlmsghdr *nlh, const struct nlmsghdr *model, const struct spec_attr *set)
{
	size_t size = model->nlmsg_len - HC_HEADER_LEN;

	if (!size)
		put_attr(nlh, random_attr(set), chance(25));
	put_attrs(nlh, mnl_nlmsg_get_payload_offset(model, GENL_HDRLEN),
		  (const char *)model + model->nlmsg_len, set, 2 + (size < 600 ? size / 12 : 50));
}
