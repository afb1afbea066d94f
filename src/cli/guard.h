/* Turning the signals that bad files cause into error messages. */
#pragma once

#include <signal.h>

/* For a file size limit. */
void guard_file_size(void);
/* For that, and for a mapped file that shrinks. */
void guard_mappings(void);
/* For damage to LMDB's own pages, and for an index that shrinks. Any other crash stays one. */
void guard_index(void);

typedef void fault_handler(int signal_number, siginfo_t *fault, void *context);

/* The same with a handler that does something first, and then calls guard_on_fault. */
void guard_index_with(fault_handler *handler);
fault_handler guard_on_fault;
