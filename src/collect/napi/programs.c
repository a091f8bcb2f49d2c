#include "collect/napi/programs.h"

#include <linux/rtnetlink.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/nic/netlink.h"
#include "probe/napi/probe.h"

/* Looking takes the lock that all changes to interfaces wait for. */
#define LOOK_INTERVAL_NS NS_PER_S

struct attached_program {
	const struct interface *nic;
	uint32_t id;
	bool has_baseline;
	uint64_t runs;
	uint64_t run_ns;
};

struct look {
	struct xdp_programs *programs;
	const struct napi_tick *tick;
	const struct interface *nic;
};

void xdp_programs_open(struct xdp_programs *programs, struct collection *collection)
{
	struct error why;

	*programs = (struct xdp_programs){ .timing_fd = -1 };
	if (collection->options.bpf_stats && (programs->timing_fd = bpf_timing_start(&why)) < 0)
		source_unavailable(collection, "BPF run-time statistics", 0, &why);
}

static void found_program(const struct look *look, uint32_t id, enum xdp_mode mode)
{
	struct collection *collection = look->tick->collection;
	struct bpf_facts facts = { 0 };
	struct error why;

	array_each(known, &look->programs->attached)
		if (known->nic == look->nic && known->id == id)
			return;
	*array_push(&look->programs->attached) =
		(struct attached_program){ .nic = look->nic, .id = id };
	if (bpf_facts_read(&facts, id, &why) < 0)
		source_unavailable(collection, "XDP programs' names", 0, &why);
	writer_put(collection->writer,
		   &(struct record){ .type = RECORD_XDP_PROGRAM,
				     .time_ns = look->tick->now_ns,
				     .xdp_program = { look->nic->label, id, facts.name, mode } });
}

static void read_link(void *context, const void *fixed, struct attributes attributes)
{
	static const int attribute_of_mode[] = { [XDP_MODE_NATIVE] = IFLA_XDP_DRV_PROG_ID,
						 [XDP_MODE_GENERIC] = IFLA_XDP_SKB_PROG_ID,
						 [XDP_MODE_OFFLOADED] = IFLA_XDP_HW_PROG_ID };
	struct attributes xdp = netlink_find(attributes, IFLA_XDP);
	uint32_t id;

	(void)fixed;
	for (size_t mode = XDP_MODE_NATIVE; mode < LENGTH(attribute_of_mode); mode++)
		if (netlink_copy(xdp, attribute_of_mode[mode], &id, sizeof(id)) == sizeof(id))
			found_program(context, id, mode);
}

static void look_at(struct look look)
{
	struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
		struct rtattr filter;
		uint32_t leave_out;
	} request = {
		.header = { sizeof(request), RTM_GETLINK, NLM_F_REQUEST, 0, 0 },
		.link.ifi_index = look.nic->ifindex,
		.filter = { RTA_LENGTH(sizeof(request.leave_out)), IFLA_EXT_MASK },
		.leave_out = RTEXT_FILTER_SKIP_STATS,
	};

	if (look.nic->ifindex)
		netlink_ask(look.nic->socket, &request.header, sizeof(request.link), read_link,
			    &look);
}

static void put_runs(struct attached_program *program, const struct napi_tick *tick)
{
	struct bpf_facts facts;
	struct error gone;

	if (bpf_facts_read(&facts, program->id, &gone) < 0)
		return;

	struct xdp_count_record growth = {
		.nic = program->nic->label,
		.queue = NAPI_ANY,
		.cpu = NAPI_ANY,
		.kind = XDP_COUNT_RUN,
		.code = program->id,
		.count = napi_growth(&program->runs, facts.runs),
		.run_ns = napi_growth(&program->run_ns, facts.run_ns),
	};

	if (program->has_baseline)
		napi_tick_put(tick,
			      (struct record){ .type = RECORD_XDP_COUNT, .xdp_count = growth });
	program->has_baseline = true;
}

void xdp_programs_tick(struct xdp_programs *programs, const struct napi_tick *tick)
{
	uint64_t generations = 0;

	array_each(nic, &tick->collection->nics)
		generations += nic->generation;
	if (tick->now_ns >= programs->look_due_ns || generations != programs->generations) {
		array_each(nic, &tick->collection->nics)
			look_at((struct look){ programs, tick, nic });
		programs->generations = generations;
		/* A launched program is likely to attach its own at once. */
		programs->look_due_ns =
			tick->now_ns + (programs->attached.count ? LOOK_INTERVAL_NS : 0);
	}
	if (programs->timing_fd >= 0)
		array_each(program, &programs->attached)
			put_runs(program, tick);
}

void xdp_programs_close(struct xdp_programs *programs)
{
	if (programs->timing_fd >= 0)
		close(programs->timing_fd);
	array_free(&programs->attached);
}
