#include "tools/cairn/admin/troubles_text.h"

#include <inttypes.h>

#include "tools/common/output.h"

json_t *troubles_json(const struct cairn_block_troubles *troubles)
{
    return json_pack("{so so so so so so}", "missing", output_count(troubles->missing), "corrupt",
                     output_count(troubles->corrupt), "under_replicated",
                     output_count(troubles->under_replicated), "endangered",
                     output_count(troubles->endangered), "misplaced",
                     output_count(troubles->misplaced), "over_replicated",
                     output_count(troubles->over_replicated));
}

void troubles_print(const struct cairn_block_troubles *troubles)
{
    printf("blocks: %" PRIu64 " missing, %" PRIu64 " with a corrupt replica, %" PRIu64
           " under-replicated (%" PRIu64 " endangered), %" PRIu64 " misplaced, %" PRIu64
           " over-replicated\n",
           troubles->missing, troubles->corrupt, troubles->under_replicated, troubles->endangered,
           troubles->misplaced, troubles->over_replicated);
}
