/* Loads a BPF program named argv[1] that counts down, and runs it argv[2] milliseconds of CPU. */
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define COUNT_FROM 2000
#define RUNS_PER_CALL 100
#define PACKET_BYTES 64

static int load(const char *name)
{
	static const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_0, .imm = COUNT_FROM },
		{ .code = BPF_ALU64 | BPF_SUB, .dst_reg = BPF_REG_0, .imm = 1 },
		{ .code = BPF_JMP | BPF_JNE, .dst_reg = BPF_REG_0, .imm = 0, .off = -2 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr request;

	request.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	request.insns = (uintptr_t)code;
	request.insn_cnt = sizeof(code) / sizeof(code[0]);
	request.license = (uintptr_t) "Apache-2.0";
	snprintf(request.prog_name, sizeof(request.prog_name), "%s", name);
	return syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof(request));
}

static __attribute__((noinline)) int run_filter(int program)
{
	static const char packet[PACKET_BYTES];
	static union bpf_attr request;

	request.test.prog_fd = program;
	request.test.data_in = (uintptr_t)packet;
	request.test.data_size_in = sizeof(packet);
	request.test.repeat = RUNS_PER_CALL;
	return syscall(SYS_bpf, BPF_PROG_TEST_RUN, &request, sizeof(request));
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	int program = load(argv[1]);
	clock_t end = clock() + strtol(argv[2], NULL, 10) * (CLOCKS_PER_SEC / 1000);

	if (program < 0) {
		perror("cannot load the program");
		return 1;
	}
	puts("ready");
	fflush(stdout);
	while (clock() < end) {
		if (run_filter(program) < 0) {
			perror("cannot run the program");
			return 1;
		}
	}
	return 0;
}
