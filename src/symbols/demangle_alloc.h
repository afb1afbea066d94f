/* For those of libiberty's demanglers that have no form with a callback. */
#pragma once

/* The name is from malloc. NULL if the demangler gives none, or memory runs out. */
char *demangle_allocating(char *(*demangler)(const char *mangled, int options),
			  const char *mangled);
