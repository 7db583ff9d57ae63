// SPDX-License-Identifier: GPL-2.0
/* Read and validate a transaction, and load its programs, without any lock.
 * The family's policy has already checked each attribute by itself.
 */

#include "netlink.h"

/* A transaction usually gives a few filters to many devices. */
#define HOOKCHAIN_RECENT_FILTERS	16

struct hookchain_recent_filters {
	unsigned int count;
	const struct nlattr *source[HOOKCHAIN_RECENT_FILTERS];
	struct hookchain_filter *filter[HOOKCHAIN_RECENT_FILTERS];
};

#define OP(name)	BIT(HOOKCHAIN_A_OP_##name)
#define OP_ANY		(OP(ACTION) | OP(TERMS))
#define OP_POINTED	(OP_ANY | OP(DEV) | OP(IFINDEX) | OP(POINT) | OP(IF_GENERATION))
#define OP_PROGRAM	(OP(PROG_FD) | OP(FILTER) | OP(ORIGIN))

static const struct {
	u32 allowed;
	u32 needed;
} hookchain_action_attrs[] = {
	[HOOKCHAIN_ACTION_ATTACH]  = { OP_POINTED | OP(NAME) | OP_PROGRAM, OP(POINT) },
	[HOOKCHAIN_ACTION_REPLACE] = { OP_POINTED | OP(NAME) | OP_PROGRAM, OP(POINT) | OP(NAME) },
	[HOOKCHAIN_ACTION_DETACH]  = { OP_POINTED | OP(NAME), OP(POINT) | OP(NAME) },
	[HOOKCHAIN_ACTION_PLACE]   = { OP_POINTED | OP(SELECTOR), OP(POINT) | OP(SELECTOR) },
	[HOOKCHAIN_ACTION_UNPLACE] = { OP_POINTED | OP(SELECTOR), OP(POINT) | OP(SELECTOR) },
	[HOOKCHAIN_ACTION_FLUSH]   = { OP_ANY, 0 },
};

#define hookchain_nl_split(attrs, nest) \
	nla_parse_nested(attrs, ARRAY_SIZE(attrs) - 1, nest, NULL, NULL)

static int hookchain_refuse(struct netlink_ext_ack *extack, const struct nlattr *attr,
			    const char *message)
{
	NL_SET_ERR_MSG_ATTR_FMT(extack, attr, "%s", message);

	return -EINVAL;
}

static int hookchain_require(struct netlink_ext_ack *extack, const struct nlattr *nest,
			     struct nlattr **attrs, int type, const char *name)
{
	if (!NL_REQ_ATTR_CHECK(extack, nest, attrs, type))
		return 0;

	NL_SET_ERR_MSG_ATTR_FMT(extack, nest, "The operation lacks %s", name);

	return -EINVAL;
}

static const char *hookchain_nl_string(const struct nlattr *attr)
{
	return attr ? nla_data(attr) : NULL;
}

static u32 hookchain_nl_u32(const struct nlattr *attr)
{
	return attr ? nla_get_u32(attr) : 0;
}

static int hookchain_selector_parse(struct hookchain_selector *selector, const struct nlattr *nest,
				    struct netlink_ext_ack *extack)
{
	struct nlattr *attrs[HOOKCHAIN_A_SELECTOR_MAX + 1];
	int err;

	err = hookchain_nl_split(attrs, nest) ?:
	      hookchain_require(extack, nest, attrs, HOOKCHAIN_A_SELECTOR_KIND,
				"a selector's kind");
	if (err)
		return err;

	selector->kind = nla_get_u32(attrs[HOOKCHAIN_A_SELECTOR_KIND]);
	selector->glob = hookchain_nl_string(attrs[HOOKCHAIN_A_SELECTOR_GLOB]);
	if (selector->glob && !*selector->glob)
		return hookchain_refuse(extack, nest, "A selector's pattern cannot be empty");

	return 0;
}

