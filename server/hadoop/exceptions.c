#include "server/hadoop/exceptions.h"

int hadoop_throw_error(struct hadoop_call *call, const Pb__Error *error)
{
    return hadoop_throw(call,
                        error->code == PB__CODE__DENIED ? ACCESS_CONTROL_EXCEPTION : IO_EXCEPTION,
                        "%.*s", (int)error->message.len, (const char *)error->message.data);
}
