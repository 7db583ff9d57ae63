// SPDX-License-Identifier: GPL-2.0
/* Report a failure as "hookctl: FILE:LINE: OPERATION: cause", and exit. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "hookctl.h"

struct context context;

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

static void print_log(char *log)
{
	while (log && *log) {
		print_escaped(stderr, strsep(&log, "\n"));
		fputc('\n', stderr);
	}
}

void fail(enum status status, const char *fmt, ...)
{
	char cause[2048];
	va_list args;

	va_start(args, fmt);
	vsnprintf(cause, sizeof(cause), fmt, args);
	va_end(args);

	/* Escaping writes a character at a time, and a log can be megabytes long. */
	setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
	fputs("hookctl: ", stderr);
	print_context();
	print_escaped(stderr, cause);
	fputc('\n', stderr);
	print_log(context.log);
	exit(status);
}

void *allocated(void *memory)
{
	if (!memory)
		fail(BAD_INPUT, "out of memory");
	return memory;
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