static int hookchain_bypass_parse(struct hookchain_bypass *bypass, enum hookchain_point_id point,
				  const struct nlattr *nest, struct netlink_ext_ack *extack)
{
	u32 scope = point == HOOKCHAIN_POINT_XMIT ? HOOKCHAIN_SCOPE_HERE : HOOKCHAIN_SCOPES;
	struct nlattr *attrs[HOOKCHAIN_A_BYPASS_MAX + 1];
	int err;

	err = hookchain_nl_split(attrs, nest);
	if (err)
		return err;

	scope = hookchain_nl_u32(attrs[HOOKCHAIN_A_BYPASS_SCOPE]) ?: scope;
	*bypass = (struct hookchain_bypass){
		.flags = hookchain_bypass_flags(hookchain_nl_u32(attrs[HOOKCHAIN_A_BYPASS_KINDS]),
						scope),
		.mark = hookchain_nl_u32(attrs[HOOKCHAIN_A_BYPASS_MARK]),
		.mask = hookchain_nl_u32(attrs[HOOKCHAIN_A_BYPASS_MASK]),
	};
	if (!bypass->flags)
		return hookchain_refuse(extack, nest, "bypass needs at least one kind");
	if (bypass->mark & ~bypass->mask || (attrs[HOOKCHAIN_A_BYPASS_MARK] && !bypass->mask))
		return hookchain_refuse(extack, nest,
					"The mark needs a mask that is not 0 and covers it");

	return 0;
}

static int hookchain_terms_parse(struct hookchain_terms *terms, enum hookchain_point_id point,
				 const struct nlattr *nest, struct netlink_ext_ack *extack)
{
	struct nlattr *attrs[HOOKCHAIN_A_TERMS_MAX + 1], *anchor;
	int err;

	err = hookchain_nl_split(attrs, nest) ?:
	      hookchain_require(extack, nest, attrs, HOOKCHAIN_A_TERMS_OWNER, "an owner");
	if (!err && attrs[HOOKCHAIN_A_TERMS_BYPASS])
		err = hookchain_bypass_parse(&terms->bypass, point, attrs[HOOKCHAIN_A_TERMS_BYPASS],
					     extack);
	if (err)
		return err;

	terms->owner = nla_data(attrs[HOOKCHAIN_A_TERMS_OWNER]);
	terms->flags = hookchain_nl_u32(attrs[HOOKCHAIN_A_TERMS_FLAGS]);
	terms->has_on_ok = attrs[HOOKCHAIN_A_TERMS_ON_OK_SKIP];
	terms->on_ok = hookchain_nl_u32(attrs[HOOKCHAIN_A_TERMS_ON_OK_SKIP]);
	terms->position.where = hookchain_nl_u32(attrs[HOOKCHAIN_A_TERMS_WHERE]);

	anchor = attrs[HOOKCHAIN_A_TERMS_ANCHOR];
	if (!!anchor != hookchain_position_is_relative(&terms->position))
		return hookchain_refuse(extack, nest,
					"before and after need an anchor, and only they take one");

	return anchor ? hookchain_selector_parse(&terms->position.anchor, anchor, extack) : 0;
}

static int hookchain_op_check_attrs(const struct nlattr *op, struct nlattr **attrs,
				    enum hookchain_action action, struct netlink_ext_ack *extack)
{
	static const char * const names[HOOKCHAIN_A_OP_MAX + 1] = {
		[HOOKCHAIN_A_OP_POINT]		= "a point",
		[HOOKCHAIN_A_OP_NAME]		= "a name",
		[HOOKCHAIN_A_OP_SELECTOR]	= "a selector",
		[HOOKCHAIN_A_OP_TERMS]		= "terms with an owner",
	};
	int type;

	for (type = 1; type <= HOOKCHAIN_A_OP_MAX; type++) {
		if (attrs[type] && !(hookchain_action_attrs[action].allowed & BIT(type)))
			return hookchain_refuse(extack, attrs[type],
						"The action does not take this attribute");
		if ((hookchain_action_attrs[action].needed | OP(TERMS)) & BIT(type) &&
		    hookchain_require(extack, op, attrs, type, names[type]))
			return -EINVAL;
	}

	if (action != HOOKCHAIN_ACTION_FLUSH &&
	    !attrs[HOOKCHAIN_A_OP_DEV] == !attrs[HOOKCHAIN_A_OP_IFINDEX])
		return hookchain_refuse(extack, op, "The operation needs either dev or ifindex");
	if (hookchain_action_attrs[action].allowed & OP_PROGRAM &&
	    !attrs[HOOKCHAIN_A_OP_PROG_FD] == !attrs[HOOKCHAIN_A_OP_FILTER])
		return hookchain_refuse(extack, op, "The operation needs either prog-fd or filter");

	return 0;
}

static bool hookchain_standing_name_is_valid(const char *dev)
{
	return hookchain_is_pattern(dev) || (dev_valid_name(dev) && !strpbrk(dev, "%\\"));
}

static int hookchain_request_check(const struct nlattr *op, struct hookchain_request *request,
				   struct netlink_ext_ack *extack)
{
	struct hookchain_terms *terms = &request->model.terms;

