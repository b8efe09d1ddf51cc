/* The directory of a `cairn dev` cluster:
 *
 *   cluster.ini   written on the first run, and the user's from then on
 *   unformatted   written before it, and removed before the cluster takes its first write
 *   ID/           a node's data/, and its processes' logs and pid files
 *
 * Only `unformatted` allows a format. Without it, empty nodes mean that data has been lost. */
#ifndef TOOLS_CAIRN_DEV_DEV_DIR_H
#define TOOLS_CAIRN_DEV_DEV_DIR_H

#include "config/config.h"
#include "server/io/file.h"

#define DEV_DEFAULT_PORT 7400
#define DEV_MAX_NODES 9
#define DEV_DEFAULT_NODES 3
#define DEV_PORTS_PER_NODE 10

/* What the command line asks for; 0 where it does not say. */
struct dev_shape {
    unsigned port;
    unsigned nodes;
};

struct dev_dir {
    const char *path; /* Borrowed. */
    char *config_path;
    char *marker_path;
    struct file lock;
    bool is_new;
    bool is_unformatted;
    struct config config;
};

/* Creates or reopens the directory, and locks it. A shape that its configuration contradicts fails
 * with CAIRN_INVALID_ARGUMENT. Call dev_dir_close even if this fails. */
int dev_dir_open(struct dev_dir *dir, const char *path, struct dev_shape shape,
                 struct cairn_error *err);
void dev_dir_close(struct dev_dir *dir);

int dev_dir_mark_formatted(struct dev_dir *dir, struct cairn_error *err);

/* Takes back a configuration that this run wrote, so that the next may choose other ports. */
void dev_dir_abandon_if_new(struct dev_dir *dir);

/* The port of an address from the configuration. */
uint16_t dev_port_of(const char *address);

#endif
