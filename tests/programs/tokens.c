/* Loops, a jump table, inlining, recursion, tail calls, and calls through pointers and the PLT. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

static int is_digit(int c)
{
	return c >= '0' && c <= '9';
}

static APART long number(const char **text)
{
	long value = 0;

#ifdef __x86_64__
	/* A jump into an instruction, and a call that goes straight on. */
	__asm__ volatile("testq %%rsp, %%rsp; jz 1f; lock; 1: orl $0, (%%rsp);"
			 "subq $128, %%rsp; call 2f; 2: addq $136, %%rsp" ::
				 : "cc");
#endif
	while (is_digit(**text))
		value = 10 * value + *(*text)++ - '0';
	return value;
}

static APART long apply(int operation, long left, long right)
{
	switch (operation) {
	case '%':
		return right ? left % right : 0;
	case '&':
		return left & right;
	case '*':
		return left * right;
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '/':
		return right ? left / right : 0;
	default:
		return printf("%c?\n", operation);
	}
}

static APART long evaluate(const char **text) // NOLINT(misc-no-recursion)
{
	long value = 0;

	for (int operation = '+'; operation && operation != ')';
	     operation = (unsigned char)*(*text)++) {
		if (**text == '(') {
			++*text;
			value = apply(operation, value, evaluate(text));
		} else {
			value = apply(operation, value, number(text));
		}
	}
	return value;
}

static long (*volatile evaluator)(const char **) = evaluate;

int main(int count, char **words)
{
	for (int i = 1; i < count; i++) {
		const char *text = words[i];

		if (strlen(text) > 1000)
			exit(1);
		printf("%ld\n", i % 2 ? evaluator(&text) : evaluate(&text));
	}
	return 0;
}
