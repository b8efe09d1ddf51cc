/* One client that writes until its input ends, and fails at any error, loss or repeat. For each
 * line of input it waits for more writes, and then prints a line.
 *
 * Usage: load CONFIG */
#include <inttypes.h>
#include <stdio.h>

#include "tests/cluster/traffic.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    struct cluster cluster = {.config = argv[1]};
    struct traffic *traffic = traffic_start(&cluster, "/load");

    for (int c; (c = getchar()) != EOF;) {
        if (c != '\n')
            continue;
        traffic_await(traffic, 1000);
        puts("writing");
        fflush(stdout);
    }
    printf("%" PRIu64 " files, each once, and no error\n", traffic_finish(traffic));
    return 0;
}
