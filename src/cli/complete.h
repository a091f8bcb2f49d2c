/* `whystall --complete WORD...`, which the shells' completions in packaging/ ask. */
#pragma once

/*
 * Prints what may stand in place of the last word. Each line is a word, a tab and its meaning, or
 * else a colon and what the shell should list itself: files, programs, pids, interfaces or hosts.
 */
void complete(int count, char **words);
