// SPDX-License-Identifier: GPL-2.0
/* Build and print JSON values. */
#include <json-c/json.h>
#include <stdlib.h>

#include "print.h"

struct json_object *new_object(void)
{
	return allocated(json_object_new_object());
}

struct json_object *new_text(const char *text)
{
	char *valid = valid_utf8(text);
	struct json_object *value = json_object_new_string(valid);

	free(valid);
	return allocated(value);
}

struct json_object *put(struct json_object *object, const char *key, struct json_object *value)
{
	if (json_object_object_add_ex(object, key, allocated(value),
				      JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT))
		allocated(NULL);
	return value;
}

struct json_object *append(struct json_object *array, struct json_object *value)
{
	if (json_object_array_add(array, allocated(value)))
		allocated(NULL);
	return value;
}

struct json_object *put_array(struct json_object *object, const char *key)
{
	return put(object, key, json_object_new_array_ext(1));
}

void put_number(struct json_object *object, const char *key, uint64_t number)
{
	put(object, key, json_object_new_uint64(number));
}

void put_nonzero(struct json_object *object, const char *key, uint64_t number)
{
	if (number)
		put_number(object, key, number);
}

/* Nothing if @text is NULL. */
void put_text(struct json_object *object, const char *key, const char *text)
{
	if (text)
		put(object, key, new_text(text));
}

void put_if_true(struct json_object *object, const char *key, bool value)
{
	if (value)
		put(object, key, json_object_new_boolean(true));
}

void put_kinds(struct json_object *object, const char *key, uint32_t kinds)
{
	struct json_object *names = put_array(object, key);

	for (unsigned int kind = 0; kind < 32; kind++)
		if (kinds & 1U << kind)
			append(names, new_text(known(hc_kind_name(kind))));
}

void put_identity(struct json_object *object, uint64_t id, enum hookchain_kind kind,
		  const char *name)
{
	put_nonzero(object, "id", id);
	put_text(object, "kind", known(hc_kind_name(kind)));
	put_text(object, "name", name);
}

/* This frees it. */
void print_json(struct json_object *value)
{
	int flags = JSON_C_TO_STRING_NOSLASHESCAPE;

	if (options.pretty)
		flags |= JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;
	print_json_text(stdout, allocated((char *)json_object_to_json_string_ext(value, flags)));
	putchar('\n');
	json_object_put(value);
}
