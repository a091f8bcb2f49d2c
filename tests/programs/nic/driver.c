/*
 * Preloaded, it answers ethtool's requests for the interface FAKE_NAME, or else "fake", as a
 * hardware driver would.
 * FAKE_DRIVER names the driver. FAKE_COUNTERS has a line for each counter: "NAME/RATE" grows by so
 * much a second, "NAME=VALUE" is a gauge, and "NAME+STEP" grows with each reading.
 *
 * FAKE_REFRESH_MS is how often the counters are refreshed, FAKE_RESET_MS when they start over, and
 * FAKE_COST_MS how long a reading takes. FAKE_RX_RING is the size of the receive rings.
 */
#include <errno.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MOST_COUNTERS 512

static struct counter {
	char name[ETH_GSTRING_LEN];
	char kind;
	double amount;
} counters[MOST_COUNTERS];
static unsigned count, readings;

static const char private_flags[][ETH_GSTRING_LEN] = { "rx_cqe_compress", "rx_striding_rq" };

static long setting(const char *name)
{
	return strtol(getenv(name) ?: "0", NULL, 10);
}

__attribute__((constructor)) static void load(void)
{
	char *text = getenv("FAKE_COUNTERS");

	while (text && *text && count < MOST_COUNTERS) {
		struct counter *counter = &counters[count++];
		int length = (int)strcspn(text, "/=+");

		snprintf(counter->name, sizeof(counter->name), "%.*s", length, text);
		counter->kind = text[length];
		counter->amount = strtod(text + length + 1, &text);
		text += *text == '\n';
	}
}

static double counted_ms(void)
{
	static double first_ms;
	struct timespec now;
	long refresh_ms = setting("FAKE_REFRESH_MS"), reset_ms = setting("FAKE_RESET_MS");

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);

	double ms = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
	first_ms = first_ms ? first_ms : ms;
	ms -= first_ms;
	if (reset_ms)
		return ms < (double)reset_ms ? ms + 1e6 : ms - (double)reset_ms;
	if (!refresh_ms)
		return ms;

	/* The first refresh comes soon after the first reading. */
	long refreshes = ((long)ms + refresh_ms * 7 / 8) / refresh_ms;
	return (double)(refreshes * refresh_ms);
}

static void read_counters(struct ethtool_stats *stats)
{
	double seconds = counted_ms() / 1e3;

	readings++;
	stats->n_stats = count;
	for (unsigned i = 0; i < count; i++) {
		double times = counters[i].kind == '/' ? seconds : 1;

		stats->data[i] =
			(__u64)(counters[i].amount * (counters[i].kind == '+' ? readings : times));
	}
	if (setting("FAKE_COST_MS"))
		usleep(setting("FAKE_COST_MS") * 1000);
}

static void list_strings(struct ethtool_gstrings *strings)
{
	if (strings->string_set == ETH_SS_PRIV_FLAGS)
		memcpy(strings->data, private_flags, sizeof(private_flags));
	for (size_t i = 0; strings->string_set == ETH_SS_STATS && i < count; i++)
		memcpy(strings->data + i * ETH_GSTRING_LEN, counters[i].name, ETH_GSTRING_LEN);
}

static void identify(struct ethtool_drvinfo *info)
{
	*info = (struct ethtool_drvinfo){ .fw_version = "16.35.1", .bus_info = "7fff:fe:1f.7" };
	snprintf(info->driver, sizeof(info->driver), "%s", getenv("FAKE_DRIVER"));
}

static int answer(void *request)
{
	struct ethtool_sset_info *sets = request;

	switch (*(__u32 *)request) {
	case ETHTOOL_GDRVINFO:
		identify(request);
		return 0;
	case ETHTOOL_GSSET_INFO:
		sets->data[0] = sets->sset_mask == 1 << ETH_SS_STATS ? count : 2;
		return 0;
	case ETHTOOL_GSTRINGS:
		list_strings(request);
		return 0;
	case ETHTOOL_GSTATS:
		read_counters(request);
		return 0;
	case ETHTOOL_GSET:
		ethtool_cmd_speed_set(request, 100000);
		return 0;
	case ETHTOOL_GRINGPARAM:
		*(struct ethtool_ringparam *)request = (struct ethtool_ringparam){
			.rx_pending = setting("FAKE_RX_RING") ?: 1024,
			.rx_max_pending = 8192,
			.tx_pending = 512,
		};
		return 0;
	case ETHTOOL_GCHANNELS:
		*(struct ethtool_channels *)request =
			(struct ethtool_channels){ .combined_count = 4, .max_combined = 63 };
		return 0;
	case ETHTOOL_GCOALESCE:
		((struct ethtool_coalesce *)request)->rx_coalesce_usecs = 8;
		return 0;
	case ETHTOOL_GPAUSEPARAM:
		((struct ethtool_pauseparam *)request)->tx_pause = 1;
		return 0;
	case ETHTOOL_GPFLAGS:
		((struct ethtool_value *)request)->data = 2;
		return 0;
	default:
		errno = EOPNOTSUPP;
		return -1;
	}
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int ioctl(int fd, unsigned long command, ...)
{
	va_list arguments;

	va_start(arguments, command);
	struct ifreq *request = va_arg(arguments, void *);
	va_end(arguments);
	if (command == SIOCETHTOOL && strcmp(request->ifr_name, getenv("FAKE_NAME") ?: "fake") == 0)
		return answer(request->ifr_data);
	return (int)syscall(SYS_ioctl, fd, command, request);
}
