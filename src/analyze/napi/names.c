#include "analyze/napi/names.h"

#include <limits.h>

const char *cpu_state_name(enum cpu_state state)
{
	static const char *const names[] = { "unknown", "saturated", "idle" };

	return names[state];
}

const char *napi_context_name(const struct napi_counts *counts)
{
	static const char *const names[NAPI_CONTEXTS] = { "softirq", "thread", "busy-poll" };
	size_t most = NAPI_IN_SOFTIRQ;

	for (size_t context = 0; context < NAPI_CONTEXTS; context++)
		if (counts->polls_in[context] > counts->polls_in[most])
			most = context;
	return names[most];
}

const char *xdp_mode_name(uint64_t mode)
{
	static const char *const names[] = { "unknown", "native", "generic", "offloaded" };

	return names[mode < LENGTH(names) ? mode : XDP_MODE_UNKNOWN];
}

const char *xdp_kind_name(enum xdp_count_kind kind)
{
	static const char *const names[] = {
		[XDP_COUNT_ACTION] = "action",
		[XDP_COUNT_EXCEPTION] = "exception",
		[XDP_COUNT_REDIRECT_ERROR] = "redirect-error",
		[XDP_COUNT_DEVMAP_DROP] = "devmap-drop",
		[XDP_COUNT_CPUMAP_DROP] = "cpumap-drop",
	};

	return names[kind];
}

const char *xdp_code_name(const struct xdp_outcome *outcome)
{
	static const char *const actions[] = { "XDP_ABORTED", "XDP_DROP", "XDP_PASS", "XDP_TX",
					       "XDP_REDIRECT" };

	if (outcome->kind == XDP_COUNT_ACTION || outcome->kind == XDP_COUNT_EXCEPTION)
		return outcome->code < LENGTH(actions) ? actions[outcome->code] : NULL;
	return outcome->code && outcome->code < INT_MAX ? strerrorname_np((int)outcome->code)
							: NULL;
}

const char *xsk_mode_name(const struct xsk_record *socket)
{
	return socket->zero_copy ? "zero-copy" : "copy";
}
