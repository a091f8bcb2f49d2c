#include "probe/napi/probe.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/array.h"
#include "base/privilege.h"

#define SECTION_PREFIX "tp_btf/"
/* A queue has a tally on each CPU that polls it, and interrupts are moved about. */
#define SPARE_TALLIES 512
#define TALLIES_PER_CPU 8

extern const char napi_bpf_image[];
extern const size_t napi_bpf_bytes;

struct napi_probe {
	struct bpf_object *object;
	ARRAY(struct bpf_link *) links;
	struct napi_watched watched;
	size_t cpus;
};

static int map_fd(const struct napi_probe *probe, const char *name)
{
	return bpf_object__find_map_fd_by_name(probe->object, name);
}

static bool is_loaded(const struct napi_probe *probe, const char *name)
{
	return bpf_program__autoload(bpf_object__find_program_by_name(probe->object, name));
}

/* How many arguments it has, or 0 if there is no such tracepoint. */
static int tracepoint_arguments(const struct btf *types, const char *tracepoint)
{
	char name[64];

	snprintf(name, sizeof(name), "btf_trace_%s", tracepoint);

	int id = btf__find_by_name_kind(types, name, BTF_KIND_TYPEDEF);
	if (id < 0)
		return 0;

	const struct btf_type *pointer = btf__type_by_id(types, btf__type_by_id(types, id)->type);
	return btf_vlen(btf__type_by_id(types, pointer->type)) - 1;
}

static int choose_programs(struct napi_probe *probe, struct error *err)
{
	enum {
		DEVMAP_ARGUMENTS = 5
	}; /* Linux 5.5 has seven */
	struct btf *types = btf__load_vmlinux_btf();
	struct bpf_program *program;

	if (!types)
		return error_set(err, ENOTSUP, "this kernel does not describe its types (BTF)");
	bpf_object__for_each_program(program, probe->object)
	{
		const char *name = bpf_program__section_name(program) + strlen(SECTION_PREFIX);
		int arguments = tracepoint_arguments(types, name);

		bpf_program__set_autoload(program, strcmp(name, "xdp_devmap_xmit") == 0
							   ? arguments == DEVMAP_ARGUMENTS
							   : arguments > 0);
	}
	btf__free(types);
	if (!is_loaded(probe, "poll_ends") || !is_loaded(probe, "softirq_begins") ||
	    !is_loaded(probe, "softirq_ends"))
		return error_set(err, ENOTSUP, "this kernel has no NAPI tracepoints for BPF");
	return 0;
}

/* Tracing needs CAP_BPF and CAP_PERFMON, and reading about others' programs CAP_SYS_ADMIN. */
static int missing_capability(void)
{
	uint64_t caps = confinement_read().bounding_caps;

	if (!(caps >> CAP_BPF & 1))
		return CAP_BPF;
	return caps >> CAP_PERFMON & 1 ? CAP_SYS_ADMIN : CAP_PERFMON;
}

static int refused(struct error *err, const char *what)
{
	int rc = error_errno(err, "the kernel would not %s", what);

	if (rc == -EPERM) {
		error_remedy(err, "record as root");
		privilege_advise(err, missing_capability());
	}
	return rc;
}

/* In the file's order: marks first, so that no poll in a softirq is taken for a thread's. */
static int attach(struct napi_probe *probe, struct error *err)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, probe->object)
	{
		if (!bpf_program__autoload(program))
			continue;

		struct bpf_link *link = bpf_program__attach(program);
		if (!link)
			return refused(err, "attach a BPF program to a tracepoint");
		*array_push(&probe->links) = link;
	}
	return 0;
}

static int load(struct napi_probe *probe, struct error *err)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "whystall");
	int cpus = libbpf_num_possible_cpus();

	if (cpus < 0)
		return error_errno(err, "cannot count the CPUs");
	probe->cpus = cpus;
	probe->object = bpf_object__open_mem(napi_bpf_image, napi_bpf_bytes, &options);
	if (!probe->object)
		return error_errno(err, "cannot read whystall's own BPF programs");

	int rc = choose_programs(probe, err);
	if (rc < 0)
		return rc;
	bpf_map__set_max_entries(bpf_object__find_map_by_name(probe->object, "tallies"),
				 SPARE_TALLIES + TALLIES_PER_CPU * cpus);
	if (bpf_object__load(probe->object) < 0)
		return refused(err, "load BPF programs");
	return attach(probe, err);
}

int napi_probe_open(struct napi_probe **out, struct error *err)
{
	struct napi_probe *probe = alloc_zeroed(1, sizeof(*probe));

	libbpf_set_print(NULL);

	int rc = load(probe, err);
	if (rc < 0) {
		napi_probe_close(probe);
		return rc;
	}
	*out = probe;
	return 0;
}

