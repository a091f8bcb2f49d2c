/* A 32-bit program that waits to be killed. */
	.text
	.globl _start
_start:
	mov $29, %eax /* pause */
	int $0x80
	jmp _start

	.section .note.GNU-stack, "", @progbits
