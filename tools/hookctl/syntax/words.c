// SPDX-License-Identifier: GPL-2.0
/* Take keywords and values from the front of a command line. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "hookctl.h"

/* Above every value of the enums that have names. */
#define MAX_NAMED	32

/* Wherever a keyword is expected, "help" is one too, except in a file. */
void unexpected(char **words, const char *expected)
{
	bool typed = !context.batch.file && !context.apply.file && !context.rescue;

	if (typed && *words && !strcmp(*words, "help")) {
		print_help(stdout, context.command);
		exit(0);
	}
	if (!*words)
		fail(BAD_INPUT, "missing %s", expected);
	if (expected)
		fail(BAD_INPUT, "expected %s, not '%s'", expected, *words);
	fail(BAD_INPUT, "unknown keyword '%s': try 'hookctl %s help'", *words, context.command);
}

void once(bool given, const char *what)
{
	if (given)
		fail(BAD_INPUT, "%s is given twice", what);
}

bool is_pattern(const char *dev)
{
	return strpbrk(dev, "*?[");
}

bool take(char ***words, const char *keyword)
{
	if (!**words || strcmp(**words, keyword))
		return false;
	++*words;
	return true;
}

static int find_name(const char *text, size_t len, const char *(*name_of)(unsigned int value))
{
	for (int value = 0; value < MAX_NAMED; value++) {
		const char *name = name_of(value);

		if (name && strlen(name) == len && !strncmp(name, text, len))
			return value;
	}
	return -1;
}

/* The value that the next word names, or -1. */
int take_name(char ***words, const char *(*name_of)(unsigned int value))
{
	int value = **words ? find_name(**words, strlen(**words), name_of) : -1;

	if (value >= 0)
		++*words;
	return value;
}

char *take_value(char ***words, const char *what)
{
	if (!**words)
		unexpected(*words, what);
	return *(*words)++;
}

static const char *check_text(const char *text, const char *what, size_t max_len)
{
	if (!*text)
		fail(BAD_INPUT, "%s is empty", what);
	if (strlen(text) > max_len)
		fail(BAD_INPUT, "%s is longer than %zu bytes", what, max_len);
	return text;
}

const char *take_text(char ***words, const char *what, size_t max_len)
{
	return check_text(take_value(words, what), what, max_len);
}

uint64_t take_number(char ***words, const char *what, uint64_t max)
{
	char *text = take_value(words, what), *end;
	uint64_t number;

	errno = 0;
	number = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || number > max)
		fail(BAD_INPUT, "%s is a number from 0 to %ju, not '%s'", what, (uintmax_t)max,
		     text);
	return number;
}

/* Decimal or hexadecimal, as in nft. Returns where it ends, or NULL. */
static const char *parse_u32(const char *text, uint32_t *value)
{
	unsigned long long number;
	char *end;

	if (!isdigit((unsigned char)*text))
		return NULL;
	number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	*value = number;
	return number > UINT32_MAX ? NULL : end;
}

void take_mark(char ***words, uint32_t *mark, uint32_t *mask)
{
	const char *text = take_value(words, "the mark"), *end = parse_u32(text, mark);

	*mask = UINT32_MAX;
	if (end && *end == '/')
		end = parse_u32(end + 1, mask);
	if (!end || *end)
		fail(BAD_INPUT, "the mark is VALUE[/MASK], of 32 bits each, not '%s'", text);
	if (!*mask || *mark & ~*mask)
		fail(BAD_INPUT, "the mark '%s' needs a mask that is not 0 and covers it", text);
}

enum hookchain_point_id take_point(char ***words)
{
	int point = take_name(words, hc_point_name);

	if (point < 0)
		unexpected(*words, "a point (early, ingress, egress or xmit)");
	return point;
}

/* [dev DEV [POINT]] */
struct scope take_scope(char ***words)
{
	struct scope scope = { NULL, HC_ANY_POINT };

	if (take(words, "dev")) {
		scope.dev = take_text(words, "the device's name", HOOKCHAIN_MAX_DEV_LEN);
		scope.point = take_name(words, hc_point_name);
	}
	return scope;
}

static enum hookchain_kind parse_kind(const char *text, size_t len)
{
	int kind = find_name(text, len, hc_kind_name);

	if (kind < 0)
		fail(BAD_INPUT, "unknown kind '%.*s': it is tcx, tc, nft, bpf or module",
		     (int)len, text);
	return kind;
}

struct hc_selector take_selector(char ***words)
{
	struct hc_selector selector = {};
	const char *text;
	size_t len;

	if (!**words || !strcmp(**words, "help"))
		unexpected(*words, "a selector");
	text = *(*words)++;
	len = strcspn(text, ":");
	selector.kind = parse_kind(text, len);
	if (text[len])
		selector.glob = check_text(text + len + 1, "the glob", HOOKCHAIN_MAX_GLOB_LEN);
	return selector;
}

uint32_t take_kinds(char ***words)
{
	uint32_t kinds = 0;
	const char *text;

	if (take(words, "none"))
		return 0;
	if (take(words, "all")) {
		for (unsigned int kind = 0; hc_kind_name(kind); kind++)
			kinds |= 1U << kind;
		return kinds;
	}
	if (!**words || !strcmp(**words, "help"))
		unexpected(*words, "the kinds to skip");
	text = *(*words)++;
	do {
		size_t len = strcspn(text, ",");

		kinds |= 1U << parse_kind(text, len);
		text += len;
	} while (*text++);
	return kinds;
}
