#include "tools/cairn/dev/dev_dir.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "config/address.h"
#include "tools/cairn/accounts.h"
#include "tools/cairn/local_file.h"

uint16_t dev_port_of(const char *address)
{
    struct address parsed;
    struct cairn_error err;

    CHECK(address_parse(address, &parsed, &err) == 0);
    return parsed.port;
}

static int lock(struct dev_dir *dir, struct cairn_error *err)
{
    TRY(file_open(&dir->lock, dir->path, FILE_READ, err));
    int rc = file_lock(&dir->lock, err);
    if (rc != CAIRN_WRONG_STATE)
        return rc;
    return error_set(err, CAIRN_WRONG_STATE,
                     "another `cairn dev` is running in %s; stop it, or choose another --dir and "
                     "--port",
                     QUOTED_STRING(dir->path));
}

static int write_config(const struct dev_dir *dir, struct dev_shape shape, struct cairn_error *err)
{
    struct accounts accounts = {0};
    char text[4096];
    int size =
        snprintf(text, sizeof text,
                 "# Written by the first `cairn dev` here. Later runs keep your changes.\n\n"
                 "[cluster]\nname = dev\n\n"
                 "[hadoop]\nclient_networks = 127.0.0.0/8\ndatanode_networks = 127.0.0.0/8\n\n"
                 "[namespace]\n# So that grpcurl needs no cairn-user header.\n"
                 "anonymous_user = %.255s\n",
                 accounts_user(&accounts, geteuid()));

    accounts_free(&accounts);
    for (unsigned i = 0; i < shape.nodes; i++) {
        unsigned port = shape.port + DEV_PORTS_PER_NODE * i;
        size += snprintf(text + size, sizeof text - (size_t)size,
                         "\n[node n%u]\nclient_address = 127.0.0.1:%u\n"
                         "peer_address = 127.0.0.1:%u\nhttp_address = 127.0.0.1:%u\n"
                         "hadoop_address = 127.0.0.1:%u\ndata_dir = n%u/data\n",
                         i + 1, port, port + 1, port + 2, port + 3, i + 1);
        CHECK((size_t)size < sizeof text);
    }
    return local_write_file(dir->config_path, text, err);
}

static int create(struct dev_dir *dir, struct dev_shape shape, struct cairn_error *err)
{
    if (!dir->is_unformatted && path_exists_in(dir->path, "n1/data"))
        return error_set(err, CAIRN_WRONG_STATE,
                         "%s holds a cluster's data but no cluster.ini; put that back, or delete "
                         "the directory to start again",
                         QUOTED_STRING(dir->path));
    shape.port = shape.port != 0 ? shape.port : DEV_DEFAULT_PORT;
    shape.nodes = shape.nodes != 0 ? shape.nodes : DEV_DEFAULT_NODES;
    TRY(local_write_file(dir->marker_path, "The next `cairn dev` here may format the cluster.\n",
                         err));
    TRY(path_sync_name(dir->marker_path, err));
    dir->is_new = true;
    dir->is_unformatted = true;
    return write_config(dir, shape, err);
}

static int check_shape(const struct dev_dir *dir, struct dev_shape shape, struct cairn_error *err)
{
    size_t nodes = dir->config.node_count;
    unsigned port = dev_port_of(dir->config.nodes[0].client_address);

    if ((shape.nodes == 0 || shape.nodes == nodes) && (shape.port == 0 || shape.port == port))
        return 0;
    return error_set(err, CAIRN_INVALID_ARGUMENT,
                     "%s describes --nodes %zu --port %u; leave those options out to carry on with "
                     "that cluster, or choose another --dir",
                     QUOTED_STRING(dir->config_path), nodes, port);
}

int dev_dir_open(struct dev_dir *dir, const char *path, struct dev_shape shape,
                 struct cairn_error *err)
{
    *dir = (struct dev_dir){
        .path = path,
        .config_path = must_format("%s/cluster.ini", path),
        .marker_path = must_format("%s/unformatted", path),
    };
    TRY(local_make_parents(dir->config_path, err));
    TRY(lock(dir, err));
    dir->is_unformatted = access(dir->marker_path, F_OK) == 0;
    if (access(dir->config_path, F_OK) != 0 && errno == ENOENT)
        TRY(create(dir, shape, err));
    TRY(config_load(&dir->config, dir->config_path, err));
    return check_shape(dir, shape, err);
}

void dev_dir_close(struct dev_dir *dir)
{
    file_close(&dir->lock);
    free(dir->config_path);
    free(dir->marker_path);
}

int dev_dir_mark_formatted(struct dev_dir *dir, struct cairn_error *err)
{
    if (unlink(dir->marker_path) != 0)
        return error_from_errno(err, "cannot remove %s", QUOTED_STRING(dir->marker_path));
    dir->is_unformatted = false;
    return path_sync_name(dir->marker_path, err);
}

void dev_dir_abandon_if_new(struct dev_dir *dir)
{
    if (dir->is_new)
        unlink(dir->config_path);
}
