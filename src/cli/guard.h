/* Turning the signals that bad files cause into error messages. */
#pragma once

/* For a file size limit. */
void guard_file_size(void);
/* For that, and for a mapped file that shrinks. */
void guard_mappings(void);
/* For damage to LMDB's own pages, and for an index that shrinks. Any other crash stays one. */
void guard_index(void);
