#include "serve/json.h"

#include "base/text.h"

void put_any_text(json_t *object, const char *key, const char *text)
{
	char *valid = text_valid(text);

	put_text(object, key, valid);
	free(valid);
}

void put_error(json_t *object, const struct error *err)
{
	put_any_text(object, "error", err->message);
	if (*err->remedy)
		put_any_text(object, "remedy", err->remedy);
}
