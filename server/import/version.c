#include "server/import/version.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "config/ini_file.h"
#include "server/import/small_file.h"
#include "server/io/file.h"

#define ESCAPED "\\:=#!" /* What Java puts a backslash before. */

enum property {
    PROPERTY_TYPE,
    PROPERTY_LAYOUT,
    PROPERTY_NAMESPACE_ID,
    PROPERTY_CREATED,
    PROPERTY_CLUSTER_ID,
    PROPERTY_POOL_ID,
    PROPERTY_COUNT,
};

static const char *const keys[PROPERTY_COUNT] = {
    "storageType", "layoutVersion", "namespaceID", "cTime", "clusterID", "blockpoolID",
};

struct properties {
    char values[PROPERTY_COUNT][POOL_NAME_MAX_SIZE + 1];
    struct cairn_error *err;
};

static int on_heading(void *context, int line, const char *title)
{
    (void)line;
    return error_set(((struct properties *)context)->err, CAIRN_DAMAGED,
                     "the heading %s does not belong here", QUOTED_STRING(title));
}

static int unescape(char *to, const char *key, const char *value, struct cairn_error *err)
{
    for (size_t size = 0; *value != '\0'; value++) {
        if (*value == '\\' && (*++value == '\0' || strchr(ESCAPED, *value) == NULL))
            return error_set(err, CAIRN_UNSUPPORTED, "%s has an escape that Cairn cannot read",
                             key);
        if (size == POOL_NAME_MAX_SIZE)
            return error_set(err, CAIRN_LIMIT_EXCEEDED, "%s has over %zu bytes", key, size);
        to[size++] = *value;
    }
    return 0;
}

static int on_entry(void *context, int line, const char *key, const char *value)
{
    struct properties *properties = context;

    (void)line;
    for (size_t i = 0; i < PROPERTY_COUNT; i++) {
        if (strcasecmp(key, keys[i]) != 0)
            continue;
        if (properties->values[i][0] != '\0')
            return error_set(properties->err, CAIRN_DAMAGED, "%s is given twice", keys[i]);
        return unescape(properties->values[i], keys[i], value, properties->err);
    }
    return 0;
}

static int take_number(const struct properties *properties, enum property property, int64_t min,
                       int64_t max, int64_t *number)
{
    const char *text = properties->values[property];
    char *end;

    errno = 0;
    *number = strtoll(text, &end, 10);
    if (errno != 0 || *end != '\0' || *number < min || *number > max)
        return error_set(properties->err, CAIRN_DAMAGED,
                         "%s is %s, and should be a whole number from %" PRId64 " to %" PRId64,
                         keys[property], QUOTED_STRING(text), min, max);
    return 0;
}

static int interpret(const struct properties *properties, struct version_file *version)
{
    const char *type = properties->values[PROPERTY_TYPE];
    bool is_journal = strcasecmp(type, "JOURNAL_NODE") == 0;

    if (!is_journal && strcasecmp(type, "NAME_NODE") != 0)
        return error_set(properties->err, CAIRN_INVALID_ARGUMENT,
                         "its storageType is %s, so this is not a NameNode's directory",
                         QUOTED_STRING(type));
    for (size_t i = 0; i < (is_journal ? PROPERTY_POOL_ID : PROPERTY_COUNT); i++)
        if (properties->values[i][0] == '\0')
            return error_set(properties->err, CAIRN_DAMAGED, "%s is missing", keys[i]);
    memcpy(version->cluster_id, properties->values[PROPERTY_CLUSTER_ID],
           sizeof version->cluster_id);
    memcpy(version->pool_id, properties->values[PROPERTY_POOL_ID], sizeof version->pool_id);
    TRY(take_number(properties, PROPERTY_LAYOUT, INT32_MIN, -1, &version->layout));
    TRY(take_number(properties, PROPERTY_NAMESPACE_ID, 1, INT32_MAX, &version->namespace_id));
    return take_number(properties, PROPERTY_CREATED, 0, INT64_MAX, &version->created_ms);
}

int version_read(struct version_file *version, const char *directory, struct cairn_error *err)
{
    struct properties properties = {.err = err};
    const struct ini_visitor visitor = {on_heading, on_entry, &properties};
    char *path = must_format("%s/VERSION", directory);
    int line;

    int rc = ini_file_read(path, &visitor, &line, err);
    if (rc != 0 && line > 0)
        rc = error_wrap(err, "%s, line %d", path, line);
    else if (rc != 0 || interpret(&properties, version) != 0)
        rc = error_wrap(err, "%s", path);
    free(path);
    return rc;
}

struct escaped {
    char text[2 * POOL_NAME_MAX_SIZE + 1];
};

static struct escaped escape(struct bytes value)
{
    struct escaped escaped = {""};
    char *to = escaped.text;

    for (size_t i = 0; i < MIN(value.size, POOL_NAME_MAX_SIZE); i++) {
        if (strchr(ESCAPED, value.data[i]) != NULL)
            *to++ = '\\';
        *to++ = (char)value.data[i];
    }
    return escaped;
}

int version_write(const struct pool *pool, int layout, const char *directory,
                  struct cairn_error *err)
{
    char *text = must_format(
        "%s=NAME_NODE\n%s=%d\n%s=%" PRIu64 "\n%s=%" PRIu64 "\n%s=%s\n%s=%s\n", keys[PROPERTY_TYPE],
        keys[PROPERTY_LAYOUT], layout, keys[PROPERTY_NAMESPACE_ID], pool->namespace_id,
        keys[PROPERTY_CREATED], pool->created_ms, keys[PROPERTY_CLUSTER_ID],
        escape(pool->cluster_id).text, keys[PROPERTY_POOL_ID], escape(pool->id).text);

    return small_file_write(must_format("%s/VERSION", directory), text, err);
}

struct pool version_pool(const struct version_file *version)
{
    return (struct pool){.namespace_id = (uint64_t)version->namespace_id,
                         .created_ms = (uint64_t)version->created_ms,
                         .cluster_id = bytes_of_string(version->cluster_id),
                         .id = bytes_of_string(version->pool_id)};
}
