/* `cairn bench`: a load generator that uses only libcairn's public calls. */
#ifndef TOOLS_BENCH_BENCH_H
#define TOOLS_BENCH_BENCH_H

/* argv[0] names the command in messages, and its arguments follow. Returns the exit code. */
int bench_main(int argc, char **argv);

#endif