void napi_probe_close(struct napi_probe *probe)
{
	if (!probe)
		return;
	array_each(link, &probe->links)
		bpf_link__destroy(*link);
	bpf_object__close(probe->object);
	array_free(&probe->links);
	free(probe);
}

bool napi_probe_sees(const struct napi_probe *probe, enum xdp_fault fault)
{
	static const char *const programs[] = {
		[XDP_FAULT_EXCEPTION] = "action_fails",
		[XDP_FAULT_REDIRECT] = "redirect_fails",
		[XDP_FAULT_DEVMAP] = "devmap_sends",
		[XDP_FAULT_CPUMAP] = "cpumap_enqueues",
	};

	return is_loaded(probe, programs[fault]);
}

void napi_probe_watch(struct napi_probe *probe, uint16_t nic, struct napi_device device)
{
	struct napi_watched *watched = &probe->watched;
	uint32_t first = 0;

	if (memcmp(&watched->nics[nic].device, &device, sizeof(device)) == 0)
		return;
	watched->nics[nic].device = device;
	watched->nics[nic].number = nic;
	watched->count = MAX(watched->count, nic + 1U);
	bpf_map_update_elem(map_fd(probe, "nics"), &first, watched, BPF_ANY);
}

static void read_tallies(struct napi_probe *probe, const struct napi_visitor *visitor)
{
	int fd = map_fd(probe, "tallies");
	struct napi_place place;
	struct napi_tally tally;

	for (const void *last = NULL; bpf_map_get_next_key(fd, last, &place) == 0; last = &place)
		if (bpf_map_lookup_elem(fd, &place, &tally) == 0)
			visitor->tally(visitor->context, &place, &tally);
}

static void read_failures(struct napi_probe *probe, const struct napi_visitor *visitor)
{
	uint64_t *by_cpu = alloc_zeroed(probe->cpus, sizeof(*by_cpu));
	int fd = map_fd(probe, "failures");
	struct xdp_failure failure;

	for (const void *last = NULL; bpf_map_get_next_key(fd, last, &failure) == 0;
	     last = &failure) {
		uint64_t packets = 0;

		if (bpf_map_lookup_elem(fd, &failure, by_cpu) < 0)
			continue;
		for (size_t cpu = 0; cpu < probe->cpus; cpu++)
			packets += by_cpu[cpu];
		visitor->failure(visitor->context, &failure, packets);
	}
	free(by_cpu);
}

static void read_states(struct napi_probe *probe, const struct napi_visitor *visitor)
{
	struct napi_cpu_state *states = alloc_zeroed(probe->cpus, sizeof(*states));
	uint32_t first = 0;

	if (bpf_map_lookup_elem(map_fd(probe, "states"), &first, states) == 0)
		for (size_t cpu = 0; cpu < probe->cpus; cpu++)
			visitor->cpu(visitor->context, cpu, &states[cpu]);
	free(states);
}

void napi_probe_read(struct napi_probe *probe, const struct napi_visitor *visitor)
{
	read_tallies(probe, visitor);
	read_failures(probe, visitor);
	read_states(probe, visitor);
}

/* The kernel cuts a program's name to 15 characters, but not that of its first function. */
static void read_full_name(struct bpf_facts *facts, uint32_t btf_id, uint32_t function_id)
{
	struct btf *types = btf__load_from_kernel_by_id(btf_id);
	const struct btf_type *function = types ? btf__type_by_id(types, function_id) : NULL;

	if (function)
		snprintf(facts->name, sizeof(facts->name), "%s",
			 btf__name_by_offset(types, function->name_off));
	btf__free(types);
}

int bpf_facts_read(struct bpf_facts *facts, uint32_t id, struct error *err)
{
	struct bpf_func_info function = { 0 };
	struct bpf_prog_info info = { .nr_func_info = 1,
				      .func_info_rec_size = sizeof(function),
				      .func_info = (uintptr_t)&function };
	uint32_t bytes = sizeof(info);
	int fd = bpf_prog_get_fd_by_id(id);
	int rc = fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &bytes) < 0
			 ? refused(err, "describe an XDP program")
			 : 0;

	if (fd >= 0)
		close(fd);
	if (rc < 0)
		return rc;
	*facts = (struct bpf_facts){ .runs = info.run_cnt, .run_ns = info.run_time_ns };
	memcpy(facts->name, info.name, sizeof(info.name));
	if (info.btf_id && function.type_id && strlen(facts->name) == sizeof(info.name) - 1)
		read_full_name(facts, info.btf_id, function.type_id);
	return 0;
}

int bpf_timing_start(struct error *err)
{
	int fd = bpf_enable_stats(BPF_STATS_RUN_TIME);
	if (fd >= 0)
		return fd;

	int rc = refused(err, "time BPF programs");
	if (rc == -EINVAL)
		error_remedy(err, "it can from Linux 5.8");
	return rc;
}
