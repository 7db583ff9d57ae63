// SPDX-License-Identifier: GPL-2.0
/* Report a failure as "hookctl: FILE:LINE: OPERATION: cause", and exit. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "hookctl.h"

struct context context;

static char cause[2048];

static void print_location(const struct location *at)
{
	if (!at->file)
		return;
	print_escaped(stderr, at->file);
	fprintf(stderr, ":%u: ", at->line);
}

static void print_field(const char *keyword, const char *value)
{
	if (!value)
		return;
	fputs(keyword, stderr);
	print_escaped(stderr, value);
}

static void print_op(const struct hc_op *op)
{
	if (op->action == HOOKCHAIN_ACTION_FLUSH) {
		print_field(" owner ", op->owner);
		return;
	}
	print_field(" dev ", op->dev);
	print_field(" ", hc_point_name(op->point));
	print_field(" name ", op->name);
	if (op->action == HOOKCHAIN_ACTION_PLACE || op->action == HOOKCHAIN_ACTION_UNPLACE) {
		print_field(" ", hc_kind_name(op->selector.kind));
		print_field(":", op->selector.glob);
	}
}

static void print_context(void)
{
	print_location(&context.batch);
	print_location(&context.apply);
	if (!context.command)
		return;
	fputs(context.command, stderr);
	if (context.op)
		print_op(context.op);
	fputs(": ", stderr);
}

static void print_message(const char *text)
{
	static char buffer[BUFSIZ];

	/* Escaping writes a character at a time, and a log can be megabytes long. */
	setvbuf(stderr, buffer, _IOFBF, sizeof(buffer));
	fputs("hookctl: ", stderr);
	print_context();
	print_escaped(stderr, text);
	fputc('\n', stderr);
}

static void print_log(char *log)
{
	while (log && *log) {
		print_escaped(stderr, strsep(&log, "\n"));
		fputc('\n', stderr);
	}
}

void fail(enum status status, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(cause, sizeof(cause), fmt, args);
	va_end(args);

	if (context.rescue)
		longjmp(*context.rescue, 1);
	print_message(cause);
	print_log(context.log);
	exit(status);
}

/* Returns NULL, or the cause of the failure that cut @action short. */
const char *attempt(void (*action)(void *data), void *data)
{
	const struct context before = context;
	jmp_buf rescue;

	if (setjmp(rescue)) {
		context = before;
		return phrase("%s", cause);
	}
	context.rescue = &rescue;
	action(data);
	context = before;
	return NULL;
}

/* Say something in the same way, and go on. */
void notice(const char *fmt, ...)
{
	char text[sizeof(cause)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	print_message(text);
	fflush(stderr);
}

void *allocated(void *memory)
{
	if (!memory)
		fail(BAD_INPUT, "out of memory");
	return memory;
}

/* @array, which has @count members and has only ever grown here, with room for one more. */
void *with_room(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : allocated(reallocarray(array, 2 * count ?: 1, size));
}

/* The caller frees the result. */
char *format(const char *fmt, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	return allocated(len < 0 ? NULL : text);
}
