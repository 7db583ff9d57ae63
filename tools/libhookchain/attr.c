// SPDX-License-Identifier: GPL-2.0
/* Read netlink attributes. An absent one is NULL, and reads as 0 or NULL. */
#include "internal.h"

static const struct nlattr *find(const struct nlattr *attr, const char *end, uint16_t type)
{
	for (; mnl_attr_ok(attr, end - (const char *)attr); attr = mnl_attr_next(attr))
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

const struct nlattr *hc_attr(const struct nlmsghdr *nlh, size_t offset, uint16_t type)
{
	return find(mnl_nlmsg_get_payload_offset(nlh, offset), mnl_nlmsg_get_payload_tail(nlh),
		    type);
}

const struct nlattr *hc_nested(const struct nlattr *nest, uint16_t type)
{
	if (!nest)
		return NULL;
	return find(mnl_attr_get_payload(nest), (const char *)nest + nest->nla_len, type);
}

uint64_t hc_uint(const struct nlattr *attr)
{
	switch (attr ? mnl_attr_get_payload_len(attr) : 0) {
	case sizeof(uint8_t):
		return mnl_attr_get_u8(attr);
	case sizeof(uint16_t):
		return mnl_attr_get_u16(attr);
	case sizeof(uint32_t):
		return mnl_attr_get_u32(attr);
	case sizeof(uint64_t):
		return mnl_attr_get_u64(attr);
	default:
		return 0;
	}
}

uint64_t hc_number(const struct nlattr *nest, uint16_t type)
{
	return hc_uint(hc_nested(nest, type));
}

const char *hc_string(const struct nlattr *attr)
{
	if (!attr || mnl_attr_validate(attr, MNL_TYPE_NUL_STRING))
		return NULL;
	return mnl_attr_get_str(attr);
}
