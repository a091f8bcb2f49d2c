/* The stub's ELF image as data, between two labels. It is empty where there is no stub. */
	.section .rodata
	.globl dpdk_stub_image, dpdk_stub_image_end
	.balign 16
dpdk_stub_image:
#ifdef STUB_PATH
	.incbin STUB_PATH
#endif
dpdk_stub_image_end:

	.section .note.GNU-stack, "", %progbits
