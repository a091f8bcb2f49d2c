#include "present/folded.h"

#include <inttypes.h>

#include "base/text.h"

typedef ARRAY(char) char_buffer;

static void write_callees(FILE *out, const struct call_node *node, char_buffer *path)
{
	for (const struct call_node *child = node->first_child; child;
	     child = child->next_sibling) {
		size_t parent_length = path->count;
		char *name = text_printable(child->function->name);

		if (parent_length)
			*array_push(path) = ';';
		/* The format has no escapes, and Rust's array types hold its separator. */
		for (const char *c = name; *c; c++)
			*array_push(path) = *c == ';' ? ':' : *c;
		free(name);

		if (child->self.samples)
			fprintf(out, "%.*s %" PRIu64 "\n", (int)path->count, path->items,
				child->self.samples);
		write_callees(out, child, path);
		path->count = parent_length;
	}
}

void folded_write(FILE *out, const struct report *report)
{
	char_buffer path = { 0 };

	write_callees(out, &report->profile.root, &path);
	array_free(&path);
}
