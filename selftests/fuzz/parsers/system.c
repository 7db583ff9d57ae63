// SPDX-License-Identifier: GPL-2.0
/* The rest of the system: calls that always end the same way, libbpf's objects, and libpcap. */
#include <errno.h>
#include <linux/bpf.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "parsers.h"

/* On no architecture does it matter to a function what arguments it was passed and ignores. */
#define ALWAYS(name, result, error) \
	long fake_##name(void) \
	{ \
		errno = (error) ?: errno; \
		return (long)(result); \
	}
#define SUCCEEDS(name)	ALWAYS(name, 0, 0)
#define FAILS(name)	ALWAYS(name, -1, EPERM)
#define NEVER(name)	ALWAYS(name, (fault("hookctl called " #name), 0), 0)

SUCCEEDS(access)
SUCCEEDS(bind)
SUCCEEDS(close)
SUCCEEDS(connect)
SUCCEEDS(fcntl)
SUCCEEDS(flock)
SUCCEEDS(getenv)
SUCCEEDS(getsockopt)
SUCCEEDS(isatty)
SUCCEEDS(listen)
SUCCEEDS(mkdir)
SUCCEEDS(mnl_socket_get_fd)
SUCCEEDS(mnl_socket_setsockopt)
SUCCEEDS(open)
SUCCEEDS(ppoll)
SUCCEEDS(setlocale)
SUCCEEDS(setns)
SUCCEEDS(setsockopt)
SUCCEEDS(setvbuf)
SUCCEEDS(sigaction)
SUCCEEDS(sigprocmask)
SUCCEEDS(socket)
SUCCEEDS(umask)
SUCCEEDS(unlink)
SUCCEEDS(usleep)
FAILS(fstat)
FAILS(getrlimit)
FAILS(ioctl)
FAILS(read)
FAILS(readlink)
FAILS(scandir)
FAILS(setrlimit)
FAILS(socketpair)
FAILS(syscall)

/* Without a socket pair, "confirm SECONDS" starts no watcher. */
NEVER(_exit)
NEVER(accept4)
NEVER(chdir)
NEVER(dup2)
NEVER(fork)
NEVER(openlog)
NEVER(poll)
NEVER(send)
NEVER(setsid)
NEVER(signalfd)
NEVER(sleep)
NEVER(syslog)
NEVER(waitpid)
NEVER(write)

ALWAYS(realpath, strdup("/etc"), 0)

/* The real one keeps a block for numbers that it does not know. */
ALWAYS(strerror, "an error", 0)

char *fake_getcwd(char *path, size_t size)
{
	return memcpy(path, "/", sizeof("/"));
}

int fake_stat(const char *path, struct stat *st)
{
	*st = (struct stat) { .st_mode = S_IFREG, .st_ino = strlen(path) };
	errno = ENOENT;
	return strchr(path, '-') ? -1 : 0;
}

int fake_statfs(const char *path, struct statfs *fs)
{
	*fs = (struct statfs) { .f_type = strlen(path) % 2 ? BPF_FS_MAGIC : EXT4_SUPER_MAGIC };
	return fake_stat(path, &(struct stat) {});
}

ALWAYS(bpf_obj_get, 3, 0)
ALWAYS(bpf_object__open_file, "an object", 0)
ALWAYS(bpf_prog_get_fd_by_id, 3, 0)
ALWAYS(bpf_program__fd, 3, 0)
ALWAYS(bpf_program__section_name, "tc", 0)
ALWAYS(bpf_program__type, BPF_PROG_TYPE_SCHED_CLS, 0)
FAILS(bpf_link_detach)
FAILS(bpf_link_get_fd_by_id)
FAILS(bpf_link_get_next_id)
FAILS(bpf_map_get_fd_by_id)
FAILS(bpf_map_lookup_elem)
FAILS(bpf_prog_detach2)
SUCCEEDS(bpf_object__load)
SUCCEEDS(bpf_program__autoload)
SUCCEEDS(bpf_program__set_autoload)
SUCCEEDS(bpf_program__set_type)
SUCCEEDS(btf__free)
SUCCEEDS(btf__load_from_kernel_by_id)
SUCCEEDS(btf__name_by_offset)
SUCCEEDS(btf__type_by_id)
SUCCEEDS(libbpf_bpf_prog_type_str)
SUCCEEDS(libbpf_set_print)

void fake_libbpf_strerror(int err, char *text, size_t size)
{
	*text = 0;
}

int fake_bpf_obj_get_info_by_fd(int fd, struct bpf_prog_info *info, __u32 *size)
{
	info->type = BPF_PROG_TYPE_SCHED_CLS;
	return 0;
}

/* Every object has two programs, ab and b. Each is its own name. */
const char *fake_bpf_object__next_program(const void *object, const char *program)
{
	return !program ? "ab" : program[1] ? program + 1 : NULL;
}

const char *fake_bpf_program__name(const char *program)
{
	return program;
}

ALWAYS(pcap_dump_file, stdout, 0)
ALWAYS(pcap_dump_open, "a file", 0)
ALWAYS(pcap_geterr, "an error", 0)
ALWAYS(pcap_open_dead, "a handle", 0)
ALWAYS(pcap_open_dead_with_tstamp_precision, "a handle", 0)
SUCCEEDS(pcap_close)
SUCCEEDS(pcap_dump)
SUCCEEDS(pcap_dump_close)
SUCCEEDS(pcap_dump_flush)

/* The real one looks up host names. Here each letter is an instruction, and ! is an error. */
int fake_pcap_compile(void *pcap, struct sock_fprog *code, const char *expression, int optimise)
{
	static const __u32 constants[] = { 0, 12, 0x8100, 0x81000000 };
	const unsigned char *letters = (const unsigned char *)expression;
	size_t len = strlen(expression);

	if (*expression == '!' && (optimise || len % 2))
		return -1;
	code->len = len + 1;
	code->filter = calloc(len + 1, sizeof(*code->filter));
	for (size_t i = 0; i < len; i++)
		code->filter[i] = (struct sock_filter) {
			letters[i], i % 2, letters[i + 1] / 32, constants[letters[i + 1] % 4],
		};
	return 0;
}

void fake_pcap_freecode(struct sock_fprog *code)
{
	free(code->filter);
	*code = (struct sock_fprog) {};
}
