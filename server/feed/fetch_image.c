/* FetchImage: an image's file as it is, for a backup. */
#include <inttypes.h>

#include "server/checkpoint/images.h"
#include "server/feed/feed.h"
#include "server/operations/ids.h"

#define PART_BYTES MIB

int feed_fetch_image(struct call *call)
{
    const Pb__FetchImageRequest *request = call->request->fetch_image;
    const struct image_header *image =
        request->txid != 0 ? images_find(call->images, request->txid) : &call->images->newest;

    TRY(call_require_superuser(call, "fetch an image"));
    if (image == NULL)
        return error_set(call->err, CAIRN_NOT_FOUND, "%s has no image of txid %" PRIu64,
                         call->host->name, request->txid);

    Pb__ImagePart *part = call_result(call);
    part->image_txid = image->mark.position.txid;
    part->image_bytes = image->file_bytes;
    part->cluster_id = id_text(call->cluster_id, call->arena);
    part->committed_txid = call->committed_txid;
    if (request->offset >= image->file_bytes)
        return 0;
    part->data.len = MIN(PART_BYTES, image->file_bytes - request->offset);
    part->data.data = arena_alloc(call->arena, part->data.len);
    call->budget = 0;
    return images_read(call->images, part->image_txid, request->offset, part->data.data,
                       part->data.len, call->err);
}
