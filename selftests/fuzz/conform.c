// SPDX-License-Identifier: GPL-2.0
/* Hold a message to the spec, and sum up the part that only a request changes. */
#include <string.h>

#include "spec.h"

static __u64 mix(__u64 sum, __u64 more)
{
	sum = (sum ^ more) * 0x9fb21c651e98df25;
	return sum ^ sum >> 29;
}

static bool fits(const struct nlattr *attr, const struct spec_attr *spec)
{
	size_t size = mnl_attr_get_payload_len(attr);
	__u64 number = hc_uint(attr);

	if (!(attr->nla_type & NLA_F_NESTED) != !spec->nested)
		return false;

	switch (spec->type) {
	case SPEC_FLAG:
		return !size;
	case SPEC_U32:
		return size == sizeof(__u32) && number >= spec->min &&
		       number <= (spec->max ?: spec->mask ?: UINT32_MAX);
	case SPEC_U64:
		return size == sizeof(__u64);
	case SPEC_UINT:
		return size == sizeof(__u32) || size == sizeof(__u64);
	case SPEC_STRING:
		return hc_string(attr) && strlen(hc_string(attr)) == size - 1 &&
		       size - 1 <= (spec->max ?: UINT16_MAX);
	default:
		return true;
	}
}

/* @seen has a bit for each attribute that came before it in its nest. */
static const struct spec_attr *check_attr(const struct nlattr *attr, const struct spec_attr *set,
					  __u64 allowed, __u64 *seen)
{
	const struct spec_attr *spec = find_attr(set, mnl_attr_get_type(attr));

	if (!spec || !(allowed >> spec->id & 1))
		fault("the spec has no attribute %d beside %s", mnl_attr_get_type(attr), set->name);
	if (!fits(attr, spec))
		fault("%s is not as the spec says", spec->name);
	if (*seen >> spec->id & 1 && !spec->multi)
		fault("%s came twice", spec->name);
	*seen |= 1ULL << spec->id;
	return spec;
}

static __u64 sum_of(const struct nlattr *attr, const struct spec_attr *spec)
{
	const unsigned char *bytes = mnl_attr_get_payload(attr);
	__u64 sum = spec->id, seen = 0;
	const struct nlattr *member;

	if (spec->nested) {
		mnl_attr_for_each_nested(member, attr)
			sum = mix(sum, sum_of(member, check_attr(member, spec->nested, ALL_ATTRS,
								 &seen)));
		return sum;
	}

	/* Generated code comes when it will. */
	if (!strcmp(spec->name, "hookchain.mode"))
		return hc_uint(attr) == HOOKCHAIN_MODE_CLOSED;
	if (!strcmp(spec->name, "entry.engine"))
		return 0;

	for (int i = 0; i < mnl_attr_get_payload_len(attr); i++)
		sum = mix(sum, bytes[i]);
	return sum;
}

/* The digest does not depend on where a long pipeline is cut into messages. */
void check_message(const struct nlmsghdr *nlh, struct digest *digest)
{
	const struct genlmsghdr *header = mnl_nlmsg_get_payload(nlh);
	const struct spec_message *message = find_message(header->cmd);
	__u64 site = 0, seen = 0, allowed;
	const struct nlattr *attr;

	if (!message)
		fault("the spec has no command %d", header->cmd);

	allowed = nlh->nlmsg_flags & NLM_F_REQUEST ? message->request : message->reply;
	mnl_attr_for_each(attr, nlh, GENL_HDRLEN) {
		const struct spec_attr *spec = check_attr(attr, message->set, allowed, &seen);

		if (spec->multi)
			digest->sum = mix(digest->sum, mix(site, sum_of(attr, spec)));
		else if (spec->id != HOOKCHAIN_A_GENERATION || digest->with_generations)
			site = mix(site, sum_of(attr, spec));
	}
	if (site != digest->site)
		digest->sites = mix(digest->sites, site);
	digest->site = site;
}
