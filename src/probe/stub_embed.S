/* A stub's ELF image as data, followed by its size. It is empty where there is no stub. */
	.section .rodata
	.globl STUB_IMAGE, STUB_BYTES
	.balign 16
STUB_IMAGE:
#ifdef STUB_PATH
	.incbin STUB_PATH
#endif
1:	.balign 8
STUB_BYTES:
	.quad 1b - STUB_IMAGE

	.section .note.GNU-stack, "", %progbits
