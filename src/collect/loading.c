#include "collect/loading.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "probe/memory.h"

#define MAX_AUXILIARY 64
#define MAX_SEGMENTS 64

static uint64_t auxiliary_value(pid_t pid, uint64_t type)
{
	Elf64_auxv_t vector[MAX_AUXILIARY] = { 0 };

	file_read((char *)vector, sizeof(vector), "/proc/%d/auxv", pid);
	for (size_t i = 0; i < LENGTH(vector); i++)
		if (vector[i].a_type == type)
			return vector[i].a_un.a_val;
	return 0;
}

static uint64_t find_read_only_page(const struct memory *memory)
{
	uint64_t table = auxiliary_value(memory->pid, AT_PHDR);
	uint64_t count = auxiliary_value(memory->pid, AT_PHNUM);
	uint64_t page_mask = -(uint64_t)getpagesize();
	Elf64_Phdr segments[MAX_SEGMENTS];
	uint64_t bias = 0;

	if (count > MAX_SEGMENTS ||
	    memory_read(memory, table, segments, count * sizeof(segments[0])) < 0)
		return 0;
	for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
		uint64_t first = (bias + segment->p_vaddr) & page_mask;
		uint64_t end = (bias + segment->p_vaddr + segment->p_memsz) & page_mask;

		if (segment->p_type == PT_PHDR)
			bias = table - segment->p_vaddr;
		if (segment->p_type == PT_GNU_RELRO && first != end)
			return first;
	}
	return 0;
}

void loading_begin(struct loading *loading, pid_t pid)
{
	struct memory memory;
	struct error ignored;

	*loading = (struct loading){ 0 };
	if (memory_open(&memory, pid, &ignored) < 0)
		return;
	loading->is_dynamic = auxiliary_value(pid, AT_BASE) != 0;
	if (loading->is_dynamic)
		loading->read_only_page = find_read_only_page(&memory);
	memory_close(&memory);
}

/* A static program that makes any other call has no libc to wait for. */
static bool may_precede_first_thread(uint64_t call)
{
#ifdef SYS_arch_prctl
	if (call == SYS_arch_prctl)
		return true;
#endif
	return call == SYS_brk || call == SYS_mmap || call == SYS_uname;
}

static bool is_last_call(const struct loading *loading, uint64_t call, uint64_t first_argument)
{
	if (loading->read_only_page)
		return call == SYS_mprotect && first_argument == loading->read_only_page;
	return loading->is_dynamic ? call == SYS_set_tid_address : !may_precede_first_thread(call);
}

bool loading_is_done(struct loading *loading, pid_t pid)
{
	struct __ptrace_syscall_info call;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), &call) < 0)
		return true;
	if (call.op != PTRACE_SYSCALL_INFO_ENTRY)
		return loading->is_in_last_call;
	loading->is_in_last_call = is_last_call(loading, call.entry.nr, call.entry.args[0]);
	return false;
}
