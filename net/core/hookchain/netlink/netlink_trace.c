// SPDX-License-Identifier: GPL-2.0
/* Start and stop traces, and write their records as messages. */

#include <net/sock.h>

#include "netlink.h"
#include "trace.h"

/* Room for all of a record, a step or a forward but its data or name. */
#define HOOKCHAIN_NL_RECORD_SIZE	256
#define HOOKCHAIN_NL_STEP_SIZE		128
#define HOOKCHAIN_NL_FORWARD_SIZE	48

static int hookchain_session_parse_filter(struct hookchain_session *session,
					  const struct nlattr *nest, struct netlink_ext_ack *extack)
{
	struct hookchain_filter *filter = nest ? hookchain_filter_parse(nest, extack) : NULL;

	if (IS_ERR_OR_NULL(filter))
		return PTR_ERR_OR_ZERO(filter);

	session->filter = filter;
	if (filter->verdict == HOOKCHAIN_VERDICT_OK)
		return 0;

	NL_SET_ERR_MSG_ATTR(extack, nest, "The verdict of a trace's filter is ok");

	return -EINVAL;
}

static int hookchain_session_parse_dev(struct hookchain_session *session, struct genl_info *info)
{
	const struct net_device *dev;

	guard(rcu)();

	dev = hookchain_nl_select(genl_info_net(info), info->attrs, info->extack);
	if (IS_ERR_OR_NULL(dev))
		return PTR_ERR_OR_ZERO(dev);

	session->ifindex = dev->ifindex;
	if (!session->filter || hookchain_filter_prog(session->filter, dev))
		return 0;

	NL_SET_ERR_MSG(info->extack, "The filter has no meaning for the device's link type");

	return -EOPNOTSUPP;
}

static int hookchain_session_parse(struct hookchain_session *session, struct genl_info *info)
{
	const struct nlattr *snap_len = info->attrs[HOOKCHAIN_A_SNAP_LEN];
	const struct nlattr *point = info->attrs[HOOKCHAIN_A_POINT];

	session->points = point ? BIT(nla_get_u32(point)) : U32_MAX;
	session->snap_len = snap_len ? nla_get_u32(snap_len) : 0;

	return hookchain_session_parse_filter(session, info->attrs[HOOKCHAIN_A_FILTER],
					      info->extack) ?:
	       hookchain_session_parse_dev(session, info);
}

static int hookchain_trace_start(struct sock *sk, struct genl_info *info)
{
	struct hookchain_session *session;
	int err;

	session = kvzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	if (!session)
		return -ENOMEM;

	session->sk = sk;
	err = hookchain_session_parse(session, info) ?:
	      PTR_ERR_OR_ZERO(hookchain_sock_get(sk)) ?:
	      hookchain_session_start(sock_net(sk), session, info->extack);
	if (err)
		hookchain_session_free(session);

	return err;
}

int hookchain_nl_trace_start_doit(struct sk_buff *skb, struct genl_info *info)
{
	return hookchain_nl_permit(skb, info->extack) ?:
	       hookchain_nl_explain(hookchain_trace_start(NETLINK_CB(skb).sk, info), info->extack);
}

/* This needs no privilege, since closing the socket needs none. */
int hookchain_nl_trace_stop_doit(struct sk_buff *skb, struct genl_info *info)
{
	if (hookchain_session_stop(genl_info_net(info), NETLINK_CB(skb).sk))
		return 0;

	NL_SET_ERR_MSG(info->extack, "The socket has no trace");

	return -ENOENT;
}

static const struct hookchain_entry *hookchain_record_entry(const struct hookchain_record *record,
							    unsigned int index)
{
	return record->pipeline->layout->rows[index].entry;
}

static unsigned int hookchain_record_kept(const struct hookchain_record *record)
{
	return min(record->nr_steps, record->max_steps);
}

/* An entry can be renamed meanwhile, within a buffer that always ends in a NUL. */
static int hookchain_put_entry_name(struct sk_buff *skb, const struct hookchain_entry *entry)
{
	char label[HOOKCHAIN_LABEL_SIZE];
	const char *name = hookchain_entry_name(entry, label);
	size_t len = strlen(name);
	struct nlattr *attr = nla_reserve(skb, HOOKCHAIN_A_STEP_NAME, len + 1);

	if (attr)
		memcpy_and_pad(nla_data(attr), len + 1, name, len, 0);

	return attr ? 0 : -EMSGSIZE;
}

static int hookchain_put_forward(struct sk_buff *skb, struct net *net,
				 const struct hookchain_forward *forward)
{
	struct net_device *dev = dev_get_by_index_rcu(net, forward->ifindex);
	struct nlattr *nest = nla_nest_start(skb, HOOKCHAIN_A_STEP_FORWARD);

	return hookchain_nest_end(skb, nest, !nest ||
		(dev && hookchain_put_dev_name(skb, HOOKCHAIN_A_FORWARD_DEV, dev)) ||
		nla_put_u32(skb, HOOKCHAIN_A_FORWARD_IFINDEX, forward->ifindex) ||
		nla_put_u32(skb, HOOKCHAIN_A_FORWARD_DESTINATION, forward->destination));
}

