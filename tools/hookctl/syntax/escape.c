// SPDX-License-Identifier: GPL-2.0
/* Make other people's text safe for a terminal, for JSON and for a shell. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "hookctl.h"

#define NO_BREAK_SPACE		0xa0
#define LAST_CODE_POINT		0x10ffff
#define REPLACEMENT_CHARACTER	"\xef\xbf\xbd"

/* The length of the character that @text starts with, or 0 if it is not UTF-8. */
static size_t decode(const char *text, wchar_t *c)
{
	mbstate_t state = {};
	size_t len = mbrtowc(c, text, strnlen(text, MB_CUR_MAX), &state);

	return len > MB_CUR_MAX || *c > LAST_CODE_POINT ? 0 : len;
}

/*
 * Write each byte that is not part of a visible character as \xNN. Returns the
 * number of columns; if @out is NULL, that is all it does.
 */
int print_escaped(FILE *out, const char *text)
{
	int columns = 0;

	while (*text) {
		wchar_t c;
		size_t len = decode(text, &c);
		/* Text pasted from a web page has these, and they pass for spaces. */
		int width = len && c != NO_BREAK_SPACE ? wcwidth(c) : 0;

		if (out && width > 0)
			fwrite(text, 1, len, out);
		else if (out)
			fprintf(out, "\\x%02x", (unsigned char)*text);
		columns += width > 0 ? width : 4;
		text += width > 0 ? len : 1;
	}
	return columns;
}

/* A copy, for the caller to free, with U+FFFD for each byte that is not UTF-8. */
char *valid_utf8(const char *text)
{
	char *copy = allocated(malloc(strlen(text) * strlen(REPLACEMENT_CHARACTER) + 1));
	char *end = copy;

	while (*text) {
		wchar_t c;
		size_t len = decode(text, &c);

		end = len ? mempcpy(end, text, len) : stpcpy(end, REPLACEMENT_CHARACTER);
		text += len ?: 1;
	}
	*end = '\0';
	return copy;
}

/* json-c leaves DEL and the C1 controls as they are, and a terminal may act on those. */
void print_json_text(FILE *out, const char *json)
{
	for (;;) {
		size_t len = strcspn(json, "\x7f\xc2");
		unsigned char c;

		fwrite(json, 1, len, out);
		json += len;
		if (!*json)
			return;
		json += *json != '\x7f';
		c = *json++;
		fprintf(out, c < NO_BREAK_SPACE ? "\\u%04x" : "\xc2%c", c);
	}
}

/* What @print writes of @text, in scratch memory. */
static const char *printed(void (*print)(FILE *out, const char *text), const char *text)
{
	char *buffer = NULL, *copy;
	size_t size;
	FILE *out = allocated(open_memstream(&buffer, &size));

	print(out, text);
	if (fclose(out))
		allocated(NULL);
	copy = phrase("%s", buffer);
	free(buffer);
	return copy;
}

static void print_visibly(FILE *out, const char *text)
{
	print_escaped(out, text);
}

const char *escaped(const char *text)
{
	for (const char *c = text; *c; c++)
		if (!isascii(*c) || !isprint(*c))
			return printed(print_visibly, text);
	return text;
}

/* With a backslash before each character that is in @special. */
const char *backslashed(const char *text, const char *special)
{
	char *copy = scratch(2 * strlen(text) + 1), *end = copy;

	for (; *text; text++) {
		if (strchr(special, *text))
			*end++ = '\\';
		*end++ = *text;
	}
	return copy;
}

static bool needs_quotes(const char *word)
{
	for (const char *c = word; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("%+,-./:=@_", *c))
			return true;
	return !*word;
}

/* Write @word so that a shell, or read_lines(), reads it back. */
void print_quoted(FILE *out, const char *word)
{
	if (!needs_quotes(word)) {
		fputs(word, out);
		return;
	}
	fputc('\'', out);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\''", out);
		else
			fputc(*word, out);
	}
	fputc('\'', out);
}

/* A shell that lacks $'...' still sees one quoted word, since there is no quote inside. */
static void print_dollar_quoted(FILE *out, const char *word)
{
	fputs("$'", out);
	for (word = escaped(backslashed(word, "\\")); *word; word++) {
		if (*word == '\'')
			fputs("\\x27", out);
		else
			fputc(*word, out);
	}
	fputc('\'', out);
}

/* As print_quoted(), but with only visible characters. */
const char *shell_word(const char *word)
{
	return printed(strcmp(escaped(word), word) ? print_dollar_quoted : print_quoted, word);
}
