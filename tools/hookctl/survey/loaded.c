// SPDX-License-Identifier: GPL-2.0
/* What bpf(2) knows of a loaded program. To a container's root it tells nothing. */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <string.h>
#include <unistd.h>

#include "survey.h"

/* The kernel's limit for one program. */
#define MAX_MAPS	64

/* @info says what is wanted, and is zeroed if it cannot be read. */
static void read_info(uint32_t id, struct bpf_prog_info *info)
{
	int fd = bpf_prog_get_fd_by_id(id);
	uint32_t size = sizeof(*info);

	if (fd < 0 || bpf_obj_get_info_by_fd(fd, info, &size))
		*info = (struct bpf_prog_info) {};
	if (fd >= 0)
		close(fd);
}

/* The kernel cuts a program's name short, and BTF has all of its function's. */
static char *full_name(const struct bpf_prog_info *info, const struct bpf_func_info *func)
{
	bool cut = info->nr_func_info && strlen(info->name) == sizeof(info->name) - 1;
	struct btf *btf = cut ? btf__load_from_kernel_by_id(info->btf_id) : NULL;
	const char *full = "";
	char *name;

	if (btf)
		full = btf__name_by_offset(btf, btf__type_by_id(btf, func->type_id)->name_off);
	name = phrase("%s", strstr(full, info->name) == full && *full ? full : info->name);
	btf__free(btf);
	return name;
}

static char *read_name(uint32_t id)
{
	struct bpf_func_info func = {};
	struct bpf_prog_info info = {
		.nr_func_info = 1,
		.func_info_rec_size = sizeof(func),
		.func_info = (uintptr_t)&func,
	};

	read_info(id, &info);
	return full_name(&info, &func);
}

/* Empty if it has none, or it cannot be read. */
const char *program_name(uint32_t id)
{
	void **slot = memo_slot(format("program %u", id));

	*slot = *slot ?: read_name(id);
	return *slot;
}

/* The value of a map that holds constants, as .rodata does, in hexadecimal. */
static const char *read_constants(int fd)
{
	struct bpf_map_info info = {};
	uint32_t size = sizeof(info), key = 0;
	uint8_t *value;
	char *text;

	if (bpf_obj_get_info_by_fd(fd, &info, &size) || info.type != BPF_MAP_TYPE_ARRAY ||
	    info.max_entries != 1 || !(info.map_flags & BPF_F_RDONLY_PROG))
		return "";

	value = scratch(info.value_size);
	text = scratch(2 * (size_t)info.value_size + 1);
	if (!bpf_map_lookup_elem(fd, &key, value))
		for (size_t i = 0; i < info.value_size; i++)
			sprintf(text + 2 * i, "%02x", value[i]);
	return text;
}

static const char *read_all_constants(uint32_t id)
{
	uint32_t ids[MAX_MAPS] = {};
	struct bpf_prog_info info = { .nr_map_ids = MAX_MAPS, .map_ids = (uintptr_t)ids };
	const char *text = "";

	read_info(id, &info);
	for (unsigned int i = 0; i < info.nr_map_ids && i < MAX_MAPS; i++) {
		int fd = bpf_map_get_fd_by_id(ids[i]);

		if (fd < 0)
			continue;
		text = join(text, ",", read_constants(fd));
		close(fd);
	}
	return text;
}

/* Text that is the same for programs that were loaded with the same settings. */
const char *program_constants(uint32_t id)
{
	void **slot = memo_slot(format("constants %u", id));

	*slot = *slot ?: (void *)read_all_constants(id);
	return *slot;
}
