/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that write text share, and those that write JSON. */
#ifndef HOOKCTL_PRINT_H
#define HOOKCTL_PRINT_H

#include "survey/survey.h"

/* line.c: words, with a space between them and none at the end. */

enum colour { PLAIN, BOLD, RED, YELLOW };

int digits(uint64_t number);
void indent(int width);
void print_word(const char *text);
void print_coloured(enum colour colour, const char *text);
void print_left(const char *text, int width);
void print_right(enum colour colour, const char *text, int width);
void end_line(void);

/* text_trace.c */

void text_record(const struct hc_record *record);
void text_lost_records(uint64_t count);

/* json_value.c: put and append return what they added. */

struct json_object;

struct json_object *new_object(void);
struct json_object *new_text(const char *text);
struct json_object *put(struct json_object *object, const char *key, struct json_object *value);
struct json_object *append(struct json_object *array, struct json_object *value);
struct json_object *put_array(struct json_object *object, const char *key);
void put_number(struct json_object *object, const char *key, uint64_t number);
void put_nonzero(struct json_object *object, const char *key, uint64_t number);
void put_text(struct json_object *object, const char *key, const char *text);
void put_if_true(struct json_object *object, const char *key, bool value);
void put_kinds(struct json_object *object, const char *key, uint32_t kinds);
void put_identity(struct json_object *object, uint64_t id, enum hookchain_kind kind,
		  const char *name);
void print_json(struct json_object *value);

/* json_trace.c */

void json_record(const struct hc_record *record);
void json_lost_records(uint64_t count);

#endif
