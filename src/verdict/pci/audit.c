#include "verdict/pci/audit.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analyze/nics.h"
#include "base/text.h"

struct finding *audit_finding(struct verdict *verdict, const char *id, enum severity severity)
{
	return finding_add(verdict, (struct finding){ .id = id,
						      .severity = severity,
						      .confidence = CONFIDENCE_OBSERVED });
}

const char *say_device(struct verdict *verdict, const struct pci_device *device)
{
	return say(verdict, "%s (%s)", device->label, device->is.address);
}

/* A command's words, quoted so that a name from the recording stays a name. */
static const char *say_ring_command(struct verdict *verdict, const struct nic *nic, uint64_t size)
{
	if (nic_is_dpdk(nic))
		return say(verdict, "ask rte_eth_rx_queue_setup() for %" PRIu64, size);

	char *name = text_shell_words((char *[]){ basename(nic->setup.name), NULL });
	const char *command = say(verdict, "ethtool -G %s rx %" PRIu64, name, size);
	free(name);
	return command;
}

static void audit_rings(struct verdict *verdict, const struct report *report,
			const struct pci_device *device)
{
	(void)report;
	const struct nic *nic = device->nic;
	uint64_t ring = nic ? nic->setup.rx_ring : 0;
	struct finding *finding;

	if (!ring)
		return;
	if (ring < SMALL_RX_RING && (nic->setup.rx_ring_max > ring || nic_is_dpdk(nic))) {
		finding = audit_finding(verdict, "rx-ring-small", SEVERITY_WARNING);
		finding->summary = say(verdict,
				       "The receive rings of %s hold only %" PRIu64
				       " packets, so a short burst or pause drops some.",
				       say_device(verdict, device), ring);
		finding->advice =
			say(verdict, "Enlarge them: %s.",
			    say_ring_command(verdict, nic,
					     MIN(USUAL_RX_RING, nic->setup.rx_ring_max ?: ~0U)));
	} else if (ring >= LARGE_RX_RING) {
		finding = audit_finding(verdict, "rx-ring-large", SEVERITY_INFO);
		finding->confidence = CONFIDENCE_INFERRED;
		finding->summary = say(verdict,
				       "The receive rings of %s hold %" PRIu64
				       " packets each. Their buffers can outgrow the cache, which "
				       "costs speed and latency.",
				       say_device(verdict, device), ring);
		finding->advice = say(verdict, "Unless bursts need them, try smaller: %s.",
				      say_ring_command(verdict, nic, USUAL_RX_RING));
	} else {
		return;
	}
	finding_evidence(finding, "receive ring", ring, "descriptors");
}

static bool translates(const struct pci_device *device)
{
	return device->is_audited && pci_is_nic(device) &&
	       (device->iommu == IOMMU_LAZY || device->iommu == IOMMU_STRICT);
}

/* The mode is set for the whole machine, so one finding covers every NIC. */
static void audit_iommu(struct verdict *verdict, const struct report *report)
{
	const struct pci_device *first = NULL;
	size_t count = 0;

	array_each(device, &report->pci->devices) {
		if (translates(*device)) {
			first = first ?: *device;
			count++;
		}
	}
	if (!first)
		return;

	bool is_strict = first->iommu == IOMMU_STRICT;
	bool is_arm = strcmp(report->machine.architecture ?: "", "aarch64") == 0;
	struct finding *finding = audit_finding(verdict, "iommu-translates",
						is_strict ? SEVERITY_WARNING : SEVERITY_INFO);
	finding->summary =
		say(verdict,
		    "The IOMMU translates the DMA of %s%s in %s mode (%s), which costs CPU time to "
		    "map buffers and can slow the device.",
		    say_device(verdict, first),
		    count > 1 ? say(verdict, " and %zu more", count - 1) : "",
		    is_strict ? "strict" : "lazy", first->is.iommu);
	finding->advice = say(verdict, "If you trust the devices with all memory, boot with %s.",
			      is_arm ? "iommu.passthrough=1" : "iommu=pt");
	finding_evidence(finding, "NICs", count, "");
}

static bool is_first_of_card(const struct pci *pci, const struct pci_device *device)
{
	array_each(other, &pci->devices)
		if ((*other)->is_audited && pci_on_one_card(*other, device))
			return *other == device;
	return false;
}

void rule_pci_audit(struct verdict *verdict, const struct report *report)
{
	static audit *const of_cards[] = { audit_links, audit_line_rate, audit_payload_size };
	static audit *const of_nics[] = { audit_threads, audit_memory, audit_irqs, audit_rings };

	if (!report->pci)
		return;
	array_each(device, &report->pci->devices) {
		if (!(*device)->is_audited)
			continue;
		if (is_first_of_card(report->pci, *device))
			for (size_t i = 0; i < LENGTH(of_cards); i++)
				of_cards[i](verdict, report, *device);
		if (pci_is_nic(*device))
			for (size_t i = 0; i < LENGTH(of_nics); i++)
				of_nics[i](verdict, report, *device);
	}
	audit_iommu(verdict, report);
}

void verdict_audit(struct verdict *verdict, const struct report *report)
{
	*verdict = (struct verdict){ 0 };
	rule_pci_audit(verdict, report);
	rule_setup(verdict, report);
}
