// SPDX-License-Identifier: GPL-2.0
/*
 * What one input allocates and does not free. hookctl leaves that to exit(), and in the library
 * it is a leak. LeakSanitizer is off, since it needs ptrace(), which containers often forbid.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "parsers.h"

static void *blocks[1 << 20];
static size_t count;
static __thread bool watching;

const char *__asan_default_options(void)
{
	return "detect_leaks=0:malloc_context_size=8:quarantine_size_mb=16";
}

void fault(const char *format, ...)
{
	va_list args;

	watching = false;
	va_start(args, format);
	vdprintf(STDERR_FILENO, format, args);
	va_end(args);
	dprintf(STDERR_FILENO, "\n");
	abort();
}

static void on_malloc(void *block, size_t size)
{
	if (!watching)
		return;
	if (count == MNL_ARRAY_SIZE(blocks))
		fault("a small input takes a million allocations");
	blocks[count++] = block;
}

static void on_free(void *block)
{
	for (size_t i = watching ? count : 0; i--;) {
		if (blocks[i] == block) {
			blocks[i] = blocks[--count];
			return;
		}
	}
}

void heap_begin(void)
{
	static bool hooked;

	if (!hooked)
		__sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
	hooked = true;
	watching = true;
}

/* Frees what is left, and returns how many blocks that was. */
size_t heap_end(void)
{
	size_t left = count;

	watching = false;
	while (count)
		free(blocks[--count]);
	return left;
}
