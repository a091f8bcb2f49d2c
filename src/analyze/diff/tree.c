/* One call tree of both sides, in which code that has gone still has a place. */
#include "analyze/diff/parts.h"

#define AMOUNT_PER_PCT 1e7

struct visit {
	const struct call_node *from;
	struct diff_node *parent;
};

typedef ARRAY(struct diff_node *) node_list;

static struct diff_node *child_of(struct diff_functions *functions, struct diff_node *parent,
				  struct function *function, node_list *added)
{
	const struct diff_function *compared = functions_get(functions, function);
	const void *key[] = { parent, compared };
	struct diff_node *child = table_get(&functions->nodes, key, sizeof(key), sizeof(*child));

	if (!child->function) {
		child->function = compared;
		child->node.parent = &parent->node;
		*array_push(added) = child;
	}
	child->node.function = function;
	return child;
}

/* Without recursion, since a recording chooses how deep its stacks are. */
static void add_side(struct diff *diff, enum when when, node_list *added)
{
	const struct profile *profile = &diff->sides[when].report->profile;
	ARRAY(struct visit) pending = { 0 };

	diff->functions.root.total_pct[when] = 100;
	*array_push(&pending) = (struct visit){ profile->root.first_child, &diff->functions.root };
	while (pending.count) {
		struct visit visit = pending.items[--pending.count];

		for (const struct call_node *from = visit.from; from; from = from->next_sibling) {
			struct diff_node *node =
				child_of(&diff->functions, visit.parent, from->function, added);

			node->self_pct[when] += profile_pct(profile, from->self);
			node->total_pct[when] += profile_pct(profile, from->total);
			*array_push(&pending) = (struct visit){ from->first_child, node };
		}
	}
	array_free(&pending);
}

static int lightest_first(const void *left, const void *right)
{
	const struct call_node *a = *(struct call_node *const *)left,
			       *b = *(struct call_node *const *)right;

	return COMPARE(a->total.amount, b->total.amount)
		       ?: strcmp(b->function->name, a->function->name);
}

void tree_merge(struct diff *diff)
{
	node_list added = { 0 }; /* callers before their callees */

	if (!diff->functions.all.count)
		return;
	add_side(diff, BEFORE, &added);
	add_side(diff, AFTER, &added);
	for (size_t i = added.count; i-- > 0;) {
		struct diff_node *each = added.items[i];
		struct call_node *node = &each->node;

		node->self.amount = llround(AMOUNT_PER_PCT *
					    fmax(each->self_pct[BEFORE], each->self_pct[AFTER]));
		node->total.amount += node->self.amount;
		node->parent->total.amount += node->total.amount;
	}
	array_sort(&added, lightest_first);
	array_each(each, &added) {
		struct call_node *node = &(*each)->node;

		node->next_sibling = node->parent->first_child;
		node->parent->first_child = node;
	}
	array_free(&added);
}
