#include "symbols/body.h"

#include "symbols/shared.h"

bool function_body_find(struct function_body *body, struct space *space, uint64_t address)
{
	const struct range *range = ranges_at(&space->code, address);
	const struct module *module = space_module(space, range);

	if (!module)
		return false;

	const struct binary *binary = range->owner;
	struct bound bound = module_function(module, address - range->origin);

	*body = (struct function_body){
		.key = { binary->id, bound.start },
		.start = range->origin + bound.start,
		.end = range->origin + bound.end,
		.file_address = module_address(module, bound.start),
		.author = { binary->found.status.st_uid, binary->found.status.st_gid },
	};
	return range->start <= body->start && address < body->end && body->end <= range->end;
}

bool function_body_read(const struct function_body *body, struct space *space, uint8_t *bytes,
			size_t size)
{
	const struct range *range = ranges_at(&space->code, body->start);

	return binary_read_bytes(range->owner, space->pid, body->key.offset, bytes, size);
}

const char *function_body_source_folder(const struct function_body *body, struct space *space)
{
	return module_source_folder(space_module(space, ranges_at(&space->code, body->start)),
				    body->key.offset);
}
