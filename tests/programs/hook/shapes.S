/* Functions that start in each way that a hook must cope with, or refuse. */
.macro function name, alignment=4
	.p2align \alignment
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

.macro push_saved register
	push \register
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset \register, 0
.endm

.macro pop_saved register
	pop \register
	.cfi_adjust_cfa_offset -8
	.cfi_restore \register
.endm

#define SCRATCH rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11

	.data
one:	.long 1

/* Each case_ returns its argument plus one. */
	.text
function case_relative_operand
	cmpl $1, one(%rip)
	sete %al
	movzbl %al, %eax
	add %edi, %eax
	ret
end case_relative_operand

function case_branch
	test %edi, %edi
	jz 1f
	lea 1(%rdi), %eax
	ret
1:	mov $1, %eax
	ret
end case_branch

function case_first_calls
	push_saved %rbx
	call add_one
	pop_saved %rbx
	ret
end case_first_calls

function case_first_jumps
	jmp add_one
end case_first_jumps

function add_one
	lea 1(%rdi), %eax
	ret
end add_one

function case_landing
	endbr64
	lea 1(%rdi), %eax
	ret
end case_landing

function case_short
	lea 1(%rdi), %eax
	ret
end case_short

/* Its loop starts within five bytes, but it has dead padding near. */
function case_early_loop
	xor %eax, %eax
1:	inc %eax
	dec %edi
	jns 1b
	ret
end case_early_loop

/* A million turns, each through the first instruction: a frame for each would overflow the stack. */
function case_loop_to_start
	add $0x100, %edi
	cmp $0x10000000, %edi
	jb case_loop_to_start
	movzbl %dil, %eax
	inc %eax
	ret
end case_loop_to_start

/* Only its table leads to the second instruction. */
function case_table
	xor %eax, %eax
1:	inc %eax
	lea 3f(%rip), %rcx
	xor %edx, %edx
	dec %edi
	sets %dl
	movslq (%rcx, %rdx, 4), %rdx
	add %rcx, %rdx
	jmp *%rdx
	.nops 8
2:	ret
end case_table
	.section .rodata
3:	.long 1b - 3b, 2b - 3b, 0
	.text

/* Adds one to every register that a caller might keep a value in. */
function case_registers
.irp register, SCRATCH
	inc %\register
.endr
	ret
end case_registers

function keeps_registers
	.set value, 0
.irp register, SCRATCH
	.set value, value + 0x1000
	mov $value, %\register
.endr
	call case_registers
	.set value, 0
.irp register, SCRATCH
	.set value, value + 0x1000
	cmp $value + 1, %\register
	jne 1f
.endr
	mov $1, %eax
	ret
1:	xor %eax, %eax
	ret
end keeps_registers

/* call_on_stack(function, top) calls it with nothing but the return address on that stack. */
function call_on_stack
	push_saved %rbp
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov %rsi, %rsp
	mov %rdi, %r11
	xor %edi, %edi
	xor %eax, %eax
	call *%r11
	leave
	.cfi_def_cfa %rsp, 8
	ret
end call_on_stack

/* A thread spends most of its time between these instructions. */
function slow_start
	pause
	pause
	pause
	lea 1(%rdi), %eax
	ret
end slow_start

/* A fault here leaves a signal frame that points at the second instruction. */
function faulty_start
	push_saved %rbx
	mov (%rdi), %eax
	inc %eax
	pop_saved %rbx
	ret
end faulty_start

function refused_short
	ret
end refused_short

function refused_entered, 0
	xor %eax, %eax
1:	inc %eax
	dec %edi
	jns 1b
	ret
end refused_entered

function refused_early_call, 0
	push_saved %rbx
	call *%rdi
	pop_saved %rbx
	ret
end refused_early_call

function refused_switch, 0
	mov %rsp, (%rdi)
	mov (%rsi), %rsp
	ret
end refused_switch

	.section .note.GNU-stack, "", @progbits
