/* A configuration file that is being read. Private to config/. */
#ifndef CONFIG_LOADER_H
#define CONFIG_LOADER_H

#include "config/keys.h"

/* Where a section and each of its keys stand in the file; 0 for what is absent. */
struct lines {
    int heading;
    int keys[KEY_COUNT];
};

struct loader {
    struct config *config;
    const char *path;
    enum section section;
    struct lines *current; /* NULL before the first heading. */
    struct lines settings[SECTION_NODE];
    struct lines nodes[CONFIG_MAX_NODES];
    int faulty_line;
    struct cairn_error *err;
};

#define REFUSE(loader, ...) error_set((loader)->err, CAIRN_INVALID_ARGUMENT, __VA_ARGS__)
#define REFUSE_AT(loader, line, ...) ((loader)->faulty_line = (line), REFUSE(loader, __VA_ARGS__))

/* values.c. A node's key is set in the newest node. */
int loader_set_name(struct loader *loader, char *field, const char *value);
int loader_set_address(struct loader *loader, char *field, const char *value);
int loader_set_value(struct loader *loader, const struct key *key, const char *value);

/* etcd.c */
int loader_add_endpoint(struct loader *loader, void *field, char *text);
int loader_check_etcd(struct loader *loader);

/* rules.c */
int loader_check_rules(struct loader *loader);

#endif
