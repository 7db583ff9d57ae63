// SPDX-License-Identifier: GPL-2.0
#include "random.h"

__u64 random_state;

/* Counts and then scrambles, so that neighbouring seeds give unrelated streams. */
__u64 random_bits(void)
{
	__uint128_t product;

	random_state += 0x9e3779b97f4a7c15;
	product = (__uint128_t)random_state * (random_state ^ 0xd1b54a32d192ed03);
	return product ^ product >> 64;
}

unsigned int below(unsigned int bound)
{
	return (random_bits() >> 32) * bound >> 32;
}

unsigned int between(unsigned int least, unsigned int most)
{
	return least + below(most - least + 1);
}

bool chance(unsigned int percent)
{
	return below(100) < percent;
}

__u32 member_of(const __u32 *list)
{
	return list[1 + below(list[0])];
}
