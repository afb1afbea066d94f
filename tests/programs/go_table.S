/* The tables of a 64-bit Go 1.20 program with one function, whose second half is an inlined call. */
	.text
	.globl _start
_start:	.fill 64

	.section .gopclntab, "a"
header:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 1, 1, _start
	.quad names - header, units - header, files - header, values - header, entries - header
names:	.asciz "main.main", "main.step"
units:	.long 0
files:	.asciz "main.go"
values:	.byte 0
sizes:	.byte 2, 4, 48, 60, 0
file:	.byte 2, 64, 0
lines:	.byte 20, 32, 9, 32, 0
calls:	.byte 0, 32, 2, 32, 0
entries: .long 0, record - entries, 64
record:	.long 0, 0, 0, 0, sizes - values, file - values, lines - values, 3, 0, 9
	.byte 0, 0, 0, 4
	.long 0, 0, calls - values
	.long -1, -1, -1, 0
inlined: .long 0, 10, 8, 4
sections: .quad 0, 64, _start

	.data
	.balign 8
	.quad header, names
	.fill 20, 8
	.quad _start
	.fill 17, 8
	.quad inlined, sections, 1, 1
