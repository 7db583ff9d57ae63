/* SPDX-License-Identifier: GPL-2.0 */
/* What judge.bpf.c shares with user space. A packet's UDP port picks what each program does. */
#ifndef JUDGE_H
#define JUDGE_H

#include <linux/types.h>

#define PORTS		32
#define JUDGES		64
#define TRAIL_LEN	256

/* The loader replaces this constant with the program's number. */
#define JUDGE_NUMBER	0x1badc0de

struct judge {
	int results[PORTS];
	__u32 marks[PORTS];	/* 0 leaves the mark alone */
	__u64 runs[PORTS];
};

struct bench {
	struct judge judges[JUDGES];
	__u32 redirect_to;
	__u32 trail_len;
	__u8 trail[TRAIL_LEN];	/* who ran, in order; for one packet at a time */
};

#endif
