#include "tools/cairn/dev/child.h"

#include <dirent.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "tools/cairn/local_file.h"

#define EXEC_FAILED 127

static _Noreturn void become(const struct child *child, pid_t parent, int log_fd,
                             const char *config_path)
{
    /* By its real path, so that ps calls it "cairn" and not "exe". */
    char *program = realpath("/proc/self/exe", NULL);
    sigset_t none;

    sigemptyset(&none);
    /* A group of its own keeps Ctrl-C from it, so that we can stop the children in order. */
    if (program != NULL && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        setpgid(0, 0) == 0 && dup2(log_fd, STDOUT_FILENO) >= 0 &&
        dup2(log_fd, STDERR_FILENO) >= 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0)
        execl(program, program, child->command, "--config", config_path, "--node", child->node_id,
              NULL);
    perror("cannot start");
    _exit(EXEC_FAILED);
}

static int spawn(struct child *child, const char *config_path, struct cairn_error *err)
{
    int log_fd = open(child->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    pid_t parent = getpid();

    if (log_fd < 0)
        return error_from_errno(err, "cannot open %s", QUOTED_STRING(child->log_path));
    child->log_start = lseek(log_fd, 0, SEEK_END);
    pid_t pid = fork();
    if (pid == 0)
        become(child, parent, log_fd, config_path);
    int rc = pid > 0 ? 0 : error_from_errno(err, "cannot start a %s", child->command);
    child->pid = MAX(pid, 0);
    close(log_fd);
    return rc;
}

int child_start(struct child *child, const char *dir, const char *config_path,
                struct cairn_error *err)
{
    char pid_text[16];

    child->log_path = must_format("%s/%s/%s.log", dir, child->node_id, child->command);
    child->pid_path = must_format("%s/%s/%s.pid", dir, child->node_id, child->command);
    TRY(local_make_parents(child->log_path, err));
    TRY(spawn(child, config_path, err));
    snprintf(pid_text, sizeof pid_text, "%d\n", child->pid);
    return local_write_file(child->pid_path, pid_text, err);
}

void child_free(struct child *child)
{
    free(child->log_path);
    free(child->pid_path);
}

bool child_reap(struct child *child)
{
    if (child->pid == 0 || waitpid(child->pid, &child->wait_status, WNOHANG) != child->pid)
        return false;
    child->pid = 0;
    unlink(child->pid_path); /* The number may soon be another process's. */
    return true;
}

bool child_ended_well(const struct child *child)
{
    return WIFEXITED(child->wait_status)
               ? WEXITSTATUS(child->wait_status) == 0
               : WTERMSIG(child->wait_status) == SIGTERM || WTERMSIG(child->wait_status) == SIGINT;
}

/* It may point into `tail`. */
static const char *last_log_line(const struct child *child, char *tail, size_t capacity)
{
    int fd = open(child->log_path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return "(no log)";
    off_t start = lseek(fd, 0, SEEK_END) - (off_t)capacity + 1;
    ssize_t size = pread(fd, tail, capacity - 1, MAX(start, child->log_start));
    close(fd);
    while (size > 0 && tail[size - 1] == '\n')
        size--;
    if (size <= 0)
        return "(nothing)";
    tail[size] = '\0';
    const char *newline = strrchr(tail, '\n');
    return newline != NULL ? newline + 1 : tail;
}

int child_describe_end(const struct child *child, struct cairn_error *err)
{
    char tail[CAIRN_MESSAGE_SIZE];

    if (WIFSIGNALED(child->wait_status))
        return error_set(err, CAIRN_IO, "the %s of %s was ended by signal %d; its log is %s",
                         child->command, child->node_id, WTERMSIG(child->wait_status),
                         QUOTED_STRING(child->log_path));
    return error_set(err, CAIRN_IO, "the %s of %s exited with status %d; %s ends with: %s",
                     child->command, child->node_id, WEXITSTATUS(child->wait_status),
                     QUOTED_STRING(child->log_path), last_log_line(child, tail, sizeof tail));
}

static bool has_socket(pid_t pid, const char *inode)
{
    char *path = must_format("/proc/%d/fd", pid);
    char *wanted = must_format("socket:[%s]", inode);
    DIR *fds = opendir(path);
    bool found = false;

    for (const struct dirent *fd; fds != NULL && !found && (fd = readdir(fds)) != NULL;) {
        char target[64] = "";
        found = readlinkat(dirfd(fds), fd->d_name, target, sizeof target - 1) > 0 &&
                strcmp(target, wanted) == 0;
    }
    if (fds != NULL)
        closedir(fds);
    free(wanted);
    free(path);
    return found;
}

/* proc(5) describes the table. Its columns 2, 4 and 10 are ADDRESS:PORT, state and inode. */
static bool listens_in(const char *table_path, pid_t pid, uint16_t port)
{
    FILE *table = fopen(table_path, "re");
    char line[256];
    bool found = false;

    if (table == NULL)
        return false;
    while (!found && fgets(line, sizeof line, table) != NULL) {
        char local_port[5];
        char state[3];
        char inode[24];
        found = sscanf(line, "%*s %*[0-9A-F]:%4s %*s %2s %*s %*s %*s %*s %*s %23s", local_port,
                       state, inode) == 3 &&
                strtoul(local_port, NULL, 16) == port && strtoul(state, NULL, 16) == TCP_LISTEN &&
                has_socket(pid, inode);
    }
    fclose(table);
    return found;
}

bool child_listens(const struct child *child, uint16_t port)
{
    return listens_in("/proc/net/tcp6", child->pid, port) ||
           listens_in("/proc/net/tcp", child->pid, port);
}
