#include "analyze/profile.h"

#include "base/hash.h"
#include "recording/record.h"

static uint64_t hash_text(const char *text)
{
	return hash_bytes(text, strlen(text));
}

struct function *profile_function(struct profile *profile, const struct frame *frame)
{
	struct function **known = array_slot(&profile->function_of_frame, frame->id);

	if (*known)
		return *known;

	uint64_t key[] = { hash_text(frame->function), hash_text(frame->module) };
	struct function *function =
		table_get(&profile->function_table, key, sizeof(key), sizeof(*function));
	if (!function->name) {
		const char *slash = strrchr(frame->module, '/');

		*function = (struct function){
			.name = *frame->function ? frame->function : "[unknown]",
			.module = slash ? slash + 1 : frame->module,
			.path = frame->module,
			.kernel = frame->flags & FRAME_KERNEL,
			.nameless = frame->flags & FRAME_NAMELESS,
			.inlined = true,
			.id = profile->functions.count,
		};
		*array_push(&profile->functions) = function;
	}
	function->inlined &= (frame->flags & FRAME_INLINED) != 0;
	return *known = function;
}

/* Finds, or adds one that is zeroed. */
static void *part_of(struct profile *profile, struct profile_parts *parts, uint64_t key,
		     size_t size)
{
	size_t number = numbering_of(&parts->numbers, key);

	if (number == parts->all.count)
		*array_push(&parts->all) = arena_alloc(&profile->arena, size);
	return parts->all.items[number];
}

static void free_parts(struct profile_parts *parts)
{
	numbering_free(&parts->numbers);
	array_free(&parts->all);
}

static uint64_t pair_of(uint32_t first, uint32_t second)
{
	return (uint64_t)first << 32 | second;
}

static struct call_node *child_of(struct profile *profile, struct call_node *parent,
				  struct function *function)
{
	struct call_node *node =
		part_of(profile, &profile->nodes, pair_of(parent->id, function->id), sizeof(*node));

	if (!node->function) {
		*node = (struct call_node){ .function = function,
					    .parent = parent,
					    .next_sibling = parent->first_child,
					    .id = profile->nodes.all.count };
		parent->first_child = node;
	}
	return node;
}

static struct call_node *node_of(struct profile *profile, const struct stack *stack)
{
	struct call_node *node = NULL;

	profile->chain.count = 0;
	for (; stack && !(node = *array_slot(&profile->node_of_stack, stack->id));
	     stack = stack->caller)
		*array_push(&profile->chain) = stack;
	node = node ?: &profile->root;
	for (size_t i = profile->chain.count; i-- > 0;) {
		stack = profile->chain.items[i];
		node = child_of(profile, node, profile_function(profile, stack->frame));
		profile->node_of_stack.items[stack->id] = node;
	}
	return node;
}

static void add_line(struct profile *profile, struct function *function, const struct frame *frame,
		     struct weight weight)
{
	uint64_t key[] = { function->id, hash_text(frame->file), frame->line };
	struct source_line *line =
		part_of(profile, &profile->lines, hash_bytes(key, sizeof(key)), sizeof(*line));

	if (!line->file) {
		*line = (struct source_line){ .file = frame->file, .line = frame->line };
		*array_push(&function->lines) = line;
	}
	weight_add(&line->self, weight);
}

const struct function *profile_add_total(struct profile *profile, const struct stack *stack,
					 struct weight weight, uint64_t truncated)
{
	struct call_node *node = node_of(profile, stack);

	if (!node->self.samples)
		*array_push(&profile->stacks) = node;
	weight_add(&node->self, weight);
	weight_add(&node->function->self, weight);

	struct profile_site *site = array_slot(&profile->sites, stack->frame->id);

	site->stack = stack;
	weight_add(&site->weight, weight);
	profile->truncated_stacks += truncated;
	return node->function;
}

const struct function *profile_add(struct profile *profile, const struct stack *stack,
				   uint64_t amount, uint64_t flags)
{
	struct weight weight = { samples_in(amount, flags), amount ?: 1 };

	return profile_add_total(profile, stack, weight,
				 flags & SAMPLE_TRUNCATED ? weight.samples : 0);
}

const struct function *profile_find(const struct profile *profile, const struct function *other)
{
	uint64_t key[] = { hash_text(other->name), hash_text(other->path) };

	return table_find(&profile->function_table, key, sizeof(key));
}

size_t profile_hot_count(const struct profile *profile)
{
	size_t count = 0;

	while (count < profile->functions.count && profile->functions.items[count]->self.samples)
		count++;
	return count;
}

static int by_name(const struct function *a, const struct function *b)
{
	return strcmp(a->name, b->name) ?: strcmp(a->path, b->path);
}

