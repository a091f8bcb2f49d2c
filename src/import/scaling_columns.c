#include "import/scaling_columns.h"

#include <ctype.h>
#include <strings.h>

#include "base/array.h"

static const struct {
	const char *words;
	enum rate_unit unit;
	double factor;
} units[] = {
	{ "mpps mpkt/s mpkts/s mp/s", RATE_PACKETS, 1e6 },
	{ "kpps kpkt/s kpkts/s kp/s", RATE_PACKETS, 1e3 },
	{ "pps pkt/s pkts/s packets/s packets/sec", RATE_PACKETS, 1 },
	{ "gbps gbit/s gbits/s gbits/sec gb/s gbit", RATE_BITS, 1e9 },
	{ "mbps mbit/s mbits/s mbits/sec mb/s mbit", RATE_BITS, 1e6 },
	{ "bps bit/s bits/s", RATE_BITS, 1 },
};

/* Whether the text holds one of the words, which spaces part, with no letter on either side. */
static bool has_word(const char *text, const char *words)
{
	for (size_t size; (size = strcspn(words, " ")); words += size + (words[size] == ' '))
		for (const char *at = text; *at; at++)
			if (strncasecmp(at, words, size) == 0 &&
			    !isalpha((unsigned char)at[size]) &&
			    (at == text || !isalpha((unsigned char)at[-1])))
				return true;
	return false;
}

static bool is_no_rate(const char *text)
{
	return strchr(text, '%') ||
	       has_word(text, "percent pct latency ns us ms ipc cycle cycles miss misses speedup "
			      "efficiency stddev stdev error errors loss lost mhz ghz watts bytes "
			      "date year id") ||
	       strcasestr(text, "per core") || strcasestr(text, "per_core") ||
	       strcasestr(text, "/core");
}

struct heading heading_of(const char *text)
{
	struct heading heading = {
		.factor = 1,
		.forwards = has_word(text, "tx forward forwarded forwarding fwd redirect l2fwd"),
	};

	for (size_t i = 0; i < LENGTH(units) && !heading.unit; i++) {
		if (has_word(text, units[i].words)) {
			heading.kind = COLUMN_RATE;
			heading.unit = units[i].unit;
			heading.factor = units[i].factor;
		}
	}
	if (strstr(text, "GB/s") || strstr(text, "MB/s"))
		heading.factor *= 8;
	if (is_no_rate(text))
		heading.kind = COLUMN_OTHER;
	else if (has_word(text, "offered generator generated"))
		heading.kind = COLUMN_OFFERED;
	else if (!heading.unit &&
		 has_word(text,
			  "core cores ncores lcore lcores cpu cpus ncpus vcpus thread threads "
			  "worker workers queue queues rxq rxqs pmd pmds"))
		heading.kind = COLUMN_CORES;
	return heading;
}

bool row_sums_up(const char *text)
{
	return has_word(text, "total totals sum average avg mean median min max");
}
