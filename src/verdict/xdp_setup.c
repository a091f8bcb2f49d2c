/* Ways of running XDP and AF_XDP that are slower than they need be. None of them is a verdict. */
#include <inttypes.h>

#include "analyze/napi/napi.h"
#include "verdict/rules.h"

static struct finding *add_note(struct verdict *verdict, const char *id, enum severity severity)
{
	return finding_add(verdict, (struct finding){ .id = id,
						      .severity = severity,
						      .confidence = CONFIDENCE_OBSERVED });
}

static void note_generic(struct verdict *verdict, const struct napi_nic *nic,
			 const struct xdp_program *program)
{
	struct finding *finding = add_note(verdict, "generic-xdp", SEVERITY_WARNING);

	finding->summary =
		say(verdict,
		    "%s runs %s as generic XDP: after the kernel has built an sk_buff for "
		    "each packet, which is the cost that XDP is meant to save.",
		    nic->name, *program->about.name ? program->about.name : "a program");
	finding->advice = "Attach it in native mode (XDP_FLAGS_DRV_MODE, or ip's xdpdrv). If that "
			  "is refused, the error says why: often the MTU, LRO or the driver.";
}

static void note_timing(struct verdict *verdict, const struct xdp_program *program)
{
	struct finding *finding = add_note(verdict, "bpf-stats", SEVERITY_WARNING);

	finding->summary =
		"With --bpf-stats the kernel timed every run of every BPF program, which "
		"can take 60% of a small program's packet rate and inflates its time.";
	finding->advice = "Judge rates and limits by a recording without it.";
	finding_evidence(finding, "a run", ratio(program->run_ns, program->runs.sum), "ns");
}

static void note_programs(struct verdict *verdict, const struct napi *napi)
{
	const struct xdp_program *timed = NULL;

	array_each(nic, &napi->nics) {
		array_each(program, &(*nic)->programs) {
			if (program->about.mode == XDP_MODE_GENERIC)
				note_generic(verdict, *nic, program);
			if (program->runs.sum)
				timed = program;
		}
	}
	if (timed)
		note_timing(verdict, timed);
}

static void note_copy_mode(struct verdict *verdict, const struct napi *napi)
{
	size_t copying = 0;

	array_each(socket, &napi->sockets)
		copying += !(*socket)->about.zero_copy;
	if (!copying)
		return;

	struct finding *finding = add_note(verdict, "af-xdp-copy-mode",
					   napi->saturated_cpus ? SEVERITY_WARNING : SEVERITY_INFO);

	finding->summary = say(verdict, "The kernel copies every packet for %s.",
			       copying == 1 ? "an AF_XDP socket"
					    : say(verdict, "%zu AF_XDP sockets", copying));
	finding->advice = "Bind with XDP_ZEROCOPY, which fails instead of falling back. It needs "
			  "native XDP and a driver that supports it.";
}

static bool names_cpu(const struct verdict *verdict, uint64_t cpu)
{
	array_each(finding, &verdict->findings)
		if ((*finding)->place_kind == PLACE_CPU && (*finding)->place == cpu &&
		    (*finding)->limit != LIMIT_UNDECIDED)
			return true;
	return false;
}

static void note_budget(struct verdict *verdict, const struct napi *napi)
{
	const struct napi_cpu *cpu = napi->busiest;

	if (!cpu || cpu->load.counts.packets < LEAST_PACKETS)
		return;

	double full_pct = napi_full_pct(&cpu->load.counts);
	double squeezes_per_s = rated_per_s(cpu->times.squeezes);
	bool backlogged = napi_is_backlogged(&cpu->load.counts);
	bool squeezed = full_pct >= BUDGET_EXHAUSTED_PCT && squeezes_per_s >= BUDGET_SQUEEZES_PER_S;

	if (backlogged ? names_cpu(verdict, cpu->cpu) : !squeezed)
		return;

	struct finding *finding = add_note(verdict, "napi-budget", SEVERITY_INFO);

	finding->summary =
		say(verdict, "On CPU %" PRIu64 ", %s of NAPI polls use their whole budget.",
		    cpu->cpu, units_percent(full_pct).text);
	finding->advice =
		"What is left falls to ksoftirqd, which shares the CPU with programs: keep "
		"them off it. Raising net.core.netdev_budget helps only with bursts.";
	finding_evidence(finding, "full polls", full_pct, "%");
	finding_evidence(finding, "squeezes", squeezes_per_s, "/s");
}

bool runs_xdp(const struct report *report)
{
	if (report->napi)
		array_each(nic, &report->napi->nics)
			if ((*nic)->programs.count)
				return true;
	return false;
}

void rule_xdp_setup(struct verdict *verdict, const struct report *report)
{
	if (!report->napi)
		return;
	note_programs(verdict, report->napi);
	note_copy_mode(verdict, report->napi);
	note_budget(verdict, report->napi);
}
