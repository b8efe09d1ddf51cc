/* The page's files, which the build embeds from server/web. */
#include "base/text.h"
#include "server/http/visit.h"

static const struct asset {
    const char *path;
    const uint8_t *data;
    size_t size;
} assets[] = {
#include "assets.inc"
};

static const char *type_of(const char *path)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    size_t i = 0;

    while (strcmp(types[i][0], strrchr(path, '.')) != 0)
        CHECK(++i < COUNT_OF(types));
    return types[i][1];
}

int assets_write(struct visit *visit, struct cairn_error *err)
{
    const char *path = strcmp(visit->path, "/") == 0 ? "/index.html" : visit->path;

    for (const struct asset *asset = assets; asset < assets + COUNT_OF(assets); asset++) {
        if (strcmp(asset->path, path) == 0) {
            visit->type = type_of(path);
            fwrite(asset->data, 1, asset->size, visit->body);
            return 0;
        }
    }
    return error_set(err, CAIRN_NOT_FOUND,
                     "there is no %s here; try /, /metrics, /livez or /readyz",
                     QUOTED_STRING(path));
}