	if (request->dev && hookchain_is_pattern(request->dev))
		terms->flags |= HOOKCHAIN_FLAG_STANDING;

	if (terms->flags & HOOKCHAIN_FLAG_STANDING) {
		if (!request->dev || !hookchain_standing_name_is_valid(request->dev))
			return hookchain_refuse(extack, op,
						"standing needs a valid device name or a pattern");
		request->model.dev = request->dev;
	}

	if (!hookchain_action_adds(request->action) &&
	    (terms->flags & ~HOOKCHAIN_FLAG_STANDING || terms->position.where ||
	     terms->has_on_ok || terms->bypass.flags))
		return hookchain_refuse(extack, op, "A removal takes no position or options");

	return 0;
}

int hookchain_request_parse(const struct hookchain_transaction *txn, const struct nlattr *op,
			    struct hookchain_request *request)
{
	struct netlink_ext_ack *extack = txn->info->extack;
	struct hookchain_line *model = &request->model;
	struct nlattr *attrs[HOOKCHAIN_A_OP_MAX + 1];
	int err;

	err = hookchain_nl_split(attrs, op) ?:
	      hookchain_require(extack, op, attrs, HOOKCHAIN_A_OP_ACTION, "an action");
	if (err)
		return err;

	*request = (struct hookchain_request){
		.action = nla_get_u32(attrs[HOOKCHAIN_A_OP_ACTION]),
		.dev = hookchain_nl_string(attrs[HOOKCHAIN_A_OP_DEV]),
		.ifindex = hookchain_nl_u32(attrs[HOOKCHAIN_A_OP_IFINDEX]),
		.has_generation = attrs[HOOKCHAIN_A_OP_IF_GENERATION],
		.prog_fd = attrs[HOOKCHAIN_A_OP_PROG_FD],
		.filter = attrs[HOOKCHAIN_A_OP_FILTER],
	};
	if (request->has_generation)
		request->generation = nla_get_u64(attrs[HOOKCHAIN_A_OP_IF_GENERATION]);

	model->point = hookchain_nl_u32(attrs[HOOKCHAIN_A_OP_POINT]);
	model->placement = attrs[HOOKCHAIN_A_OP_SELECTOR];
	model->selector.kind = HOOKCHAIN_KIND_BPF;
	model->selector.glob = hookchain_nl_string(attrs[HOOKCHAIN_A_OP_NAME]);
	model->origin = hookchain_nl_string(attrs[HOOKCHAIN_A_OP_ORIGIN]);
	model->terms.level = txn->level;

	err = hookchain_op_check_attrs(op, attrs, request->action, extack) ?:
	      hookchain_terms_parse(&model->terms, model->point, attrs[HOOKCHAIN_A_OP_TERMS],
				    extack);
	if (!err && model->placement)
		err = hookchain_selector_parse(&model->selector, attrs[HOOKCHAIN_A_OP_SELECTOR],
					       extack);

	return err ?: hookchain_request_check(op, request, extack);
}

static bool hookchain_fprog_parse(struct sock_fprog_kern *fprog, const struct nlattr *attr)
{
	*fprog = (struct sock_fprog_kern){};
	if (!attr)
		return true;

	fprog->len = nla_len(attr) / sizeof(*fprog->filter);
	fprog->filter = nla_data(attr);

	return nla_len(attr) <= HOOKCHAIN_MAX_FILTER_LEN &&
	       nla_len(attr) == bpf_classic_proglen(fprog);
}

struct hookchain_filter *hookchain_filter_parse(const struct nlattr *nest,
						struct netlink_ext_ack *extack)
{
	struct nlattr *attrs[HOOKCHAIN_A_FILTER_MAX + 1];
	struct sock_fprog_kern ether, raw_ip;
	struct hookchain_filter *filter;
	const char *fault = NULL;
	u32 verdict;
	int err;

	err = hookchain_nl_split(attrs, nest);
	if (err)
		return ERR_PTR(err);

	verdict = hookchain_nl_u32(attrs[HOOKCHAIN_A_FILTER_VERDICT]);
	if (verdict != HOOKCHAIN_VERDICT_OK && verdict != HOOKCHAIN_VERDICT_DROP)
		fault = "A filter's verdict is ok or drop";
	else if (!hookchain_fprog_parse(&ether, attrs[HOOKCHAIN_A_FILTER_ETHER]) ||
		 !hookchain_fprog_parse(&raw_ip, attrs[HOOKCHAIN_A_FILTER_RAW_IP]))
		fault = "A filter's program is an array of at most 4096 instructions";
	else if (!ether.filter && !raw_ip.filter)
		fault = "The filter has no program";
	if (fault)
		return ERR_PTR(hookchain_refuse(extack, nest, fault));

