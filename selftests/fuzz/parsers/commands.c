// SPDX-License-Identifier: GPL-2.0
/*
 * hookctl's parsers. The input's first line is the arguments, and the rest is the files. What
 * hookctl then sends must be as the spec says, and a mistake in the input must stop it sending.
 * Quoted as one word, the whole input must also read back as it was.
 */
#include <stdlib.h>
#include <string.h>

#include "hookctl.h"
#include "parsers.h"

static char *word;

static int read_back(int argc, char **argv)
{
	char **words = split_words(phrase("a %s %s", quoted(word), shell_word(word)));

	return !words[1] || !words[2] || words[3] || strcmp(words[1], word) ||
	       strcmp(words[2], word) ? FINDINGS : 0;
}

int try_input(const char *data, size_t size)
{
	struct bytes files = { data, size }, line = take_until(&files, '\n');
	char *command = strndup(line.data, line.size);
	bool may_be_batch = *command == '-';

	kernel = (struct fake_kernel) { .checks_requests = true };
	if (run_process(hookctl_main, command, files) == BAD_INPUT && kernel.transactions &&
	    !may_be_batch)
		fault("bad input was refused after a transaction was sent");
	free(command);

	word = strndup(data, size < HOOKCHAIN_MAX_GLOB_LEN ? size : HOOKCHAIN_MAX_GLOB_LEN);
	if (run_process(read_back, NULL, files))
		fault("a quoted word does not read back");
	free(word);
	return 0;
}
