#include "collect/pci/tree.h"

#include <glob.h>

#include "base/file.h"

#define PROGRAMMING_INTERFACE_BITS 8

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct pci_node *)a)->name.text,
		      ((const struct pci_node *)b)->name.text);
}

const struct pci_node *pci_tree_find(const struct pci_tree *tree, const char *address)
{
	struct pci_node key;

	if (!tree->nodes.count || !pci_address_parse(&key.address, address))
		return NULL;
	key.name = pci_address_name(key.address);
	return bsearch(&key, tree->nodes.items, tree->nodes.count, sizeof(key), compare_names);
}

static void add_node(struct pci_tree *tree, const char *path)
{
	struct pci_node node = { 0 };
	char class[16];

	if (!pci_address_parse(&node.address, strrchr(path, '/') + 1))
		return;
	node.name = pci_address_name(node.address);
	if (file_read(class, sizeof(class), "%s/class", path) > 0)
		node.class = strtoul(class, NULL, 16) >> PROGRAMMING_INTERFACE_BITS;
	*array_push(&tree->nodes) = node;
}

/* Its folder is .../pciDDDD:BB/ROOT_PORT/.../PARENT/ITSELF. */
static void place_node(const struct pci_tree *tree, struct pci_node *node)
{
	char *link = alloc_printf(PCI_FOLDER "/%s", node->name.text);
	char *folder = realpath(link, NULL);
	char *rest = folder, *end;

	for (const char *part; (part = strsep(&rest, "/")) && rest;) {
		if (strncmp(part, "pci", 3) == 0 && strchr(part, ':') && !node->top) {
			node->root_domain = strtoul(part + 3, &end, 16);
			node->root_bus = strtoul(strchr(end, ':') + 1, NULL, 16);
		}
		node->parent = pci_tree_find(tree, part);
		node->top = node->top ?: node->parent;
	}
	node->top = node->top ?: node;
	free(folder);
	free(link);
}

void pci_tree_read(struct pci_tree *tree)
{
	glob_t found;

	*tree = (struct pci_tree){ 0 };
	if (glob(PCI_FOLDER "/*", GLOB_NOSORT, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			add_node(tree, found.gl_pathv[i]);
	globfree(&found);
	array_sort(&tree->nodes, compare_names);
	array_each(node, &tree->nodes)
		place_node(tree, node);
}

void pci_tree_free(struct pci_tree *tree)
{
	array_free(&tree->nodes);
}
