#include "probe/napi/delay.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>

extern const char delay_bpf_image[];
extern const size_t delay_bpf_bytes;

static int explain_refusal(struct error *err)
{
	int rc = error_errno(err, "the kernel would not run the BPF program that delays polls");

	error_remedy(err, rc == -EPERM ? "run as root" : "it takes Linux 5.5 or later, with BTF");
	return rc;
}

int napi_delay_open(struct napi_delay *delay, struct napi_device device, struct error *err)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "squeeze");
	int cpu_count = libbpf_num_possible_cpus();

	if (cpu_count < 0)
		return error_errno(err, "cannot count the CPUs");
	libbpf_set_print(NULL);
	delay->object = bpf_object__open_mem(delay_bpf_image, delay_bpf_bytes, &options);
	if (!delay->object)
		return error_errno(err, "cannot read whystall's own BPF program");

	struct bpf_map *cpus = bpf_object__find_map_by_name(delay->object, "cpus");
	struct bpf_map *constants = bpf_object__find_map_by_name(delay->object, ".rodata");

	if (bpf_map__set_max_entries(cpus, cpu_count) < 0 ||
	    bpf_map__set_initial_value(constants, &device, sizeof(device)) < 0 ||
	    bpf_object__load(delay->object) < 0)
		return explain_refusal(err);

	void *shared = mmap(NULL, cpu_count * sizeof(*delay->cpus), PROT_READ | PROT_WRITE,
			    MAP_SHARED, bpf_map__fd(cpus), 0);

	if (shared == MAP_FAILED)
		return explain_refusal(err);
	delay->cpus = shared;
	delay->cpu_count = cpu_count;
	delay->link = bpf_program__attach(bpf_object__next_program(delay->object, NULL));
	return delay->link ? 0 : explain_refusal(err);
}

void napi_delay_close(struct napi_delay *delay)
{
	bpf_link__destroy(delay->link);
	if (delay->cpus)
		munmap(delay->cpus, delay->cpu_count * sizeof(*delay->cpus));
	bpf_object__close(delay->object);
}