	filter = hookchain_filter_create(&ether, &raw_ip, verdict,
					 attrs[HOOKCHAIN_A_FILTER_SEES_VLAN]);
	if (IS_ERR(filter) && PTR_ERR(filter) != -ENOMEM)
		hookchain_refuse(extack, nest, "The filter is not a valid classic BPF program");

	return filter;
}

/* The transaction's lines keep the recent filters alive. */
static int hookchain_filter_load(struct hookchain_line *model, const struct nlattr *nest,
				 struct hookchain_recent_filters *recent,
				 struct netlink_ext_ack *extack)
{
	struct hookchain_filter *filter;
	unsigned int i;

	for (i = 0; i < min(recent->count, HOOKCHAIN_RECENT_FILTERS); i++) {
		if (!nla_memcmp(recent->source[i], nla_data(nest), nla_len(nest))) {
			model->filter = recent->filter[i];
			refcount_inc(&model->filter->refs);
			return 0;
		}
	}

	filter = hookchain_filter_parse(nest, extack);
	if (IS_ERR(filter))
		return PTR_ERR(filter);

	i = recent->count++ % HOOKCHAIN_RECENT_FILTERS;
	recent->source[i] = nest;
	recent->filter[i] = filter;
	model->filter = filter;

	return 0;
}

static int hookchain_prog_load(struct hookchain_line *model, const struct nlattr *fd,
			       struct netlink_ext_ack *extack)
{
	struct bpf_prog *prog = bpf_prog_get_type(nla_get_u32(fd), BPF_PROG_TYPE_SCHED_CLS);

	if (prog == ERR_PTR(-EINVAL))
		prog = bpf_prog_get_type(nla_get_u32(fd), BPF_PROG_TYPE_XDP);
	if (IS_ERR(prog)) {
		NL_SET_ERR_MSG_ATTR(extack, fd, "The program is not of type sched_cls or XDP");
		if (PTR_ERR(prog) == -EBADF)
			NL_SET_ERR_MSG(extack, "The program's file descriptor is not open");
		return PTR_ERR(prog);
	}

	model->prog = prog;
	if (!model->selector.glob)
		model->selector.glob = hookchain_prog_name(prog);

	return 0;
}

static int hookchain_request_load(struct hookchain_transaction *txn,
				  struct hookchain_request *request,
				  struct hookchain_recent_filters *recent)
{
	struct netlink_ext_ack *extack = txn->info->extack;
	struct hookchain_line *line, *model = &request->model;
	int err = 0;

	if (request->prog_fd)
		err = hookchain_prog_load(model, request->prog_fd, extack);
	else if (request->filter)
		err = hookchain_filter_load(model, request->filter, recent, extack);
	if (err)
		return err;

	line = hookchain_line_create(model);
	if (!line)
		return -ENOMEM;

	list_add_tail(&line->link.node, &txn->lines);
	txn->binds |= !!(line->terms.flags & HOOKCHAIN_FLAG_BOUND);

	return hookchain_line_check(line, extack);
}

/* Check every operation, and make a line for each that adds something. */
int hookchain_transaction_load(struct hookchain_transaction *txn)
{
	struct netlink_ext_ack *extack = txn->info->extack;
	struct hookchain_recent_filters recent = {};
	struct hookchain_request request;
	unsigned int count = 0;
	const struct nlattr *op;
	int rem, err;

	hookchain_for_each_op(op, txn, rem) {
		if (++count > HOOKCHAIN_MAX_OPS) {
			NL_SET_ERR_MSG_ATTR_FMT(extack, op,
						"A transaction holds at most %d operations",
						HOOKCHAIN_MAX_OPS);
			return -E2BIG;
		}
	}

	hookchain_for_each_op(op, txn, rem) {
		err = hookchain_request_parse(txn, op, &request);
		if (!err && hookchain_action_adds(request.action))
			err = hookchain_request_load(txn, &request, &recent);
		if (!err && fatal_signal_pending(current))
			err = -EINTR;
		if (err) {
			NL_SET_BAD_ATTR(extack, extack->bad_attr ?: op);
			return err;
		}
		cond_resched();
	}

	return 0;
}

/* Free the lines that no operation came to use. */
void hookchain_transaction_unload(struct hookchain_transaction *txn)
{
	struct hookchain_line *line, *next;

	list_for_each_entry_safe(line, next, &txn->lines, link.node)
		hookchain_line_put(line);
}
