#include "server/io/trap.h"

#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/check.h"
#include "server/io/relaunch.h"

#define MAX_FRAMES 32

/* A signal handler has no argument to find these by. */
static struct trap armed;
static struct sigaction old_actions[NSIG];

static void write_line(int fd, const char *text)
{
    ssize_t ignored = write(fd, text, strlen(text)) + write(fd, "\n", 1);

    (void)ignored;
}

static _Noreturn void spring(void)
{
    int marker = open(armed.marker, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    write_line(STDERR_FILENO, armed.message);
    if (marker >= 0) {
        write_line(marker, armed.message);
        relaunch();
    }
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
static bool any_is_in_map_of(const char *path, void *const *addresses, int count)
{
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    char line[PATH_MAX + 128] = "";
    bool is_found = false;

    while (!is_found && read_line(maps, line, sizeof line)) {
        const char *rest = line;
        uintptr_t start = take_hex(&rest);
        uintptr_t end = take_hex(&rest);
        for (int i = 0; i < count && strstr(rest, path) != NULL; i++)
            is_found |= (uintptr_t)addresses[i] >= start && (uintptr_t)addresses[i] < end;
    }
    close(maps);
    return is_found;
}

static bool is_in_library(void)
{
    void *frames[MAX_FRAMES];

    return any_is_in_map_of(armed.library, frames, backtrace(frames, MAX_FRAMES));
}

static void on_crash(int number, siginfo_t *info, void *context)
{
    /* Threads that crash together must not take each other's marker for an old one. */
    static atomic_flag is_sprung = ATOMIC_FLAG_INIT;
    bool was_sent = info->si_code <= 0;

    (void)context;
    if (was_sent ? info->si_pid == getpid() && is_in_library()
                 : any_is_in_map_of(armed.file, &info->si_addr, 1) || is_in_library()) {
        while (atomic_flag_test_and_set(&is_sprung))
            pause();
        spring();
    }
    /* A real fault happens again on return. */
    sigaction(number, &old_actions[number], NULL);
    if (was_sent)
        (void)raise(number);
}

void trap_set(const struct trap *trap)
{
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    /* A relaunched process would inherit a blocked signal. */
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_NODEFER};
    void *frame;

    armed = *trap;
    (void)backtrace(&frame, 1); /* Its first call loads a library, which a handler must not. */
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        CHECK(sigaction(numbers[i], &action, &old_actions[numbers[i]]) == 0);
}
