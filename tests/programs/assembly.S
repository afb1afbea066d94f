/* x86-64 functions without CFI. Each counts %rdi down. */
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name
#define SPIN 9: dec %rdi; jnz 9b

	.text
FUNCTION(plain)
	SPIN
	ret
END(plain)

FUNCTION(pushing)
	push	%rbp
	push	%rbx
	sub	$40, %rsp
	xor	%ebp, %ebp
	SPIN
	add	$40, %rsp
	pop	%rbx
	pop	%rbp
	ret
END(pushing)

/* It keeps the old stack pointer on the new stack. */
FUNCTION(aligned)
	mov	%rsp, %rax
	sub	$200, %rsp
	and	$-64, %rsp
	mov	%rax, 16(%rsp)
	xor	%eax, %eax
	SPIN
	mov	16(%rsp), %rsp
	ret
END(aligned)

/* It calls with the stack unaligned. */
FUNCTION(calling)
	call	plain
	ret
END(calling)

/* Loops push and pop, so only %rbx says where the frame is. */
FUNCTION(counted)
	push	%rbx
	mov	%rsp, %rbx
	mov	$5, %ecx
1:	push	%rcx
	loop	1b
	SPIN
	mov	%rbx, %rsp
	pop	%rbx
	ret
END(counted)

	.globl	unlabelled
unlabelled:
	push	%r12
	SPIN
	pop	%r12
	ret

/* As glibc's clone3 does. */
FUNCTION(after_its_cfi)
	.cfi_startproc
	nop
	.cfi_endproc
	SPIN
	ret
END(after_its_cfi)

FUNCTION(endless)
	push	%rbx
	sub	$32, %rsp
	call	plain
	xor	%edi, %edi
	call	_exit@PLT
END(endless)

/* Where its return address should be lies the address of a function. */
FUNCTION(misleading)
	lea	pushing + 1(%rip), %rax
	xchg	%rax, (%rsp)
	SPIN
	xchg	%rax, (%rsp)
	ret
END(misleading)
	.section .note.GNU-stack, "", @progbits
