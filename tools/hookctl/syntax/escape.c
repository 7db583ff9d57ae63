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

static bool is_plain(const char *text)
{
	for (; *text; text++)
		if (!isascii(*text) || !isprint(*text))
			return false;
	return true;
}

/* What print_escaped() writes. */
const char *escaped(const char *text)
{
	char *buffer = NULL;
	size_t size;
	FILE *out;

	if (is_plain(text))
		return text;
	out = allocated(open_memstream(&buffer, &size));
	print_escaped(out, text);
	if (fclose(out))
		allocated(NULL);
	text = phrase("%s", buffer);
	free(buffer);
	return text;
}

const char *replaced(const char *text, char c, const char *replacement)
{
	char *copy, *end;

	if (!strchr(text, c))
		return text;
	copy = scratch(strlen(text) * strlen(replacement) + 1);
	for (end = copy; *text; text++)
		end = *text == c ? stpcpy(end, replacement) : mempcpy(end, text, 1);
	return copy;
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

/* A shell that lacks $'...' still sees one quoted word, since there is no quote inside. */
static const char *dollar_quoted(const char *word)
{
	return phrase("$'%s'", replaced(escaped(backslashed(word, "\\")), '\'', "\\x27"));
}

/* So that a shell reads @word back, and so does read_lines(), to which a bare CR is an LF. */
const char *quoted(const char *word)
{
	if (strchr(word, '\r'))
		return dollar_quoted(word);
	return needs_quotes(word) ? phrase("'%s'", replaced(word, '\'', "'\\''")) : word;
}

/* As quoted(), but with only visible characters. */
const char *shell_word(const char *word)
{
	return strcmp(escaped(word), word) ? dollar_quoted(word) : quoted(word);
}
