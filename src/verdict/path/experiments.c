#include "verdict/path/experiments.h"

#include <inttypes.h>

#include "analyze/pci/pci.h"
#include "base/text.h"

#define USUAL_RING 1024
#define LARGE_RING 4096
#define LEAST_RING 128

const char *say_nic(struct verdict *verdict, const struct nic *nic)
{
	if (nic_is_dpdk(nic))
		return say(verdict, "port %" PRIu64 " (%s)", nic->setup.port, nic->setup.name);
	return *nic->setup.name ? nic->setup.name : "the NIC";
}

static const char *say_word(struct verdict *verdict, const char *word)
{
	char *quoted = text_shell_words((char *const[]){ (char *)word, NULL });
	const char *kept = say(verdict, "%s", quoted);

	free(quoted);
	return kept;
}

static const char *say_interface(struct verdict *verdict, const struct nic *nic)
{
	return nic && *nic->setup.name ? say_word(verdict, nic->setup.name) : "IFACE";
}

/* A NIC in another namespace is called NAMESPACE/IFACE or PID/IFACE. */
static const char *say_ethtool(struct verdict *verdict, const struct nic *nic, const char *verb,
			       const char *rest)
{
	const char *name = nic ? nic->setup.name : "", *slash = strrchr(name, '/');

	if (!slash)
		return say(verdict, "'ethtool %s %s %s'", verb, say_interface(verdict, nic), rest);

	const char *place = say_word(verdict, say(verdict, "%.*s", (int)(slash - name), name));
	const char *enter = name + strspn(name, "0123456789") == slash
				    ? say(verdict, "nsenter -t %s -n", place)
				    : say(verdict, "ip netns exec %s", place);

	return say(verdict, "'%s ethtool %s %s %s'", enter, verb, say_word(verdict, slash + 1),
		   rest);
}

/* Traffic that passes the kernel by goes to DPDK, most likely. */
static bool is_dpdk(const struct nic *nic)
{
	return nic && (nic_is_dpdk(nic) || nic->bypassed);
}

/* 0 if it is not known. */
static uint64_t queues_of(const struct nic *nic)
{
	return nic ? nic->setup.rx_queues ?: nic->queues.count : 0;
}

static const char *say_more_queues(struct verdict *verdict, const struct nic *nic)
{
	uint64_t queues = queues_of(nic);
	const char *count = queues ? say(verdict, "%" PRIu64, queues + 1) : "N";

	if (is_dpdk(nic))
		return say(verdict, "in testpmd, '--rxq=%s --nb-cores=%s'", count, count);
	return say_ethtool(
		verdict, nic, "-L",
		say(verdict, "%s %s", nic && nic_is_veth(nic) ? "rx" : "combined", count));
}

const char *experiment_add_core(struct verdict *verdict, const struct nic *nic)
{
	return say(verdict,
		   "Add a queue and a core (%s), with enough flows to use it: if the CPU is the "
		   "limit, the rate rises nearly in proportion.",
		   say_more_queues(verdict, nic));
}

static const char *say_ring(struct verdict *verdict, const struct nic *nic, uint64_t size)
{
	if (is_dpdk(nic))
		return say(verdict, "in testpmd, '--rxd=%" PRIu64 "'", size);
	return say_ethtool(verdict, nic, "-G", say(verdict, "rx %" PRIu64, size));
}

const char *experiment_enlarge_ring(struct verdict *verdict, const struct nic *nic)
{
	return say(verdict,
		   "Enlarge the Rx ring (%s): if the drops go, bursts or stalls caused them. Then "
		   "look for preemption and deep sleep states on the queues' CPUs.",
		   say_ring(verdict, nic, (nic ? nic->setup.rx_ring_max : 0) ?: LARGE_RING));
}

const char *experiment_shrink_ring(struct verdict *verdict, const struct nic *nic)
{
	uint64_t half = ((nic ? nic->setup.rx_ring : 0) ?: USUAL_RING) / 2;

	return say(verdict, "Shrink the Rx rings (%s): the rate rises if they outgrew DDIO.",
		   say_ring(verdict, nic, half > LEAST_RING ? half : LEAST_RING));
}

const char *experiment_lighten_pcie(struct verdict *verdict, const struct report *report,
				    const struct nic *nic)
{
	const struct pcie_load *load = pcie_load_of(report, nic);

	if (strstr(nic->family, "mlx5") && nic_compresses(nic) != 1)
		return say(verdict,
			   "Turn on CQE compression (%s), which spares PCIe a write for most "
			   "packets: if the rate rises at the same load, PCIe was the limit.",
			   is_dpdk(nic) ? "device argument 'rxq_cqe_comp_en=1'"
					: say_ethtool(verdict, nic, "--set-priv-flags",
						      "rx_cqe_compress on"));

	int size = (int)fmin(2 * fmax(nic->figures.rx_frame_bytes, 64), 1500);
	return say(
		verdict,
		"Offer the same packet rate in %d-byte frames: at PCIe's limit the rate falls as "
		"'whystall pcie --link %s --size %d' says, and at the NIC's own it holds. Either "
		"way a further core (%s) changes nothing.",
		size, load ? say(verdict, "gen%ux%u", load->link.gen, load->link.width) : "LINK",
		size, say_more_queues(verdict, nic));
}

const char *experiment_measure(struct verdict *verdict, const struct nic *nic)
{
	if (is_dpdk(nic))
		return "'whystall record -d 5 -p PID' on the program that drives the port shows "
		       "its "
		       "empty polls and its ring drops (imissed).";
	return say(verdict,
		   "'whystall record -d 5 --nic %s' measures the NIC and its CPUs together.",
		   say_interface(verdict, nic));
}

const char *say_target(struct verdict *verdict, uint64_t pid, const char *nic)
{
	return pid ? say(verdict, "-p %" PRIu64, pid)
		   : say(verdict, "--nic %s", say_word(verdict, nic));
}

const char *experiment_or_squeeze(struct verdict *verdict, const struct report *report,
				  const struct nic *nic, const char *other)
{
	const char *target = say(verdict, "--nic %s", say_interface(verdict, nic));

	if (report->squeeze)
		return other;
	if (is_dpdk(nic))
		target = nic->setup.pid && report->run.target_kind != TARGET_IMPORT
				 ? say_target(verdict, nic->setup.pid, NULL)
				 : "-p PID";
	return say(verdict, "%s Or have 'whystall squeeze %s' test whether the CPU sets the rate.",
		   other, target);
}
