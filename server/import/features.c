#include "server/import/features.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "proto/message.h"
#include "server/import/section.h"

#define FIRST_CUSTOM_POLICY 64
#define POLICY_REMOVED 3

struct reading {
    struct bytes path;
    struct obstacles *obstacles;
    struct snapshottable *snapshottable;
};

static int compare_ids(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;

    return (first > second) - (first < second);
}

bool snapshottable_has(const struct snapshottable *snapshottable, uint64_t id)
{
    return snapshottable->count > 0 &&
           bsearch(&id, snapshottable->ids, snapshottable->count, sizeof id, compare_ids) != NULL;
}

static int read_snapshots(void *context, struct section *section, struct cairn_error *err)
{
    struct reading *reading = context;
    struct snapshottable *allowing = reading->snapshottable;
    const Fsimage__SnapshotsHeader *header;
    const Fsimage__Snapshot *snapshot;

    TRY(section_expect(section, &fsimage__snapshots_header__descriptor, &header, err));
    allowing->count = header->n_allowing_ids;
    allowing->ids = must_calloc(allowing->count + 1, sizeof(uint64_t));
    bytes_copy(allowing->ids, bytes_of(header->allowing_ids, allowing->count * sizeof(uint64_t)));
    qsort(allowing->ids, allowing->count, sizeof(uint64_t), compare_ids);
    for (uint32_t count = header->count; count > 0; count--) {
        TRY(section_expect(section, &fsimage__snapshot__descriptor, &snapshot, err));
        if (snapshot->root == NULL)
            return section_damaged(section, "has a snapshot of no directory", err);
        obstacles_add_inode(reading->obstacles, OBSTACLE_SNAPSHOT, snapshot->root->id, "%s",
                            QUOTED(from_pb(snapshot->root->name)));
    }
    return section_expect_end(section, err);
}

static int read_secrets(void *context, struct section *section, struct cairn_error *err)
{
    struct reading *reading = context;
    const Fsimage__SecretsHeader *header;

    TRY(section_expect(section, &fsimage__secrets_header__descriptor, &header, err));
    if (header->token_count > 0)
        obstacles_add(reading->obstacles, OBSTACLE_TOKENS, reading->path, "it has %" PRIu32,
                      header->token_count);
    return 0;
}

static int read_cache(void *context, struct section *section, struct cairn_error *err)
{
    struct reading *reading = context;
    const Fsimage__CacheHeader *header;
    const Fsimage__CachePool *pool;
    const Fsimage__CacheDirective *directive;

    TRY(section_expect(section, &fsimage__cache_header__descriptor, &header, err));
    uint32_t directive_count = header->directive_count;
    for (uint32_t count = header->pool_count; count > 0; count--) {
        TRY(section_expect(section, &fsimage__cache_pool__descriptor, &pool, err));
        obstacles_add(reading->obstacles, OBSTACLE_CACHE, from_pb(pool->name), "a pool");
    }
    for (; directive_count > 0; directive_count--) {
        TRY(section_expect(section, &fsimage__cache_directive__descriptor, &directive, err));
        obstacles_add(reading->obstacles, OBSTACLE_CACHE, from_pb(directive->path), "a directive");
    }
    return section_expect_end(section, err);
}

/* The built-in policies are in every image. */
static int read_policies(void *context, struct section *section, struct cairn_error *err)
{
    struct reading *reading = context;
    const Fsimage__CodingPolicies *policies;

    TRY(section_expect(section, &fsimage__coding_policies__descriptor, &policies, err));
    for (size_t i = 0; i < policies->n_items; i++) {
        const Fsimage__CodingPolicy *policy = policies->items[i];
        if (policy->id >= FIRST_CUSTOM_POLICY && policy->state != POLICY_REMOVED)
            obstacles_add(reading->obstacles, OBSTACLE_CODING_POLICY, from_pb(policy->name),
                          "a policy that was added");
    }
    return section_expect_end(section, err);
}

int features_read(const struct fsimage *image, struct obstacles *obstacles,
                  struct snapshottable *snapshottable, struct cairn_error *err)
{
    static section_fn *const readers[SECTION_COUNT] = {
        [SECTION_SNAPSHOTS] = read_snapshots,
        [SECTION_SECRETS] = read_secrets,
        [SECTION_CACHE] = read_cache,
        [SECTION_CODING_POLICIES] = read_policies,
    };
    struct reading reading = {bytes_of_string(image->file.path), obstacles, snapshottable};

    for (enum section_name name = 0; name < SECTION_COUNT; name++)
        if (readers[name] != NULL && image->sections[name].offset != 0)
            TRY(section_read(image, name, &reading, readers[name], err));
    return 0;
}
