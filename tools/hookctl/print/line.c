// SPDX-License-Identifier: GPL-2.0
/* Lines of text, in columns and colours. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "print.h"

/* Spaces that are owed to the next word, so that no line ends in any. */
static int gap;

static bool uses_colour(void)
{
	static int answer = -1;

	if (answer < 0)
		answer = isatty(STDOUT_FILENO) && !*(getenv("NO_COLOR") ?: "") &&
			 strcmp(getenv("TERM") ?: "dumb", "dumb");
	return answer;
}

int digits(uint64_t number)
{
	int count = 1;

	while (number /= 10)
		count++;
	return count;
}

void indent(int width)
{
	gap += width;
}

void print_coloured(enum colour colour, const char *text)
{
	static const char *const codes[] = { [BOLD] = "1", [RED] = "31", [YELLOW] = "33" };
	bool coloured = colour != PLAIN && uses_colour();

	if (!*text)
		return;
	printf("%*s", gap, "");
	if (coloured)
		printf("\033[%sm", codes[colour]);
	print_escaped(stdout, text);
	if (coloured)
		fputs("\033[0m", stdout);
	gap = 1;
}

void print_word(const char *text)
{
	print_coloured(PLAIN, text);
}

void print_left(const char *text, int width)
{
	print_word(text);
	gap += width - print_escaped(NULL, text) + !*text;
}

void print_right(enum colour colour, const char *text, int width)
{
	gap += width - strlen(text);
	print_coloured(colour, text);
}

void end_line(void)
{
	putchar('\n');
	gap = 0;
}
