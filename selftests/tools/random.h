/* SPDX-License-Identifier: GPL-2.0 */
/* Random numbers for the test tools. A seed, stored in random_state, decides everything. */
#ifndef RANDOM_H
#define RANDOM_H

#include <linux/types.h>
#include <stdbool.h>

extern __u64 random_state;

__u64 random_bits(void);
unsigned int below(unsigned int bound);
unsigned int between(unsigned int least, unsigned int most);
bool chance(unsigned int percent);

/* A list is its length and then its members. */
#define LIST(...) ((const __u32[]){ sizeof((__u32[]){ __VA_ARGS__ }) / 4, __VA_ARGS__ })
#define ONE_OF(...) member_of(LIST(__VA_ARGS__))
__u32 member_of(const __u32 *list);

#endif
