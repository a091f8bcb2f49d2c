#include "collect/nic/ethtool.h"

#include <linux/ethtool.h>

static uint32_t count_strings(const struct interface *interface, int set)
{
	struct ethtool_sset_info *request = alloc_zeroed(1, sizeof(*request) + sizeof(uint32_t));
	uint32_t count = 0;

	request->cmd = ETHTOOL_GSSET_INFO;
	request->sset_mask = UINT64_C(1) << set;
	if (interface_ethtool(interface, request) == 0 && request->sset_mask)
		count = request->data[0];
	free(request);
	return count;
}

void ethtool_read_strings(const struct interface *interface, int set, ethtool_strings *strings,
			  struct arena *arena)
{
	uint32_t count = count_strings(interface, set);

	if (!count || count > ETHTOOL_MOST_STRINGS)
		return;

	struct ethtool_gstrings *request =
		alloc_zeroed(1, sizeof(*request) + (size_t)ETHTOOL_MOST_STRINGS * ETH_GSTRING_LEN);
	request->cmd = ETHTOOL_GSTRINGS;
	request->string_set = set;
	request->len = count;
	if (interface_ethtool(interface, request) == 0)
		for (size_t i = 0; i < request->len; i++)
			*array_push(strings) = arena_printf(arena, "%.*s", ETH_GSTRING_LEN,
							    request->data + i * ETH_GSTRING_LEN);
	free(request);
}
