/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libFuzzer's targets for hookctl and libhookchain. They run on the host and must not touch it,
 * so build.mk turns each call of NAME into one of fake_NAME, if there is such a function, and
 * refuses any other that the file "harmless" does not list.
 */
#ifndef PARSERS_H
#define PARSERS_H

#include "../spec.h"

struct bytes {
	const char *data;
	size_t size;
};

/* What libFuzzer and the sanitizers call and offer, some of it under names in our style. */
int try_input(const char *data, size_t size) asm("LLVMFuzzerTestOneInput");
size_t mutate_replies(char *data, size_t size, size_t max_size, unsigned int seed)
	asm("LLVMFuzzerCustomMutator");
size_t mutate_bytes(char *data, size_t size, size_t max_size) asm("LLVMFuzzerMutate");
int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(void *block, size_t size),
					      void (*on_free)(void *block));

/* kernel.c. An input that has replies starts with a word that says what asks for them. */
#define CHOICE_SIZE	sizeof(__u32)

/* What a reply's nlmsg_pid makes of it, modulo 16. By default it is a datagram of its own. */
enum delivery { JOINS_NEXT = 1, FROM_STRANGER, OVERSIZED, OVERFLOW, INTERRUPT, PAUSE, DEVICE_GONE };

extern struct fake_kernel {
	struct bytes replies;
	bool replies_describe_family;
	bool checks_requests;
	/* Its entries have counters and details when those are asked for, and only then. */
	bool keeps_promises;
	unsigned int transactions;
	/* The request that is being answered. */
	__u32 seq;
	bool wants_stats, wants_details;
	enum { IDLE, OURS, FAMILY, LINK, ANSWERED } asked;
} kernel;

/* heap.c */
void heap_begin(void);
size_t heap_end(void);

/* process.c. Each file that hookctl opens is the next part of @files, up to a form feed. */
int hookctl_main(int argc, char **argv);
int run_process(int (*start)(int argc, char **argv), char *command, struct bytes files);
struct bytes take_until(struct bytes *bytes, char end);

#endif
