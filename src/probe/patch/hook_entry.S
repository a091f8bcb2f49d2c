/*
 * The hook's frame, which is a struct hook_call with a copy of the stack arguments below it.
 *
 * The program's unwinder knows nothing of the stub, so the function must not return into it. It is
 * called from a host instead: six dead bytes inside one of the program's own functions, whose
 * unwind entry describes a frame just like this one (host.c). Every register but rbp and the flags
 * reaches the function unchanged, and every one but the flags comes back as the function left it.
 */
#include "probe/patch/hook_frame.h"

/* In a struct hook_site. */
#define SITE_TARGET 8
#define SITE_HOST 16
#define SITE_NUMBER 24
#define SITE_STACK_BYTES 28
#define SITE_IS_GUESS 30

#define THUNK_R11 (SAVED_R11 - 8) /* from rsp on entry */
#define LEASE __ehdr_start + 0x10000
#define PAGE_BYTES 4096
#define WIDEST_ALIGNMENT 64
#define SYS_RT_SIGPROCMASK 14
#define EFAULT 14

.if (CALLERS_ARGUMENTS - CALL) % WIDEST_ALIGNMENT
.error "the frame must keep the stack's alignment"
.endif

/*
 * A stub can spare its usual call the handlers by defining these macros, and then including this
 * file. The first two do their handler's work, or go to .Lenter_by_handler and .Lleave_by_handler.
 * Only the first may change registers: r11, and rdi, which holds the site's number.
 */
#ifndef HOOK_HAS_SHORTCUTS
.macro enter_shortcut
	jmp .Lenter_by_handler
.endm

.macro leave_shortcut
	jmp .Lleave_by_handler
.endm

.macro rest_of_shortcuts
.endm
#endif

	.text
	.hidden __ehdr_start
	.globl hook_entry
	.type hook_entry, @function
	.p2align 6
hook_entry:
	.cfi_startproc
	cmpq $0, LEASE(%rip)
	je .Lpass
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	lea CALL(%rbp), %rsp
	mov %rdi, ARGUMENTS(%rbp)
	mov %rsi, ARGUMENTS + 8(%rbp)
	mov %rdx, ARGUMENTS + 16(%rbp)
	mov %rcx, ARGUMENTS + 24(%rbp)
	mov %r8, ARGUMENTS + 32(%rbp)
	mov %r9, ARGUMENTS + 40(%rbp)
	mov %r15, SAVED_R15(%rbp)
	mov %r14, SAVED_R14(%rbp)
	mov %r13, SAVED_R13(%rbp)
	mov %r12, SAVED_R12(%rbp)
	mov %rbx, SAVED_RBX(%rbp)
	mov %r11, DESCRIPTOR(%rbp)
	mov SITE_TARGET(%r11), %rdi
	mov %rdi, TARGET(%rbp)
	lea .Lresume(%rip), %rdi
	mov %rdi, RESUME(%rbp)
	mov SITE_HOST(%r11), %rdi
	test %rdi, %rdi
	jz .Lhost_here
.Lhosted:
	mov %rdi, HOST(%rbp)
	add $HOOK_HOST_CALL_BYTES, %rdi
	cmp %rdi, 8(%rbp)
	je .Ltail_called
.Lnew_call:
	cmpw $0, SITE_STACK_BYTES(%r11)
	jne .Lcarry
.Lcarried:
	mov SITE_NUMBER(%r11), %edi
	mov %rdi, SITE(%rbp)
	enter_shortcut
.Lentered:
	mov ARGUMENTS(%rbp), %rdi
	mov SAVED_R11(%rbp), %r11
	jmp *HOST(%rbp)

.Lhost:
	call *TARGET(%rbp)
.Lresume:
	leave_shortcut
.Lleft:
	.cfi_remember_state
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret

.Lpass:
	mov SITE_TARGET(%r11), %r11
	mov %r11, -8(%rsp)
	mov THUNK_R11(%rsp), %r11
	jmp *-8(%rsp)
	.cfi_restore_state

	rest_of_shortcuts

.Lenter_by_handler:
	lea CALL(%rbp), %rdi
	call hook_enter
	jmp .Lentered

.Lleave_by_handler:
	mov %rdi, SAVED_R11(%rbp)
	lea CALL(%rbp), %rdi
	call hook_leave
	mov SAVED_R11(%rbp), %rdi
	jmp .Lleft

.Lhost_here:
	lea .Lhost(%rip), %rdi
	jmp .Lhosted

/*
 * A function that comes back to its own start by jumps alone is in a loop, which must not add a
 * frame on each turn. rdi holds the address that hooked functions return to.
 */
.Ltail_called:
	mov %rbp, %rsi
1:	mov (%rsi), %rsi
	cmp %r11, DESCRIPTOR(%rsi)
	je 2f
	cmp %rdi, 8(%rsi)
	je 1b
	mov ARGUMENTS + 8(%rbp), %rsi
	jmp .Lnew_call
2:	mov ARGUMENTS(%rbp), %rdi
	mov ARGUMENTS + 8(%rbp), %rsi
	.cfi_remember_state
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	jmp .Lpass
	.cfi_restore_state

.Lcarry:
	movzwl SITE_STACK_BYTES(%r11), %esi
	lea WIDEST_ALIGNMENT - 1(%rsi), %edi
	and $-WIDEST_ALIGNMENT, %edi
	sub %rdi, %rsp
	cmpw $0, SITE_IS_GUESS(%r11)
	je .Lcopy
	/* rdi becomes the number of bytes between the return address and the end of its page. */
	lea CALLERS_ARGUMENTS(%rbp), %edi
	neg %edi
	and $PAGE_BYTES - 1, %edi
	cmp %edi, %esi
	ja .Lcrosses_page
.Lcopy:
	sub $8, %esi
	jb 2f
1:	mov CALLERS_ARGUMENTS(%rbp, %rsi), %rdi
	mov %rdi, (%rsp, %rsi)
	sub $8, %esi
	jae 1b
2:	mov ARGUMENTS + 8(%rbp), %rsi
	jmp .Lcarried

/*
 * The stack may end with this page. Given no valid command, rt_sigprocmask changes nothing, but
 * first tells whether it could read its argument.
 */
.Lcrosses_page:
	push %rax
	push %r10
	push %rsi
	push %rdi
	lea CALLERS_ARGUMENTS(%rbp, %rdi), %rsi
	mov $-1, %edi
	xor %edx, %edx
	mov $8, %r10d
	mov $SYS_RT_SIGPROCMASK, %eax
	syscall
	pop %rdi
	pop %rsi
	cmp $-EFAULT, %rax
	cmove %edi, %esi
	pop %r10
	pop %rax
	mov ARGUMENTS + 16(%rbp), %rdx
	mov ARGUMENTS + 24(%rbp), %rcx
	mov DESCRIPTOR(%rbp), %r11
	jmp .Lcopy
	.cfi_endproc
	.size hook_entry, . - hook_entry

	.section .note.GNU-stack, "", @progbits
