/* Built into a small library with something of all that the unwinder reads, to seed its fuzzer. */
#define SEPARATE __attribute__((noinline))
#define CFI(bytes) __asm__ volatile(".cfi_escape " bytes "\nnop\nnop\nnop\nnop\nnop\nnop")

int imported(int number);

static inline __attribute__((always_inline)) int inlined(int number)
{
	return imported(number) * 3;
}

SEPARATE static int with_frame_pointer(int size, double share)
{
	volatile char *bytes = __builtin_alloca(size);

	return inlined(bytes[0] = (char)share) + 1;
}

SEPARATE int with_expressions(int number) __asm__("_ZN3net5parseEi");
int with_expressions(int number)
{
	/* The frame is at *(r7 + 8) + 16. */
	CFI("0x0f, 5, 0x77, 8, 0x06, 0x23, 16");
	/* It is at r7 + 8 + ((r16 & 15) >= 11) * 8, as in a PLT. */
	CFI("0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22");
	/* r6 is saved at r6, and r3 has the value 200 / 7. */
	CFI("0x10, 6, 2, 0x76, 0, 0x16, 3, 4, 0x08, 200, 0x37, 0x1b");
	return inlined(number);
}

static void *choose(void)
{
	return with_expressions;
}

int chosen(int number) __attribute__((ifunc("choose")));

int entry(int number)
{
	return with_frame_pointer(number, 2) + chosen(number);
}
