#include "hardware/core_types.h"

#include <string.h>

#include "base/array.h"

const char *core_type_named(const char *text)
{
	static const char *const types[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };
	size_t length = strcspn(text, "/");

	for (size_t i = 0; i < LENGTH(types); i++)
		if (length == strlen(types[i]) && strncmp(text, types[i], length) == 0)
			return types[i];
	return NULL;
}
