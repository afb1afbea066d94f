/* x86-64: main spins after DW_CFA_restore_state, and then in the epilogue that comes before it. */
	.text
	.type	spin, @function
spin:	.cfi_startproc
	sub	$40, %rsp
	.cfi_def_cfa_offset 48
	mov	$200000000, %ecx
	test	%edi, %edi
	jnz	2f
	add	$40, %rsp
	.cfi_remember_state
	.cfi_def_cfa_offset 8
1:	dec	%ecx
	jnz	1b
	ret
	.cfi_restore_state
2:	dec	%ecx
	jnz	2b
	add	$40, %rsp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size	spin, . - spin

	.globl	main
	.type	main, @function
main:	.cfi_startproc
	mov	$1, %edi
	call	spin
	xor	%edi, %edi
	call	spin
	xor	%eax, %eax
	ret
	.cfi_endproc
	.size	main, . - main
	.section .note.GNU-stack, "", @progbits
