// SPDX-License-Identifier: GPL-2.0
/* Split a file into lines of words, as a shell does but with no expansion. */
#include <string.h>

#include "hookctl.h"

#define MAX_FILE_MIB	64
#define MAX_LINE	65536
#define MAX_WORDS	64
#define UTF8_BOM	"\xef\xbb\xbf"

struct reader {
	FILE *in;
	size_t size;
	unsigned int newlines;
	bool after_cr;

	/* The current line. */
	size_t consumed;
	char text[MAX_LINE + 1];
	size_t len;
	char *words[MAX_WORDS + 1];
	unsigned int count;
	bool in_word;
};

static int next_byte(struct reader *r)
{
	int c = getc_unlocked(r->in);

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

static void read_escape(struct reader *r, bool quoted)
{
	int c = next_char(r);

	if (c == EOF)
		fail(BAD_INPUT, "the file ends in a backslash");
	if (c == '\n')
		return;
	if (quoted && !strchr("\"\\$`", c))
		append(r, '\\');
	append(r, c);
}

static void read_quoted(struct reader *r, int quote)
{
	begin_word(r);
	for (int c = next_char(r); c != quote; c = next_char(r)) {
		if (c == EOF)
			fail(BAD_INPUT, "the quote %c is never closed", quote);
		if (c == '\\' && quote == '"')
			read_escape(r, true);
		else
			append(r, c);
	}
}

/* Returns false if the file ends with this line. */
static bool read_line(struct reader *r)
{
	bool comment = false;
	int c;

	r->consumed = 0;
	clear_words(r);
	for (c = next_char(r); c != '\n' && c != EOF; c = next_char(r)) {
		if (comment || (c == '#' && !r->in_word))
			comment = true;
		else if (c == ' ' || c == '\t')
			end_word(r);
		else if (c == '\'' || c == '"')
			read_quoted(r, c);
		else if (c == '\\')
			read_escape(r, false);
		else
			append(r, c);
	}
	end_word(r);
	r->words[r->count] = NULL;
	return c != EOF;
}

/* Call @use for each line that has words, which last until it returns. Keeps @at current. */
void read_lines(const char *path, struct location *at, void (*use)(char **words, void *data),
		void *data)
{
	struct reader r = { .in = strcmp(path, "-") ? fopen(path, "re") : stdin };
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