static int hookchain_put_deeds(struct sk_buff *skb, const struct hookchain_record *record,
			       const struct hookchain_step *step, unsigned int number)
{
	u32 here = step->bypass & HOOKCHAIN_BYPASS_HERE;
	u32 egress = step->bypass >> HOOKCHAIN_BYPASS_SHIFT;
	unsigned int i;

	for (i = 0; i < record->nr_forwards; i++)
		if (record->forwards[i].step == number &&
		    hookchain_put_forward(skb, dev_net(record->dev), &record->forwards[i]))
			return -EMSGSIZE;

	return nla_put_u32(skb, HOOKCHAIN_A_STEP_VERDICT, step->verdict) ||
	       (record->pipeline->slots[step->index].observer &&
		nla_put_flag(skb, HOOKCHAIN_A_STEP_OBSERVER)) ||
	       (step->marked && nla_put_u32(skb, HOOKCHAIN_A_STEP_MARK, step->mark)) ||
	       (here && nla_put_u32(skb, HOOKCHAIN_A_STEP_BYPASS_HERE, here)) ||
	       (egress && nla_put_u32(skb, HOOKCHAIN_A_STEP_BYPASS_EGRESS, egress));
}

static int hookchain_put_excuse(struct sk_buff *skb, const struct hookchain_record *record,
				const struct hookchain_excuse *excuse)
{
	return nla_put_u32(skb, HOOKCHAIN_A_STEP_REASON, excuse->reason) ||
	       (excuse->by >= 0 &&
		nla_put_uint(skb, HOOKCHAIN_A_STEP_BY,
			     hookchain_record_entry(record, excuse->by)->tally->id));
}

static int hookchain_put_step(struct sk_buff *skb, const struct hookchain_record *record,
			      unsigned int i)
{
	unsigned int number = i == record->max_steps - 1 ? record->nr_steps - 1 : i;
	const struct hookchain_step *step = &record->steps[i];
	const struct hookchain_entry *entry = hookchain_record_entry(record, step->index);
	struct nlattr *nest = nla_nest_start(skb, HOOKCHAIN_A_STEP);

	return hookchain_nest_end(skb, nest, !nest ||
		nla_put_uint(skb, HOOKCHAIN_A_STEP_ID, entry->tally->id) ||
		nla_put_u32(skb, HOOKCHAIN_A_STEP_KIND, entry->kind) ||
		hookchain_put_entry_name(skb, entry) ||
		(step->ran ? hookchain_put_deeds(skb, record, step, number) :
			     hookchain_put_excuse(skb, record, &step->excuse)));
}

static int hookchain_put_packet(struct sk_buff *skb, const struct hookchain_record *record,
				const struct hookchain_reader *reader)
{
	struct nlattr *nest = nla_nest_start(skb, HOOKCHAIN_A_PACKET);

	return hookchain_nest_end(skb, nest, !nest ||
		nla_put_uint(skb, HOOKCHAIN_A_PACKET_NUMBER, reader->sighting.number) ||
		nla_put_uint(skb, HOOKCHAIN_A_PACKET_TIME, record->time) ||
		nla_put_u32(skb, HOOKCHAIN_A_PACKET_LENGTH, record->len) ||
		nla_put_u32(skb, HOOKCHAIN_A_PACKET_MARK, record->mark) ||
		nla_put_u32(skb, HOOKCHAIN_A_PACKET_PROTOCOL, ntohs(record->protocol)) ||
		(record->ether && nla_put_flag(skb, HOOKCHAIN_A_PACKET_ETHER)) ||
		nla_put(skb, HOOKCHAIN_A_PACKET_DATA,
			min(record->captured, reader->session->snap_len), record->data));
}

static int hookchain_put_record(struct sk_buff *skb, const struct hookchain_record *record,
				const struct hookchain_reader *reader)
{
	unsigned int i, kept = hookchain_record_kept(record);

	for (i = 0; i < kept; i++)
		if (hookchain_put_step(skb, record, i))
			return -EMSGSIZE;

	return hookchain_put_site(skb, record->dev, record->point) ||
	       hookchain_put_packet(skb, record, reader) ||
	       nla_put_u32(skb, HOOKCHAIN_A_VERDICT, record->verdict) ||
	       (!record->pipeline->layout &&
		nla_put_u32(skb, HOOKCHAIN_A_MODE, HOOKCHAIN_MODE_CLOSED)) ||
	       (record->nr_steps > kept &&
		nla_put_u32(skb, HOOKCHAIN_A_OMITTED, record->nr_steps - kept)) ||
	       nla_put_u32(skb, HOOKCHAIN_A_LOST, atomic_read(&reader->session->sk->sk_drops));
}

/* Returns NULL if there is no memory. */
struct sk_buff *hookchain_nl_record(const struct hookchain_record *record,
				    const struct hookchain_reader *reader, gfp_t gfp)
{
	const struct hookchain_envelope envelope = { .cmd = HOOKCHAIN_CMD_TRACE_NTF };
	size_t size = HOOKCHAIN_NL_RECORD_SIZE + min(record->captured, reader->session->snap_len) +
		      record->nr_forwards * HOOKCHAIN_NL_FORWARD_SIZE;
	struct sk_buff *skb;
	unsigned int i;
	void *header;

	for (i = 0; i < hookchain_record_kept(record); i++)
		size += HOOKCHAIN_NL_STEP_SIZE +
			strlen(hookchain_record_entry(record, record->steps[i].index)->name);

	skb = genlmsg_new(size, gfp);
	header = skb ? hookchain_message_begin(skb, &envelope) : NULL;
	if (!header || hookchain_put_record(skb, record, reader)) {
		nlmsg_free(skb);
		return NULL;
	}
	genlmsg_end(skb, header);

	return skb;
}
