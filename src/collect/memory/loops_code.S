/*
 * The loops of loops.h, in assembly so that no compiler, optimisation level or sanitizer changes
 * what they move. Every one takes (a, b, c, d, bytes), and stores only to a.
 * Register 7 holds a constant that is not 0, since some CPUs skip stores of zeros.
 */
	.text

.macro ENTRY name
	.globl \name
	.type \name, %function
	.balign 64
\name:
.endm

#ifdef __x86_64__

#define A %rdi
#define B %rsi
#define C %rdx
#define D %rcx

.macro BEGIN name, v, r
	ENTRY \name
	endbr64
	\v\()movapd filler(%rip), %\r\()mm7
	xor %eax, %eax
	.balign 32
1:
.endm

.macro END v, step
	add $\step, %rax
	cmp %r8, %rax
	jb 1b
	sfence
	.ifc \v, v
	vzeroupper
	.endif
	ret
.endm

.macro STORING set, suffix, store, v, r, width
	BEGIN \set\()_write\suffix, \v, \r
	.irp i, 0, 1, 2, 3
	\v\store %\r\()mm7, \i * \width(A, %rax)
	.endr
	END \v, 4*\width

	BEGIN \set\()_copy\suffix, \v, \r
	.irp i, 0, 1, 2, 3
	\v\()movapd \i * \width(B, %rax), %\r\()mm\i
	.endr
	.irp i, 0, 1, 2, 3
	\v\store %\r\()mm\i, \i * \width(A, %rax)
	.endr
	END \v, 4*\width

	BEGIN \set\()_triad\suffix, \v, \r
	.irp i, 0, 1, 2, 3
	.ifc \v, v
	vmulpd \i * \width(C, %rax), %\r\()mm7, %\r\()mm\i
	vaddpd \i * \width(B, %rax), %\r\()mm\i, %\r\()mm\i
	.else
	movapd \i * \width(C, %rax), %xmm\i
	mulpd %xmm7, %xmm\i
	addpd \i * \width(B, %rax), %xmm\i
	.endif
	.endr
	.irp i, 0, 1, 2, 3
	\v\store %\r\()mm\i, \i * \width(A, %rax)
	.endr
	END \v, 4*\width
.endm

.macro LOOPS set, v, r, width
	BEGIN \set\()_read, \v, \r
	.irp i, 0, 1, 2, 3
	\v\()movapd \i * \width(A, %rax), %\r\()mm\i
	.endr
	END \v, 4*\width

	BEGIN \set\()_read_4, \v, \r
	.irp stream, A, B, C, D
	\v\()movapd (\stream, %rax), %\r\()mm0
	.endr
	END \v, \width

	STORING \set, , movapd, \v, \r, \width
	STORING \set, _nt, movntpd, \v, \r, \width
.endm

	LOOPS avx512, v, z, 64
	LOOPS avx, v, y, 32
	LOOPS sse2, , x, 16

	.section .rodata
	.balign 64
filler:
	.rept 8
	.double 0.5
	.endr

#else

	.arch armv8.2-a+sve

.macro BEGIN name, set
	ENTRY \name
	.ifc \set, sve
	ptrue p0.d
	fmov z7.d, #0.5
	rdvl x5, #4
	.else
	fmov v7.2d, #0.5
	mov x5, #64
	.endif
1:
.endm

.macro END
	.irp stream, x0, x1, x2, x3
	add \stream, \stream, x5
	.endr
	subs x4, x4, x5
	b.gt 1b
	ret
.endm

/* Each moves four vectors between a stream and four registers. */
.macro LOAD set, stream, p, q, r, s
	.ifc \set, sve
	ld1d z\p\().d, p0/z, [\stream]
	ld1d z\q\().d, p0/z, [\stream, #1, mul vl]
	ld1d z\r\().d, p0/z, [\stream, #2, mul vl]
	ld1d z\s\().d, p0/z, [\stream, #3, mul vl]
	.else
	ldp q\p, q\q, [\stream]
	ldp q\r, q\s, [\stream, #32]
	.endif
.endm

.macro STORE set, store, p, q, r, s
	.ifc \set, sve
	\store z\p\().d, p0, [x0]
	\store z\q\().d, p0, [x0, #1, mul vl]
	\store z\r\().d, p0, [x0, #2, mul vl]
	\store z\s\().d, p0, [x0, #3, mul vl]
	.else
	\store q\p, q\q, [x0]
	\store q\r, q\s, [x0, #32]
	.endif
.endm

.macro ADD_PRODUCT set, i
	.ifc \set, sve
	fmla z\i\().d, p0/m, z2\i\().d, z7.d
	.else
	fmla v\i\().2d, v2\i\().2d, v7.2d
	.endif
.endm

.macro STORING set, suffix, store
	BEGIN \set\()_write\suffix, \set
	STORE \set, \store, 7, 7, 7, 7
	END

	BEGIN \set\()_copy\suffix, \set
	LOAD \set, x1, 0, 1, 2, 3
	STORE \set, \store, 0, 1, 2, 3
	END

	BEGIN \set\()_triad\suffix, \set
	LOAD \set, x1, 0, 1, 2, 3
	LOAD \set, x2, 20, 21, 22, 23
	.irp i, 0, 1, 2, 3
	ADD_PRODUCT \set, \i
	.endr
	STORE \set, \store, 0, 1, 2, 3
	END
.endm

.macro LOOPS set, store, store_nt
	BEGIN \set\()_read, \set
	LOAD \set, x0, 0, 1, 2, 3
	END

	BEGIN \set\()_read_4, \set
	.irp stream, x0, x1, x2, x3
	LOAD \set, \stream, 0, 1, 2, 3
	.endr
	END

	STORING \set, , \store
	STORING \set, _nt, \store_nt
.endm

	LOOPS sve, st1d, stnt1d
	LOOPS neon, stp, stnp

#endif

	.section .note.GNU-stack, "", %progbits
