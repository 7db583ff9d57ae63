// SPDX-License-Identifier: GPL-2.0
/* Split a file into lines of words, as a shell does but with no expansion. */
#include <stdlib.h>
#include <string.h>

#include "hookctl.h"

#define MAX_FILE_MIB	64
#define MAX_LINE	65536
#define MAX_WORDS	64
#define UTF8_BOM	"\xef\xbb\xbf"

struct reader {
	/* A file, or else what is left of a string. */
	FILE *in;
	const char *rest;
	size_t size;
	unsigned int newlines;
	bool after_cr;

	/* The current line. */
	size_t consumed;
	char *text;
	size_t len;
	char *words[MAX_WORDS + 1];
	unsigned int count;
	bool in_word;
};

static int next_byte(struct reader *r)
{
	int c;

	if (!r->in)
		return *r->rest ? (unsigned char)*r->rest++ : EOF;
	c = getc_unlocked(r->in);
	if (c == EOF && ferror(r->in))
		fail(BAD_INPUT, "cannot read the file: %m");
	if (c == EOF)
		return c;
	if (!r->size && c >= 0xfe)
		fail(BAD_INPUT, "the file is UTF-16: save it as UTF-8");
	if (!c)
		fail(BAD_INPUT, "a NUL byte: the file is binary or UTF-16, and must be UTF-8 text");
	if (++r->size > MAX_FILE_MIB << 20)
		fail(BAD_INPUT, "the file is larger than %d MiB", MAX_FILE_MIB);
	if (++r->consumed > MAX_LINE)
		fail(BAD_INPUT, "the line is longer than %d bytes", MAX_LINE);
	return c;
}

/* CRLF and CR read as LF. Nothing is read ahead, so a pipe's line runs as it arrives. */
static int next_char(struct reader *r)
{
	int c = next_byte(r);

	if (c == '\n' && r->after_cr)
		c = next_byte(r);
	r->after_cr = c == '\r';
	if (c != '\r' && c != '\n')
		return c;
	r->newlines++;
	return '\n';
}

static void begin_word(struct reader *r)
{
	if (r->in_word)
		return;
	if (r->count == MAX_WORDS)
		fail(BAD_INPUT, "the line has more than %d words: is a filter's expression quoted?",
		     MAX_WORDS);
	r->words[r->count++] = r->text + r->len;
	r->in_word = true;
}

static void end_word(struct reader *r)
{
	if (r->in_word)
		r->text[r->len++] = '\0';
	r->in_word = false;
}

static void clear_words(struct reader *r)
{
	r->len = 0;
	r->count = 0;
	r->in_word = false;
}

static void append(struct reader *r, char c)
{
	begin_word(r);
	r->text[r->len++] = c;
	/* On any line, since files get concatenated. */
	if (r->len == strlen(UTF8_BOM) && !memcmp(r->text, UTF8_BOM, r->len))
		clear_words(r);
}

static void read_escape(struct reader *r, bool in_quotes)
{
	int c = next_char(r);

	if (c == EOF)
		fail(BAD_INPUT, "the file ends in a backslash");
	if (c == '\n')
		return;
	if (in_quotes && !strchr("\"\\$`", c))
		append(r, '\\');
	append(r, c);
}

/* What follows a backslash in $'...'. */
static char read_byte_escape(struct reader *r)
{
	static const char letters[] = "\\'nrt", bytes[] = "\\'\n\r\t";
	int c = next_char(r);
	const char *letter = strchr(letters, c);
	char hex[3] = {};

	if (letter)
		return bytes[letter - letters];
	for (int i = 0; c == 'x' && i < 2; i++)
		hex[i] = next_char(r);
	if (strspn(hex, "0123456789abcdefABCDEF") < 2 || !strcmp(hex, "00"))
		fail(BAD_INPUT, "$'...' takes \\\\, \\', \\n, \\r, \\t, and \\x01 to \\xff");
	return strtoul(hex, NULL, 16);
}

static void read_quoted(struct reader *r, int quote, bool after_dollar)
{
	bool escapes = after_dollar && quote == '\'';

	r->len -= escapes;
	begin_word(r);
	for (int c = next_char(r); c != quote; c = next_char(r)) {
		if (c == EOF)
			fail(BAD_INPUT, "the quote %c is never closed", quote);
		if (c == '\\' && quote == '"')
			read_escape(r, true);
		else if (c == '\\' && escapes)
			append(r, read_byte_escape(r));
		else
			append(r, c);
	}
}

/* Returns false if the file ends with this line. */
static bool read_line(struct reader *r)
{
	bool comment = false, after_dollar = false;
	int c;

	r->consumed = 0;
	clear_words(r);
	for (c = next_char(r); c != '\n' && c != EOF; c = next_char(r)) {
		if (comment || (c == '#' && !r->in_word))
			comment = true;
		else if (c == ' ' || c == '\t')
			end_word(r);
		else if (c == '\'' || c == '"')
			read_quoted(r, c, after_dollar);
		else if (c == '\\')
			read_escape(r, false);
		else
			append(r, c);
		after_dollar = c == '$';
	}
	end_word(r);
	r->words[r->count] = NULL;
	return c != EOF;
}

/* Call @use for each line that has words, which last until it returns. Keeps @at current. */
void read_lines(const char *path, struct location *at, void (*use)(char **words, void *data),
		void *data)
{
	char line[MAX_LINE + 1];
	struct reader r = { .in = strcmp(path, "-") ? fopen(path, "re") : stdin, .text = line };
	bool more;

	if (!r.in)
		fail(BAD_INPUT, "cannot open '%s': %m", path);
	at->file = r.in == stdin ? "stdin" : path;
	do {
		at->line = r.newlines + 1;
		more = read_line(&r);
		if (r.count)
			use(r.words, data);
	} while (more);
	at->file = NULL;
	if (r.in != stdin)
		fclose(r.in);
}

/* In scratch memory. */
char **copy_words(char **words)
{
	size_t count, size = 0;
	char **copy, *text;

	for (count = 0; words[count]; count++)
		size += strlen(words[count]) + 1;
	copy = scratch((count + 1) * sizeof(*copy) + size);
	text = (char *)(copy + count + 1);
	for (size_t i = 0; i < count; i++) {
		copy[i] = text;
		text = stpcpy(text, words[i]) + 1;
	}
	return copy;
}

/* The words of one line, in scratch memory. */
char **split_words(const char *text)
{
	char line[MAX_LINE + 1];
	struct reader r = { .rest = text, .text = line };

	if (strlen(text) > MAX_LINE || read_line(&r))
		fail(BAD_INPUT, "it is not one line");
	return copy_words(r.words);
}
