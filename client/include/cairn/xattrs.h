/* Extended attributes. A name starts with "user.", or for the superuser with "trusted.". Part of
 * cairn.h. */
#ifndef CAIRN_XATTRS_H
#define CAIRN_XATTRS_H

#include "files.h"

struct cairn_set_xattr_request {
    const char *path;
    const char *name;
    const void *value;
    size_t size;
    bool only_create;  /* One that is there is CAIRN_EXISTS. */
    bool only_replace; /* One that is not is CAIRN_NO_XATTR. */
};

int cairn_set_xattr(struct cairn *client, const struct cairn_set_xattr_request *request,
                    struct cairn_written *result, struct cairn_error *err);
void cairn_set_xattr_async(struct cairn *client, const struct cairn_set_xattr_request *request,
                           void *context, cairn_written_fn *done);

struct cairn_remove_xattr_request {
    const char *path;
    const char *name;
};

int cairn_remove_xattr(struct cairn *client, const struct cairn_remove_xattr_request *request,
                       struct cairn_written *result, struct cairn_error *err);
void cairn_remove_xattr_async(struct cairn *client,
                              const struct cairn_remove_xattr_request *request, void *context,
                              cairn_written_fn *done);

struct cairn_xattr {
    const char *name;
    const void *value; /* Any bytes. A NUL follows them, which `size` does not count. */
    size_t size;
};

struct cairn_xattrs {
    const struct cairn_xattr *xattrs; /* In the order of a listing. */
    size_t count;
};

typedef void cairn_xattrs_fn(void *context, const struct cairn_error *err,
                             const struct cairn_xattrs *xattrs);

struct cairn_get_xattrs_request {
    const char *path;
    const char *name; /* Default: all that the caller may see. */
};

int cairn_get_xattrs(struct cairn *client, const struct cairn_get_xattrs_request *request,
                     struct cairn_xattrs **result, struct cairn_error *err);
void cairn_get_xattrs_async(struct cairn *client, const struct cairn_get_xattrs_request *request,
                            void *context, cairn_xattrs_fn *done);

#endif
