#include "server/import/obstacles.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

#define SAVE_AGAIN "`hdfs dfsadmin -safemode enter`, `hdfs dfsadmin -saveNamespace`, and stop it"

const struct obstacle_text obstacle_texts[OBSTACLE_KINDS] = {
    [OBSTACLE_RUNNING] = {"running", "a NameNode that is running", "run " SAVE_AGAIN, NULL},
    [OBSTACLE_NEWER_EDITS] = {"newer-edits", "edits that are newer than the image",
                              "start the NameNode, run " SAVE_AGAIN, NULL},
    [OBSTACLE_UNSEEN_EDITS] = {"unseen-edits", "no sign that the image is the latest",
                               "name the directories of the edit log too: the JournalNodes', or "
                               "dfs.namenode.edits.dir",
                               "any edits after the image are lost"},
    [OBSTACLE_UPGRADE] = {"upgrade", "an upgrade that is not finalized",
                          "`hdfs dfsadmin -finalizeUpgrade`, or `-rollingUpgrade finalize`", NULL},
    [OBSTACLE_OPEN_FILE] = {"open-files", "files that are open for writing",
                            "stop their writers, then `hdfs debug recoverLease -path PATH`", NULL},
    [OBSTACLE_SNAPSHOT] = {"snapshots", "snapshots",
                           "copy out what you need, then `hdfs dfs -deleteSnapshot PATH NAME`",
                           "they are lost, with any inode that is not in the live tree"},
    [OBSTACLE_STRIPED_FILE] = {"striped-files", "erasure-coded files",
                               "copy each to a directory that has no such policy, and delete it",
                               NULL},
    [OBSTACLE_CODING_POLICY] = {"ec-policies", "erasure coding policies",
                                "`hdfs ec -unsetPolicy -path PATH`, or `hdfs ec -removePolicy`",
                                "new files are replicated"},
    [OBSTACLE_ENCRYPTION] = {"encryption", "encryption zones and encrypted files",
                             "copy the files out of each zone, and delete it", NULL},
    [OBSTACLE_STORAGE_POLICY] = {"storage-policies", "storage policies",
                                 "`hdfs storagepolicies -unsetStoragePolicy -path PATH`",
                                 "replicas stay where they are, and new ones follow no policy"},
    [OBSTACLE_TYPE_QUOTA] = {"type-quotas", "quotas by storage type",
                             "`hdfs dfsadmin -clrSpaceQuota -storageType TYPE PATH`",
                             "only the quotas of names and space are kept"},
    [OBSTACLE_CACHE] = {"cache", "cache pools and directives", "`hdfs cacheadmin -removePool NAME`",
                        "DataNodes cache nothing"},
    [OBSTACLE_TOKENS] = {"tokens", "delegation tokens",
                         "they mean Kerberos, which Cairn does not offer; cancel them, or let them "
                         "expire",
                         "they are void"},
    [OBSTACLE_XATTR] = {"xattrs", "extended attributes that Cairn cannot hold",
                        "`hdfs dfs -setfattr -x NAME PATH`", "these attributes are lost"},
    [OBSTACLE_NAME] = {"names", "names, paths and symlink targets that Cairn refuses",
                       "rename or delete them", NULL},
    [OBSTACLE_ACCESS] = {"access", "owners, groups and ACLs that Cairn refuses",
                         "`hdfs dfs -chown`, or `hdfs dfs -setfacl`", NULL},
    [OBSTACLE_BLOCKS] = {"blocks", "files whose blocks Cairn cannot manage",
                         "`hdfs dfs -cp` each to a new file, and delete it", NULL},
    [OBSTACLE_ORPHAN] = {"orphans", "inodes that no path leads to",
                         "no command of HDFS's removes them", "they are lost"},
    [OBSTACLE_UNKNOWN_FIELD] = {"unknown-fields", "inodes with fields that Cairn does not know",
                                "ask whoever built this Hadoop what they mean",
                                "these fields are lost"},

    [OBSTACLE_OWN_SNAPSHOT] = {"snapshots", "directories that have snapshots",
                               "copy out what you need, then `cairn fs snapshot delete`",
                               "they are lost, and HDFS deletes the blocks that only they hold"},
    [OBSTACLE_CONTENT] = {"content", "files whose content is not in blocks", "delete them",
                          "they become empty files"},
    [OBSTACLE_SHARED_BLOCK] = {"shared-blocks", "files that share a block, or hold part of one",
                               "`hdfs dfs -cp` each to a new file, and delete it", NULL},
    [OBSTACLE_COLON] = {"colons", "names that hold \":\"", "`cairn fs mv` them",
                        "they are exported, but Hadoop's clients cannot list or open them"},
    [OBSTACLE_SETUID] = {"setuid", "modes with the setuid or setgid bit", "`cairn fs chmod ug-s`",
                         "these bits are lost"},
    [OBSTACLE_SYMLINK] = {"symlink-attributes", "symlinks with an ACL or extended attributes",
                          "remove those", "the symlinks lose them"},
};

/* Returns NULL if it is only counted. */
PRINTF_LIKE(3, 0)
static struct obstacle *add(struct obstacles *obstacles, enum obstacle_kind kind,
                            const char *format, va_list arguments)
{
    struct obstacle_list *list = &obstacles->kinds[kind];
    char what[CAIRN_MESSAGE_SIZE];

    list->total++;
    obstacles->stop_it |= !list->is_left_out;
    if (list->count == OBSTACLES_MAX_LISTED)
        return NULL;
    (void)vsnprintf(what, sizeof what, format, arguments);
    list->items = must_grow(list->items, list->count, &list->capacity, sizeof *list->items);
    list->items[list->count] = (struct obstacle){.what = must_strdup(what)};
    return &list->items[list->count++];
}

void obstacles_add(struct obstacles *obstacles, enum obstacle_kind kind, struct bytes where,
                   const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    struct obstacle *obstacle = add(obstacles, kind, format, arguments);
    va_end(arguments);
    if (obstacle != NULL)
        obstacle_set_where(obstacle, where);
}

void obstacles_add_inode(struct obstacles *obstacles, enum obstacle_kind kind, uint64_t id,
                         const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    struct obstacle *obstacle = add(obstacles, kind, format, arguments);
    va_end(arguments);
    if (obstacle != NULL)
        obstacle->inode_id = id;
}

void obstacle_set_where(struct obstacle *obstacle, struct bytes where)
{
    struct buffer text = {0};

    text_escape(&text, where);
    obstacle->where = must_strdup(buffer_string(&text));
    buffer_free(&text);
}

void obstacles_free(struct obstacles *obstacles)
{
    for (struct obstacle_list *list = obstacles->kinds; list < obstacles->kinds + OBSTACLE_KINDS;
         list++) {
        for (size_t i = 0; i < list->count; i++) {
            free(list->items[i].where);
            free(list->items[i].what);
        }
        free(list->items);
    }
    *obstacles = (struct obstacles){0};
}
