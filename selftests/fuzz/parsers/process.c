// SPDX-License-Identifier: GPL-2.0
/* Run hookctl's code as if in a new process, and check what it prints. */
#include <errno.h>
#include <locale.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "parsers.h"

/* build.mk puts all of hookctl's variables in this section. */
extern char __start_variables[], __stop_variables[];

static char *initial_variables;
static struct bytes unread_files;
static FILE *streams[64];
static jmp_buf on_exit_call;
static size_t complaint_size;
static int status;

struct bytes take_until(struct bytes *bytes, char end)
{
	const char *found = memchr(bytes->data, end, bytes->size);
	struct bytes part = { bytes->data, found ? (size_t)(found - bytes->data) : bytes->size };

	bytes->data += part.size + !!found;
	bytes->size -= part.size + !!found;
	return part;
}

static FILE **find_stream(FILE *stream)
{
	for (size_t i = 0; i < MNL_ARRAY_SIZE(streams); i++)
		if (streams[i] == stream)
			return &streams[i];
	fault("%s", stream ? "a stream is closed twice" : "streams are left open");
}

FILE *fake_fopen(const char *path, const char *mode)
{
	struct bytes file = take_until(&unread_files, '\f');

	errno = EROFS;
	if (*mode != 'r')
		return NULL;
	return *find_stream(NULL) = fmemopen((void *)file.data, file.size, "r");
}

FILE *fake_open_memstream(char **text, size_t *size)
{
	return *find_stream(NULL) = open_memstream(text, size);
}

int fake_fclose(FILE *stream)
{
	*find_stream(stream) = NULL;
	return fclose(stream);
}

/* Closing a stream may write to a variable on the stack, so that comes first. */
void fake_exit(int code)
{
	status = code;
	for (size_t i = 0; i < MNL_ARRAY_SIZE(streams); i++)
		if (streams[i])
			fake_fclose(streams[i]);
	longjmp(on_exit_call, 1);
}

/* Names come from other people, and a terminal acts on control characters. */
static ssize_t check_output(void *total, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (((unsigned char)text[i] < ' ' && text[i] != '\n' && text[i] != '\t') ||
		    text[i] == '\x7f')
			fault("control character %d follows: %.*s", text[i], (int)i, text);
	if (total)
		*(size_t *)total += size;
	return size;
}

static FILE *open_output(size_t *total)
{
	FILE *stream = fopencookie(total, "w", (cookie_io_functions_t) { .write = check_output });

	setvbuf(stream, malloc(BUFSIZ), _IOFBF, BUFSIZ);
	/* NOLINTNEXTLINE(*Malloc): the stream keeps its buffer. */
	return stream;
}

/* memcpy() would trip over the sanitizer's gaps between the variables. */
__attribute((no_sanitize("address", "undefined", "coverage"), no_builtin))
static void copy_variables(char *restrict to, const char *restrict from, size_t size)
{
	for (size_t i = 0; i < size; i += sizeof(long))
		*(long *)(to + i) = *(const long *)(from + i);
}

/* What the C library allocates for good, it must allocate now. */
static void reset_process(void)
{
	size_t size = __stop_variables - __start_variables;

	if (!initial_variables) {
		setlocale(LC_CTYPE, "C.UTF-8");
		mblen("\xc3\xa9", 2);
		tzset();
		stdout = open_output(NULL);
		stderr = open_output(&complaint_size);
		initial_variables = malloc(size + sizeof(long));
		copy_variables(initial_variables, __start_variables, size);
	}
	copy_variables(__start_variables, initial_variables, size);
	complaint_size = 0;
	optind = 0;
}

/* @command is the arguments, with spaces between them. Returns the exit status. */
int run_process(int (*start)(int argc, char **argv), char *command, struct bytes files)
{
	char *argv[100] = { "hookctl" };
	int argc = 1;

	while (command && argc < (int)MNL_ARRAY_SIZE(argv) - 1)
		argv[argc++] = strsep(&command, " ");

	reset_process();
	heap_begin();
	unread_files = files;
	stdin = fake_fopen("-", "r");
	unread_files = files;
	if (!setjmp(on_exit_call))
		fake_exit(start(argc, argv));
	fflush(stdout);
	fflush(stderr);
	heap_end();

	if (status < 0 || status > 3)
		fault("the exit status is %d", status);
	if ((status == 1 || status == 2) && !complaint_size)
		fault("it failed without a message");
	return status;
}
