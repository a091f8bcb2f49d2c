#include "present/json_parts.h"

#include "base/text.h"

#define SIGNIFICANT_DIGITS 10

static json_t *put(json_t *object, const char *key, json_t *value)
{
	json_object_set_new(object, key, alloc_check(value));
	return value;
}

/* A message that was cut to a number of bytes may end inside a character. */
static json_t *new_text(const char *text)
{
	char *valid = text_valid(text);
	json_t *value = json_string_nocheck(valid);

	free(valid);
	return value;
}

void put_text(json_t *object, const char *key, const char *text)
{
	if (text)
		put(object, key, new_text(text));
}

void push_text(json_t *array, const char *text)
{
	json_array_append_new(array, new_text(text));
}

void put_known_text(json_t *object, const char *key, const char *text)
{
	put_text(object, key, *text ? text : NULL);
}

void put_figure(json_t *object, const char *key, double value)
{
	if (isfinite(value))
		put(object, key, json_real(value));
}

void put_count(json_t *object, const char *key, uint64_t count)
{
	put(object, key, json_integer((json_int_t)count));
}

void put_rounded(json_t *object, const char *key, double count)
{
	if (count >= 0 && count < 0x1p63)
		put_count(object, key, (uint64_t)llround(count));
}

void put_known_count(json_t *object, const char *key, uint64_t count)
{
	if (count)
		put_count(object, key, count);
}

void put_flag(json_t *object, const char *key, bool flag)
{
	put(object, key, json_boolean(flag));
}

json_t *put_object(json_t *object, const char *key)
{
	return put(object, key, json_object());
}

json_t *put_array(json_t *object, const char *key)
{
	return put(object, key, json_array());
}

json_t *push_object(json_t *array)
{
	json_t *object = alloc_check(json_object());

	json_array_append_new(array, object);
	return object;
}

json_t *push_interval(json_t *intervals, uint64_t start_ns)
{
	json_t *interval = push_object(intervals);

	put_figure(interval, "time_s", seconds(start_ns));
	return interval;
}

void json_write(FILE *out, json_t *root)
{
	/* In ASCII, so that no character in a name can act on the terminal that shows it. */
	json_dumpf(root, out,
		   JSON_INDENT(1) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
	fputc('\n', out);
	json_decref(root);
}
