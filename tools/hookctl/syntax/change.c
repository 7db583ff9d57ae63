// SPDX-License-Identifier: GPL-2.0
/* Parse one attach, replace, detach, place, unplace or flush. */
#include "hookctl.h"

#define MAX_SECONDS	86400

/* The parts of a command. */
enum {
	PIPELINE = 1 << 0,
	SELECTOR = 1 << 1,
	NAME = 1 << 2,
	PROGRAM = 1 << 3,
	TERMS = 1 << 4,
	OWNER = 1 << 5,
};

static const struct grammar {
	unsigned int needs;
	unsigned int allows;
} grammars[] = {
	[HOOKCHAIN_ACTION_ATTACH] = { PIPELINE | PROGRAM, NAME | TERMS },
	[HOOKCHAIN_ACTION_REPLACE] = { PIPELINE | NAME | PROGRAM, TERMS },
	[HOOKCHAIN_ACTION_DETACH] = { PIPELINE | NAME, 0 },
	[HOOKCHAIN_ACTION_PLACE] = { PIPELINE | SELECTOR, TERMS },
	[HOOKCHAIN_ACTION_UNPLACE] = { PIPELINE | SELECTOR, 0 },
	[HOOKCHAIN_ACTION_FLUSH] = { OWNER, 0 },
};

/* Which of these suit which entries is the kernel's to say. */
#define OPTION_FLAGS	(HOOKCHAIN_FLAG_MANDATORY | HOOKCHAIN_FLAG_OPTIONAL | \
			 HOOKCHAIN_FLAG_OBSERVER | HOOKCHAIN_FLAG_PROTECTED | \
			 HOOKCHAIN_FLAG_REQUIRED | HOOKCHAIN_FLAG_DISABLED)

static bool take_label(char ***words, const char *keyword, const char *what, const char **label)
{
	if (!take(words, keyword))
		return false;
	once(*label, what);
	*label = take_text(words, what, HOOKCHAIN_MAX_NAME_LEN);
	return true;
}

static bool take_flag(char ***words, struct hc_op *op, uint32_t allowed)
{
	for (uint32_t flag = 1; flag <= allowed; flag <<= 1) {
		if ((allowed & flag) && take(words, hc_flag_name(flag))) {
			op->flags |= flag;
			return true;
		}
	}
	return false;
}

static bool take_position(char ***words, struct hc_op *op)
{
	int where = take_name(words, hc_where_name);

	if (where < 0)
		return false;
	once(op->where, "a position");
	op->where = where;
	if (where == HOOKCHAIN_WHERE_BEFORE || where == HOOKCHAIN_WHERE_AFTER)
		op->anchor = take_selector(words);
	return true;
}

static bool take_on_ok(char ***words, struct hc_op *op)
{
	if (!take(words, "on-ok"))
		return false;
	once(op->given & HC_OP_ON_OK_SKIP, "on-ok");
	if (!take(words, "skip"))
		unexpected(*words, "'skip' after 'on-ok'");
	op->on_ok_skip = take_kinds(words);
	op->given |= HC_OP_ON_OK_SKIP;
	return true;
}

static bool take_bypass(char ***words, struct hc_bypass *bypass)
{
	int scope;

	if (!take(words, "bypass"))
		return false;
	once(bypass->kinds, "bypass");
	bypass->kinds = take_kinds(words);
	if (!bypass->kinds)
		fail(BAD_INPUT, "bypass needs at least one kind");
	scope = take_name(words, hc_scope_name);
	if (scope > 0)
		bypass->scope = scope;
	if (take(words, "mark"))
		take_mark(words, &bypass->mark, &bypass->mask);
	return true;
}

bool take_generation(char ***words, struct hc_op *op)
{
	if (!take(words, "if-generation"))
		return false;
	once(op->given & HC_OP_IF_GENERATION, "if-generation");
	op->if_generation = take_number(words, "the generation", UINT64_MAX);
	op->given |= HC_OP_IF_GENERATION;
	return true;
}

static unsigned int take_seconds(char ***words)
{
	unsigned int seconds = take_number(words, "the time to confirm, in seconds,", MAX_SECONDS);

	if (!seconds)
		fail(BAD_INPUT, "confirm needs at least 1 second");
	return seconds;
}

/* @txn is NULL for a line that is only part of a transaction. */
bool take_txn_option(char ***words, struct txn_options *txn)
{
	struct txn_options misplaced = {}, *how = txn ?: &misplaced;
	const char *keyword = **words;

	if (take(words, "dry-run")) {
		how->dry_run = true;
	} else if (take(words, "skip-missing")) {
		how->skip_missing = true;
	} else if (take(words, "confirm")) {
		once(how->confirm, "confirm");
		how->confirm = take_seconds(words);
	} else {
		return false;
	}
	if (!txn)
		fail(BAD_INPUT, "'%s' is for the whole file: put it after the file's name",
		     keyword);
	return true;
}

static bool take_part(char ***words, struct change *change, unsigned int parts)
{
	struct hc_op *op = &change->op;

	if ((parts & NAME) && take_label(words, "name", "the name", &op->name))
		return true;
	if ((parts & PROGRAM) && take_program(words, &change->program))
		return true;
	if ((parts & TERMS) &&
	    (take_position(words, op) || take_on_ok(words, op) ||
	     take_bypass(words, &op->bypass) || take_flag(words, op, OPTION_FLAGS)))
		return true;
	if ((parts & PIPELINE) &&
	    (take_generation(words, op) || take_flag(words, op, HOOKCHAIN_FLAG_STANDING)))
		return true;
	return take_label(words, "owner", "the owner", &op->owner);
}

static void take_target(char ***words, struct hc_op *op, unsigned int parts)
{
	if (parts & PIPELINE) {
		if (!take(words, "dev"))
			unexpected(*words, "'dev DEV'");
		op->dev = take_text(words, "the device's name", HOOKCHAIN_MAX_DEV_LEN);
		op->point = take_point(words);
	}
	if (parts & SELECTOR)
		op->selector = take_selector(words);
}

static void check_complete(const struct change *change, unsigned int needs)
{
	if ((needs & NAME) && !change->op.name)
		fail(BAD_INPUT, "missing 'name NAME'");
	if ((needs & OWNER) && !change->op.owner)
		fail(BAD_INPUT, "missing 'owner NAME'");
	if ((needs & PROGRAM) && !change->program.form)
		fail(BAD_INPUT, "missing a program: obj, pinned, id or filter");
}

/* @change starts zeroed, and ends up pointing into @words. */
void parse_change(char **words, struct change *change, struct txn_options *txn)
{
	int action = take_name(&words, hc_action_name);
	const struct grammar *grammar;

	if (action < 0)
		unexpected(words, "attach, replace, detach, place, unplace or flush");
	grammar = &grammars[action];
	change->op.action = action;
	context.command = hc_action_name(action);

	take_target(&words, &change->op, grammar->needs);
	while (*words)
		if (!take_part(&words, change, grammar->needs | grammar->allows) &&
		    !take_txn_option(&words, txn))
			unexpected(words, NULL);
	check_complete(change, grammar->needs);
	change->op.owner = change->op.owner ?: DEFAULT_OWNER;
}
