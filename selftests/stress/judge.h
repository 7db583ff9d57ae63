/* SPDX-License-Identifier: GPL-2.0 */
/* What judge.bpf.c shares with user space. A packet's UDP port picks what each program does. */
#ifndef JUDGE_H
#define JUDGE_H

#include <linux/types.h>

#define PORTS		32
#define JUDGES		64
#define TRAIL_LEN	128

/* The loader replaces this constant with the program's number. */
#define JUDGE_NUMBER	0x1badc0de

struct judge {
	int results[PORTS];
	__u32 marks[PORTS];	/* 0 leaves the mark alone */
	__u64 runs[PORTS];
	__u32 redirect_to;
};

/* Who ran, in order. It means something for one packet to a port at a time. */
struct trail {
	__u32 len;
	__u8 judges[TRAIL_LEN];
};

struct bench {
	struct judge judges[JUDGES];
	struct trail trails[PORTS];
};

#endif
