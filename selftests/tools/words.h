/* SPDX-License-Identifier: GPL-2.0 */
/* Parsing of command words, for the test tools. A bad word ends the program. */
#ifndef WORDS_H
#define WORDS_H

#include <err.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

#define WORDS(...) ((const char *const []){ __VA_ARGS__, NULL })

static inline long word_number(const char *word)
{
	char *end;
	long value = strtol(word, &end, 0);

	if (end == word || *end)
		errx(1, "'%s' is not a number", word);
	return value;
}

/* Returns the place of @word in @choices, or -1. */
static inline int word_find(const char *word, const char *const *choices)
{
	for (int i = 0; choices[i]; i++)
		if (!strcmp(word, choices[i]))
			return i;
	return -1;
}

static inline int word_choice(const char *word, const char *const *choices)
{
	int i = word_find(word, choices);

	if (i < 0)
		errx(1, "unknown word '%s'", word);
	return i;
}

static inline int word_ifindex(const char *word)
{
	int ifindex = if_nametoindex(word);

	if (!ifindex)
		err(1, "%s", word);
	return ifindex;
}

#endif
