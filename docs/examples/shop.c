/* The program of the guide. It takes orders, and each of its three modes is slow in another way. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))

enum {
	CUSTOMERS = 4000,
	WORKERS = 3
};

static struct customer {
	unsigned id, spent;
} customers[CUSTOMERS];

static pthread_mutex_t books = PTHREAD_MUTEX_INITIALIZER;

NAMED static struct customer *find_customer(unsigned id)
{
	for (int i = 0; i < CUSTOMERS; i++)
		if (customers[i].id == id)
			return &customers[i];
	return NULL;
}

NAMED static unsigned checksum(unsigned order, int rounds)
{
	for (int i = 0; i < rounds; i++)
		order = order * 2654435761U ^ order >> 13;
	return order;
}

NAMED static unsigned parse_order(unsigned order)
{
#ifdef AUDIT
	return checksum(order, 900) % 100;
#else
	return checksum(order, 150) % 100;
#endif
}

NAMED static void add_order(unsigned order)
{
	unsigned price = parse_order(order);

	find_customer(order * 7919 % CUSTOMERS)->spent += price;
}

NAMED static void import_orders(unsigned count)
{
	for (unsigned order = 0; order < count; order++)
		add_order(order);
}

/* The sleep stands for a slow disk. */
NAMED static void write_backup(void)
{
	pthread_mutex_lock(&books);
	usleep(40000);
	pthread_mutex_unlock(&books);
}

NAMED static void *run_backups(void *unused)
{
	pthread_setname_np(pthread_self(), "backup");
	for (;;) {
		write_backup();
		usleep(4000);
	}
	return unused;
}

NAMED static void take_order(unsigned order)
{
	pthread_mutex_lock(&books);
	add_order(order);
	pthread_mutex_unlock(&books);
}

NAMED static void *run_worker(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	for (unsigned order = 0; order < 40; order++) {
		take_order(order);
		usleep(1000);
	}
	return unused;
}

NAMED static void serve(void)
{
	pthread_t backup, workers[WORKERS];

	pthread_create(&backup, NULL, run_backups, NULL);
	for (int i = 0; i < WORKERS; i++)
		pthread_create(&workers[i], NULL, run_worker, NULL);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
}

NAMED static void save_receipt(unsigned order)
{
	int file = open("receipts.txt", O_WRONLY | O_CREAT | O_APPEND, 0644);

	if (access("receipt.template", R_OK) != 0)
		dprintf(file, "order %u\n", order);
	if (order % 50 == 0)
		fsync(file);
	close(file);
}

int main(int count, char **arguments)
{
	const char *mode = count > 1 ? arguments[1] : "";

	for (unsigned i = 0; i < CUSTOMERS; i++)
		customers[i].id = i;
	if (strcmp(mode, "import") == 0)
		import_orders(600000);
	if (strcmp(mode, "serve") == 0)
		serve();
	for (unsigned order = 0; strcmp(mode, "receipts") == 0 && order < 500; order++)
		save_receipt(order);
	return 0;
}
