// SPDX-License-Identifier: GPL-2.0
/* Seems to leak while it is loaded, so that a test can tell that leaks are found. */

#include <linux/module.h>
#include <linux/slab.h>

/* A stale copy of a pointer hides one object, but not all of these. */
static unsigned long leaker_inverted[16];

static int __init leaker_init(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(leaker_inverted); i++)
		leaker_inverted[i] = ~(unsigned long)kzalloc(200, GFP_KERNEL);

	return 0;
}
module_init(leaker_init);

static void __exit leaker_exit(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(leaker_inverted); i++)
		kfree((void *)~leaker_inverted[i]);
}
module_exit(leaker_exit);

MODULE_DESCRIPTION("A memory leak, for hookchain's tests");
MODULE_LICENSE("GPL");
