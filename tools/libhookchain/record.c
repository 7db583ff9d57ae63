// SPDX-License-Identifier: GPL-2.0
/* Turn a trace's message into a record, which points into it. */
#include "internal.h"

static const struct hc_forward *decode_forwards(struct hc_pool *pool, const struct nlattr *step)
{
	const struct hc_forward *first = NULL, **end = &first;
	const struct nlattr *nest;

	mnl_attr_for_each_nested(nest, step) {
		struct hc_forward forward, *copy;

		if (mnl_attr_get_type(nest) != HOOKCHAIN_A_STEP_FORWARD)
			continue;
		forward = (struct hc_forward) {
			.dev = hc_string(hc_nested(nest, HOOKCHAIN_A_FORWARD_DEV)),
			.ifindex = hc_number(nest, HOOKCHAIN_A_FORWARD_IFINDEX),
			.destination = hc_number(nest, HOOKCHAIN_A_FORWARD_DESTINATION),
		};
		copy = hc_pool_copy(pool, &forward, sizeof(forward));
		*end = copy;
		if (copy)
			end = &copy->next;
	}
	return first;
}

static struct hc_step *decode_step(struct hc_pool *pool, const struct nlattr *nest,
				   const struct hc_step *earlier)
{
	struct hc_step step = {
		.id = hc_number(nest, HOOKCHAIN_A_STEP_ID),
		.kind = hc_number(nest, HOOKCHAIN_A_STEP_KIND),
		.name = hc_string(hc_nested(nest, HOOKCHAIN_A_STEP_NAME)) ?: "",
		.ran = hc_nested(nest, HOOKCHAIN_A_STEP_VERDICT),
		.observer = hc_nested(nest, HOOKCHAIN_A_STEP_OBSERVER),
		.marked = hc_nested(nest, HOOKCHAIN_A_STEP_MARK),
		.verdict = hc_number(nest, HOOKCHAIN_A_STEP_VERDICT),
		.mark = hc_number(nest, HOOKCHAIN_A_STEP_MARK),
		.bypass_here = hc_number(nest, HOOKCHAIN_A_STEP_BYPASS_HERE),
		.bypass_egress = hc_number(nest, HOOKCHAIN_A_STEP_BYPASS_EGRESS),
		.forwards = decode_forwards(pool, nest),
		.reason = hc_number(nest, HOOKCHAIN_A_STEP_REASON),
		.by_id = hc_number(nest, HOOKCHAIN_A_STEP_BY),
	};

	for (; step.by_id && earlier && !step.by; earlier = earlier->next)
		if (earlier->id == step.by_id)
			step.by = earlier;
	return hc_pool_copy(pool, &step, sizeof(step));
}

static const struct hc_step *decode_steps(struct hc_pool *pool, const struct nlmsghdr *nlh)
{
	const struct hc_step *first = NULL, **end = &first;
	const struct nlattr *nest;

	mnl_attr_for_each(nest, nlh, GENL_HDRLEN) {
		struct hc_step *step;

		if (mnl_attr_get_type(nest) != HOOKCHAIN_A_STEP)
			continue;
		step = decode_step(pool, nest, first);
		*end = step;
		if (step)
			end = &step->next;
	}
	return first;
}

struct hc_record hc_decode_record(struct hc_pool *pool, const struct nlmsghdr *nlh)
{
	const struct nlattr *packet = hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_PACKET);
	const struct nlattr *data = hc_nested(packet, HOOKCHAIN_A_PACKET_DATA);

	return (struct hc_record) {
		.packet = hc_number(packet, HOOKCHAIN_A_PACKET_NUMBER),
		.time = hc_number(packet, HOOKCHAIN_A_PACKET_TIME),
		.dev = hc_string(hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_DEV)) ?: "",
		.ifindex = hc_uint(hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_IFINDEX)),
		.point = hc_uint(hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_POINT)),
		.verdict = hc_uint(hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_VERDICT)),
		.closed = hc_uint(hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_MODE)) ==
			  HOOKCHAIN_MODE_CLOSED,
		.ether = hc_nested(packet, HOOKCHAIN_A_PACKET_ETHER),
		.protocol = hc_number(packet, HOOKCHAIN_A_PACKET_PROTOCOL),
		.mark = hc_number(packet, HOOKCHAIN_A_PACKET_MARK),
		.length = hc_number(packet, HOOKCHAIN_A_PACKET_LENGTH),
		.data_len = data ? mnl_attr_get_payload_len(data) : 0,
		.data = data ? mnl_attr_get_payload(data) : "",
		.steps = decode_steps(pool, nlh),
		.omitted = hc_uint(hc_attr(nlh, GENL_HDRLEN, HOOKCHAIN_A_OMITTED)),
	};
}
