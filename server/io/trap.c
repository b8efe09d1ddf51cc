#include "server/io/trap.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

/* A signal handler has no argument to find these by. */
static struct {
    char path[PATH_MAX];
    char message[2 * CAIRN_MESSAGE_SIZE];
    struct sigaction old_segv, old_bus;
} trap;

void trap_spring(void)
{
    if (trap.message[0] == '\0')
        return;
    ssize_t ignored = write(STDERR_FILENO, trap.message, strlen(trap.message));
    (void)ignored;
    _exit(EXIT_FAILURE);
}

/* A handler may use neither stdio nor strtoul. Cuts a line that is too long. */
static bool read_line(int fd, char *line, size_t capacity)
{
    size_t size = 0;

    for (char next; read(fd, &next, 1) == 1;) {
        if (next == '\n') {
            line[size] = '\0';
            return true;
        }
        if (size + 1 < capacity)
            line[size++] = next;
    }
    return false;
}

/* Also takes the character after the number. */
static uintptr_t take_hex(const char **text)
{
    uintptr_t value = 0;

    for (char digit; (digit = *(*text)++) >= '0';)
        value = value * 16 + (uintptr_t)(digit >= 'a' ? digit - 'a' + 10 : digit - '0');
    return value;
}

/* Asks the kernel, because LMDB does not say where it maps a file. A line is "START-END ... PATH".
 */
static bool is_in_trapped_map(uintptr_t address)
{
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    char line[PATH_MAX + 128] = "";
    bool is_trapped = false;

    while (!is_trapped && read_line(maps, line, sizeof line)) {
        const char *rest = line;
        uintptr_t start = take_hex(&rest);
        uintptr_t end = take_hex(&rest);
        is_trapped = address >= start && address < end && strstr(rest, trap.path) != NULL;
    }
    close(maps);
    return is_trapped;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    bool was_sent = info->si_code <= 0;

    (void)context;
    if (!was_sent && is_in_trapped_map((uintptr_t)info->si_addr))
        trap_spring();
    /* A real fault happens again on return. */
    sigaction(number, number == SIGSEGV ? &trap.old_segv : &trap.old_bus, NULL);
    if (was_sent)
        (void)raise(number);
}

void trap_set(const char *path, const char *message)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};

    (void)snprintf(trap.path, sizeof trap.path, "%s", path);
    (void)snprintf(trap.message, sizeof trap.message, "cairn: %s\n", message);
    CHECK(sigaction(SIGSEGV, &action, &trap.old_segv) == 0);
    CHECK(sigaction(SIGBUS, &action, &trap.old_bus) == 0);
}
