#ifndef BASE_OPEN_FILES_H
#define BASE_OPEN_FILES_H

#include <stdint.h>

uint64_t open_files_limit(void);

/* Lets the process have as many descriptors as its hard limit allows. The soft one is often 1,024.
 */
void open_files_raise_limit(void);

#endif
