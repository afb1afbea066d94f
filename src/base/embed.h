/* Files that are compiled into the program. */
#pragma once

/* Defines `name` as the file's text. The path is from the top of the project. */
#define EMBED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");    \
	extern const char name[] __attribute__((visibility("hidden")))
