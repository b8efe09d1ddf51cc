/* The command of `cairn watch --exec`. */
#ifndef TOOLS_CAIRN_FEED_TRIGGER_H
#define TOOLS_CAIRN_FEED_TRIGGER_H

#include "base/bytes.h"

/* Runs it with /bin/sh and `input` on stdin, again and again until it exits with 0. Call it with
 * interrupts held; it lets them through while it pauses. */
void trigger_fire(const char *command, struct bytes input);

#endif