static int functions_heaviest_first(const void *left, const void *right)
{
	const struct function *a = *(struct function *const *)left,
			      *b = *(struct function *const *)right;

	return COMPARE(b->self.amount, a->self.amount) ?: COMPARE(b->total.amount, a->total.amount) ?: by_name(a, b);
}

static int nodes_heaviest_first(const void *left, const void *right)
{
	const struct call_node *a = *(struct call_node *const *)left,
			       *b = *(struct call_node *const *)right;

	return COMPARE(b->total.amount, a->total.amount) ?: by_name(a->function, b->function);
}

static int stacks_heaviest_first(const void *left, const void *right)
{
	const struct call_node *a = *(struct call_node *const *)left,
			       *b = *(struct call_node *const *)right;

	return COMPARE(b->self.amount, a->self.amount);
}

static int callers_heaviest_first(const void *left, const void *right)
{
	const struct caller *a = *(struct caller *const *)left, *b = *(struct caller *const *)right;

	return COMPARE(b->total.amount, a->total.amount) ?: by_name(a->function, b->function);
}

static int lines_heaviest_first(const void *left, const void *right)
{
	const struct source_line *a = *(struct source_line *const *)left,
				 *b = *(struct source_line *const *)right;

	return COMPARE(b->self.amount, a->self.amount) ?: COMPARE(a->line, b->line) ?: strcmp(a->file, b->file);
}

static struct caller *caller_of(struct profile *profile, const struct call_node *node)
{
	uint64_t key = pair_of(node->parent->function->id, node->function->id);
	struct caller *caller = part_of(profile, &profile->callers, key, sizeof(*caller));

	if (!caller->function) {
		caller->function = node->parent->function;
		*array_push(&node->function->callers) = caller;
	}
	return caller;
}

static void sort_children(struct call_node *node)
{
	ARRAY(struct call_node *) children = { 0 };
	struct call_node **link = &node->first_child;

	if (!node->first_child || !node->first_child->next_sibling)
		return;
	for (struct call_node *child = node->first_child; child; child = child->next_sibling)
		*array_push(&children) = child;
	array_sort(&children, nodes_heaviest_first);
	array_each(child, &children) {
		*link = *child;
		link = &(*child)->next_sibling;
	}
	*link = NULL;
	array_free(&children);
}

/* Only the outermost of recursive calls adds to a total, or it would pass 100%. */
static void total_children(struct profile *profile, struct call_node *node)
{
	node->total = node->self;
	for (struct call_node *child = node->first_child; child; child = child->next_sibling) {
		struct caller outermost = { 0 };
		struct caller *caller = node->function ? caller_of(profile, child) : &outermost;
		struct function *function = child->function;

		function->on_path++;
		caller->on_path++;
		total_children(profile, child);
		if (--function->on_path == 0)
			weight_add(&function->total, child->total);
		if (--caller->on_path == 0)
			weight_add(&caller->total, child->total);
		weight_add(&node->total, child->total);
	}
	sort_children(node);
}

void profile_finish(struct profile *profile)
{
	array_each(site, &profile->sites)
		if (site->stack && site->stack->frame->line)
			add_line(profile, profile_function(profile, site->stack->frame),
				 site->stack->frame, site->weight);
	total_children(profile, &profile->root);
	array_sort(&profile->functions, functions_heaviest_first);
	array_sort(&profile->stacks, stacks_heaviest_first);
	array_each(function, &profile->functions) {
		array_sort(&(*function)->callers, callers_heaviest_first);
		array_sort(&(*function)->lines, lines_heaviest_first);
	}
}

void profile_free(struct profile *profile)
{
	array_each(function, &profile->functions) {
		array_free(&(*function)->callers);
		array_free(&(*function)->lines);
	}
	array_free(&profile->functions);
	array_free(&profile->stacks);
	array_free(&profile->sites);
	array_free(&profile->node_of_stack);
	array_free(&profile->function_of_frame);
	array_free(&profile->chain);
	table_free(&profile->function_table);
	free_parts(&profile->nodes);
	free_parts(&profile->lines);
	free_parts(&profile->callers);
	arena_free(&profile->arena);
}

static bool is_in_libc(const struct function *function)
{
	return function && (strncmp(function->module, "libc.so", strlen("libc.so")) == 0 ||
			    strncmp(function->module, "libc-", strlen("libc-")) == 0 ||
			    strncmp(function->module, "libpthread", strlen("libpthread")) == 0);
}

const struct call_node *profile_wait_call(const struct call_node *node)
{
	while (node->parent->function &&
	       (node->function->kernel ||
		(is_in_libc(node->function) && is_in_libc(node->parent->function))))
		node = node->parent;
	return node;
}
