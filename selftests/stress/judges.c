// SPDX-License-Identifier: GPL-2.0
/* Load judge.bpf.c under many names. */
#include <sys/mman.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "stress.h"

/* BPF_TCX_INGRESS, which is newer than Debian 12's headers. Egress is next. */
#define ATTACH_TCX_INGRESS	46

struct bench *bench;
static struct bpf_program *program;

/* At first every program lets every packet continue. */
void judges_open(void)
{
	const char *file = format("%s/selftests/stress/judge.bpf.o", getenv("HOOKCHAIN_OUT"));
	struct bpf_object *object = bpf_object__open(file);

	if (!object || bpf_object__load(object))
		err(1, "%s", file);
	program = bpf_object__next_program(object, NULL);
	bench = mmap(NULL, sizeof(*bench), PROT_READ | PROT_WRITE, MAP_SHARED,
		     bpf_object__find_map_fd_by_name(object, "benches"), 0);
	if (bench == MAP_FAILED)
		err(1, "mapping the programs' memory");
	for (int i = 0; i < JUDGES * PORTS; i++)
		bench->judges[i / PORTS].results[i % PORTS] = TC_ACT_UNSPEC;
}

/* A program that does what bench->judges[@number] says. */
int judge_load(unsigned int number, const char *name)
{
	size_t count = bpf_program__insn_cnt(program);
	struct bpf_insn code[count];
	int fd;

	memcpy(code, bpf_program__insns(program), sizeof(code));
	for (size_t i = 0; i < count; i++)
		if (code[i].imm == JUDGE_NUMBER)
			code[i].imm = number;
	fd = bpf_prog_load(BPF_PROG_TYPE_SCHED_CLS, name, "GPL", code, count, NULL);
	must(fd, name);
	return fd;
}

int tcx_type(enum hookchain_point_id point)
{
	return ATTACH_TCX_INGRESS + (point == OUTBOUND);
}
