/* Stands in for probe.c in a build without BPF. No probe opens, so none is ever read. */
#include <errno.h>

#include "probe/napi/delay.h"
#include "probe/napi/probe.h"

static int without_bpf(struct error *err)
{
	error_set(err, ENOTSUP, "this whystall was built without BPF");
	error_remedy(err, "build it with -Dbpf=enabled");
	return -ENOTSUP;
}

int napi_probe_open(struct napi_probe **out, struct error *err)
{
	(void)out;
	return without_bpf(err);
}

void napi_probe_close(struct napi_probe *probe)
{
	(void)probe;
}

bool napi_probe_sees(const struct napi_probe *probe, enum xdp_fault fault)
{
	(void)probe, (void)fault;
	return false;
}

void napi_probe_watch(struct napi_probe *probe, uint16_t nic, struct napi_device device)
{
	(void)probe, (void)nic, (void)device;
}

void napi_probe_read(struct napi_probe *probe, const struct napi_visitor *visitor)
{
	(void)probe, (void)visitor;
}

int bpf_facts_read(struct bpf_facts *facts, uint32_t id, struct error *err)
{
	(void)facts, (void)id;
	return without_bpf(err);
}

int bpf_timing_start(struct error *err)
{
	return without_bpf(err);
}

int napi_delay_open(struct napi_delay *delay, struct napi_device device, struct error *err)
{
	(void)delay, (void)device;
	return without_bpf(err);
}

void napi_delay_close(struct napi_delay *delay)
{
	(void)delay;
}
