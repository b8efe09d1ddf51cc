/* SIGINT and SIGTERM, for commands that block in libcairn. A signal ends the process at once,
 * except between interrupt_hold and interrupt_release. Even there a second one does, and so does
 * the passing of 10 s. */
#ifndef TOOLS_CAIRN_INTERRUPT_H
#define TOOLS_CAIRN_INTERRUPT_H

#include <stdbool.h>

/* A command that has no other end exits with 0. One that is cut short dies of the signal. */
void interrupt_catch(bool is_usual_end);

void interrupt_hold(void);
bool interrupt_is_pending(void);

/* Does not return if a signal is pending, so flush first. */
void interrupt_release(void);

#endif
