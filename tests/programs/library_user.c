/* Spends its time in the C library, in two threads. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	WORDS = 200
};

static volatile int sink;

static int compare(const void *a, const void *b)
{
	int order = strcmp(a, b);

	sink++;
	return order;
}

__attribute__((noinline)) static void work(void)
{
	char(*words)[16] = calloc(WORDS, sizeof(*words));

	for (int round = 0; words && round < 400; round++) {
		for (int i = 0; i < WORDS; i++)
			snprintf(words[i], sizeof(*words), "%d", i * 7919 % 1009);
		qsort(words, WORDS, sizeof(*words), compare);
	}
	free(words);
}

static void *thread(void *unused)
{
	work();
	return unused;
}

int main(void)
{
	pthread_t other;

	if (pthread_create(&other, NULL, thread, NULL))
		return 1;
	work();
	return pthread_join(other, NULL);
}
