// SPDX-License-Identifier: GPL-2.0
/* What was loaded or compiled stays until exit, for the later lines of a file. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "hookctl.h"

struct slot {
	char *key;
	void *value;
};

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct slot *)a)->key, ((const struct slot *)b)->key);
}

static void free_slot(void *slot)
{
	free(((struct slot *)slot)->key);
	free(slot);
}

/* Where the value for @key is kept, which is NULL at first. Takes over @key. */
void **map_slot(void **map, char *key)
{
	struct slot *slot = allocated(calloc(1, sizeof(*slot)));
	struct slot **found;

	slot->key = key;
	found = allocated(tsearch(slot, map, compare));
	if (*found != slot)
		free_slot(slot);
	return &(*found)->value;
}

void map_put(void **map, char *key, const void *value)
{
	*map_slot(map, key) = (void *)value;
}

/* NULL if there is no value for @key, which this frees. */
void *map_get(void *const *map, char *key)
{
	struct slot **found = tfind(&(struct slot) { .key = key }, map, compare);

	free(key);
	return found ? (*found)->value : NULL;
}

/* But not its values. */
void map_free(void **map)
{
	tdestroy(*map, free_slot);
	*map = NULL;
}

void **cache_slot(char *key)
{
	static void *cache;

	return map_slot(&cache, key);
}

/* By identity rather than by path, since a file may be replaced while a batch runs. */
char *file_key(const char *form, const char *path)
{
	struct stat st;

	if (stat(path, &st))
		fail(BAD_INPUT, "cannot open '%s': %m", path);
	if (!S_ISREG(st.st_mode))
		fail(BAD_INPUT, "'%s' is not a regular file", path);
	return format("%s %ju %ju %jd.%ld", form, (uintmax_t)st.st_dev, (uintmax_t)st.st_ino,
		      (intmax_t)st.st_mtim.tv_sec, st.st_mtim.tv_nsec);
}
