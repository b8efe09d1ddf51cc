#include "server/replication/format.h"

const uint32_t known_format = FIRST_FORMAT;
