#include "serve/order.h"

#include <errno.h>
#include <jansson.h>
#include <stdbool.h>

#define ENDING ".why"
#define MOST_NAME_BYTES 200

/* The long options of `record` that a request may give. --output is ours to choose. */
static const char *const switches[] = {
	"all",	"bpf-stats", "call-args",      "call-later", "drill",	"no-probes",
	"peak", "probes",    "no-secondaries", "sudo",	     "uprobes", NULL,
};
static const char *const with_values[] = {
	"call", "cpus",	  "duration", "event",	   "frequency", "metric", "nic",
	"pid",	"sample", "ssh",      "threshold", "topdown",	NULL,
};

static bool is_among(const char *key, const char *const *list)
{
	while (*list && strcmp(key, *list) != 0)
		list++;
	return *list;
}

static int take_switch(struct order *order, const char *key, const json_t *value, struct error *err)
{
	if (!json_is_boolean(value))
		return error_set(err, EINVAL, "\"%s\" takes true or false", key);
	if (json_is_true(value))
		*array_push(&order->words) = arena_printf(&order->strings, "--%s", key);
	return 0;
}

static int take_value(struct order *order, const char *key, const json_t *value, struct error *err)
{
	struct arena *strings = &order->strings;

	if (!json_is_string(value) && !json_is_number(value))
		return error_set(err, EINVAL, "\"%s\" takes text or a number, or a list of them",
				 key);

	const char *text = json_string_value(value)
				   ?: arena_printf(strings, "%.15g", json_number_value(value));

	if (strcmp(key, "duration") == 0)
		order->duration_s = strtod(text, NULL);
	*array_push(&order->words) = arena_printf(strings, "--%s=%s", key, text);
	return 0;
}

static int take_name(struct order *order, const json_t *value, struct error *err)
{
	const char *name = json_string_value(value) ?: "";

	if (!*name || strchr(name, '/') || strlen(name) > MOST_NAME_BYTES)
		return error_set(err, EINVAL, "a recording's name takes 1 to %d bytes, and no '/'",
				 MOST_NAME_BYTES);

	bool has_ending = strcmp(strrchr(name, '.') ?: "", ENDING) == 0;

	order->name = arena_printf(&order->strings, "%s%s", name, has_ending ? "" : ENDING);
	return 0;
}

static int take_key(struct order *order, const char *key, const json_t *value, struct error *err)
{
	int rc = 0;

	if (strcmp(key, "command") == 0)
		return 0;
	if (strcmp(key, "name") == 0)
		return take_name(order, value, err);
	if (is_among(key, switches))
		return take_switch(order, key, value, err);
	if (!is_among(key, with_values))
		return error_set(err, EINVAL, "\"%s\" is not an option that a request may give",
				 key);
	if (!json_is_array(value))
		return take_value(order, key, value, err);
	for (size_t i = 0; rc == 0 && i < json_array_size(value); i++)
		rc = take_value(order, key, json_array_get(value, i), err);
	return rc;
}

static int take_command(struct order *order, const json_t *command, struct error *err)
{
	size_t count = 0;

	*array_push(&order->words) = "--";
	for (const char *word; (word = json_string_value(json_array_get(command, count))); count++)
		*array_push(&order->words) = arena_string(&order->strings, word);
	if (count && count == json_array_size(command))
		return 0;
	return error_set(err, EINVAL,
			 "\"command\" takes a list of words, as no shell will split it");
}

int order_parse(struct order *order, const char *body, size_t size, struct error *err)
{
	json_error_t fault;
	json_t *root = json_loadb(body ?: "", size, JSON_REJECT_DUPLICATES, &fault);
	const json_t *command = json_object_get(root, "command");
	int rc = json_is_object(root) ? 0
				      : error_set(err, EINVAL, "the request is no JSON object: %s",
						  root ? "it is a list" : fault.text);

	*order = (struct order){ 0 };
	for (void *at = json_object_iter(root); at && rc == 0; at = json_object_iter_next(root, at))
		rc = take_key(order, json_object_iter_key(at), json_object_iter_value(at), err);
	if (rc == 0 && command)
		rc = take_command(order, command, err);
	json_decref(root);
	return rc;
}

void order_free(struct order *order)
{
	array_free(&order->words);
	arena_free(&order->strings);
}
