#include "collect/pci/source.h"

#include "collect/pci/tree.h"

void pci_want(struct collection *collection, const char *address)
{
	struct pci_address parsed;

	if (!pci_address_parse(&parsed, address))
		return;

	struct pci_name name = pci_address_name(parsed);
	struct pci_wanted *wanted =
		table_get(&collection->pci_wanted, name.text, strlen(name.text), sizeof(*wanted));
	wanted->name = name;
}

static void tick(void *state, uint64_t now_ns)
{
	struct collection *collection = state;
	struct pci_tree tree = { 0 };

	(void)now_ns;

	array_each(interface, &collection->nics)
		pci_want(collection, interface->pci_address);
	table_each(struct pci_wanted, wanted, &collection->pci_wanted) {
		if (wanted->described)
			continue;
		wanted->described = true;
		if (!tree.nodes.count)
			pci_tree_read(&tree);

		const struct pci_node *node = pci_tree_find(&tree, wanted->name.text);
		if (node)
			pci_describe_nic(&tree, node, PCI_WATCHED, collection->writer);
	}
	pci_tree_free(&tree);
}

static int open_source(void **state, struct collection *collection, struct error *err)
{
	(void)err;
	*state = collection;
	tick(collection, 0);
	return 0;
}

static void close_source(void *state)
{
	struct collection *collection = state;

	table_free(&collection->pci_wanted);
}

const struct source pci_source = { .open = open_source, .tick = tick, .close = close_source };
