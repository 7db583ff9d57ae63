// SPDX-License-Identifier: GPL-2.0
/* Leaks, so that a test can tell that leaks are found. */

#include <linux/module.h>
#include <linux/slab.h>

/* A stale copy of a pointer hides one object, but not all of these. */
static int __init leaker_init(void)
{
	int i;

	for (i = 0; i < 16; i++)
		if (!kzalloc(200, GFP_KERNEL))
			return -ENOMEM;

	return -ECANCELED;
}
module_init(leaker_init);

MODULE_DESCRIPTION("A memory leak, for hookchain's tests");
MODULE_LICENSE("GPL");
