#include "tools/bench/share.h"

#include <stdlib.h>

#include "base/random.h"

uint64_t share_of(const struct share *share, uint64_t total)
{
    return total / share->lanes + (share->lane < total % share->lanes);
}

uint64_t share_files(const struct share *share)
{
    return share_of(share, share->file_count);
}

uint64_t share_directories(const struct share *share)
{
    return share_of(share, tree_directory_count(share->written, share->file_count));
}

char *share_file(const struct share *share, uint64_t index, char *path)
{
    return tree_path_of(share->written, index * share->lanes + share->lane, path);
}

char *share_directory(const struct share *share, uint64_t index, char *path)
{
    return tree_directory(share->written, index * share->lanes + share->lane, path);
}

char *share_next_file(const struct share *share, uint64_t call, char *path)
{
    return share_file(share, call % share_files(share), path);
}

uint64_t share_lap(const struct share *share, uint64_t call)
{
    return call / share_files(share);
}

uint64_t share_draw(struct share *share)
{
    return random_below(&share->random, share->file_count);
}

void share_free(struct share *share)
{
    free(share->scratch);
    free(share->ledger);
}
