/* A shell command, folded into lines that can be copied from a terminal and run. */
#pragma once

#include "base/text.h"

/*
 * `command` has no other quoting than that of text_shell_word. Each line of `out` ends with a line
 * feed and takes at most `columns`, which is 16 or more. The lines are ASCII without control
 * characters: any other byte is written as $'\xNN'.
 */
void command_fold(const char *command, size_t columns, struct text *out);
