/* SPDX-License-Identifier: GPL-2.0 */
/* Compiled into the debug kernel's KASAN. It walks the stack at each allocation and each free,
 * only to say in a report who did those, and that is half of an emulated guest's work.
 * kasan_depth=N on the command line stops after N frames.
 */
#include <linux/minmax.h>
#include <linux/moduleparam.h>
#include <linux/stacktrace.h>

static unsigned int kasan_depth = UINT_MAX;
core_param(kasan_depth, kasan_depth, uint, 0644);

#define stack_trace_save(store, size, skip) \
	stack_trace_save(store, min_t(unsigned int, size, kasan_depth), skip)
