/* Hadoop's methods as data. A row turns a call into a request of Cairn's own, and the reply into a
 * response or an exception. It knows no socket and holds no rule of the namespace. For the loop
 * only.
 *
 *     static int begin_get_acl(struct hadoop_call *call)
 *     {
 *         const Hadoop__PathRequest *request = call->request;
 *         Pb__GetAclRequest *get = hadoop_prepare(call, PB__REQUEST__OPERATION_GET_ACL);
 *
 *         get->path = request->path;
 *         return HADOOP_ASK;
 *     }
 *
 * To add one: describe its messages in schemas/, and give it a row in a table that tables.c lists.
 */
#ifndef SERVER_HADOOP_METHOD_H
#define SERVER_HADOOP_METHOD_H

#include <netinet/in.h>

#include "proto/message.h"
#include "server/service/service.h"

/* What a row's functions return. All but the first are true, so TRY passes them on. */
enum hadoop_step {
    HADOOP_ANSWERED,  /* `response` is complete. */
    HADOOP_THROWN,    /* From hadoop_throw. */
    HADOOP_ASK,       /* Run the request from hadoop_prepare, then call `answer` or `refuse`. */
    HADOOP_NEXT_PAGE, /* From `answer`, of a scan. Any other step ends the scan. */
    HADOOP_AGAIN,     /* It has done a slice of work: call `begin` again, in turn with others. */
    HADOOP_WAIT,      /* It could do nothing yet: call `begin` again each turn, or within 5 ms. */
};

enum hadoop_protocol {
    HADOOP_CLIENT_PROTOCOL,
    HADOOP_DATANODE_PROTOCOL,
    HADOOP_HA_PROTOCOL,
    HADOOP_LIFELINE_PROTOCOL,
    HADOOP_NAMENODE_PROTOCOL,
    HADOOP_PROTOCOL_COUNT,
};

static inline bool hadoop_is_for_datanodes(enum hadoop_protocol protocol)
{
    return protocol == HADOOP_DATANODE_PROTOCOL || protocol == HADOOP_LIFELINE_PROTOCOL;
}

/* Who calls. What it borrows must outlast the call. */
struct hadoop_origin {
    struct bytes user;   /* Empty for the anonymous user. */
    const char *proxy;   /* Who claims to act for that user, within PRINCIPAL_SIZE; or NULL. */
    const char *address; /* "IP:PORT" */
    struct in6_addr ip;  /* With IPv4 mapped into it. */
};

/* Hadoop's rule without Kerberos: "hive/host@REALM" is hive. `name` is cut short in place. */
static inline void hadoop_shorten_name(char *name)
{
    if (name[0] != '\0')
        name[1 + strcspn(name + 1, "/@")] = '\0';
}

struct hadoop_call {
    const struct hadoop_method *method;
    struct node *node;
    struct service *service;
    const struct config *config;
    struct hadoop_origin origin;
    uint64_t started_ms; /* By the host's now_ms. */
    struct arena arena;  /* Lasts as long as the call. */

    const void *request;
    void *response;        /* Starts empty. A row must set every field that is required. */
    const char *exception; /* NULL unless one was thrown: the full name of its class. */
    const char *message;

    struct long_file *long_file; /* NULL unless it is locating one. */

    /* The row's, and zero to begin with. */
    void *state;
    void (*release)(struct hadoop_call *call); /* Called at the end, also if the caller has left. */
    struct entry_packer *packer;               /* For the listing that it asks for. */
    unsigned replies;                          /* That came before the present one. */
    bool is_last_page;                         /* Of the present reply. */
    bool acts_as_superuser;    /* Set this if the right to ask has been checked in another way. */
    bool active_may_know_more; /* Set this to have an observer send the client there. */
};

/* A reply lasts until the function returns or, if that answers, until the response has been sent.
 */
struct hadoop_method {
    const char *name;
    const ProtobufCMessageDescriptor *request, *response;
    int (*begin)(struct hadoop_call *call);
    /* NULL if an empty response will do. */
    int (*answer)(struct hadoop_call *call, const Pb__Reply *reply);
    /* NULL for hadoop_throw_error. It never sees a node that is not active or is overloaded, or an
     * unknown outcome. */
    int (*refuse)(struct hadoop_call *call, const Pb__Error *error);
    /* Once a write of this call has succeeded, any write that a retry asks for gets that reply and
     * does not run. So such a row makes one write, and asks for it whatever it may have read. */
    bool is_at_most_once;
};

/* As in {"append", HADOOP_MESSAGES(append), .begin = ...}, for AppendRequest and AppendResponse. */
#define HADOOP_MESSAGES(stem) \
    &hadoop__##stem##_request__descriptor, &hadoop__##stem##_response__descriptor

struct hadoop_table {
    enum hadoop_protocol protocol;
    const struct hadoop_method *methods;
    size_t count;
};

/* Makes an empty message in the call's arena. */
void *hadoop_new(struct hadoop_call *call, const ProtobufCMessageDescriptor *type);

/* Makes an empty message, and appends it to a repeated field. */
void *hadoop_append(struct hadoop_call *call, const ProtobufCMessageDescriptor *type, void *items,
                    size_t *count);

/* Starts the request that HADOOP_ASK will run, and returns its empty body. */
void *hadoop_prepare(struct hadoop_call *call, Pb__Request__OperationCase operation);

/* Returns HADOOP_THROWN. `exception` is static: see exceptions.h. Pass users' text through QUOTED.
 */
int hadoop_throw(struct hadoop_call *call, const char *exception, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* For a row that builds a long response: the call now holds `bytes`. Returns 0, or throws if all
 * calls together hold too much. One that is alone may always go on. */
int hadoop_hold(struct hadoop_call *call, size_t bytes);

/* Should clients send it their reads? Observers get them, or the standbys of a cluster with none.
 */
bool hadoop_is_observer(const struct node *node);

/* For a `begin` that answers by itself. Each returns 0, HADOOP_THROWN or HADOOP_WAIT. */
int hadoop_require_active(struct hadoop_call *call);
int hadoop_require_reader(struct hadoop_call *call); /* An observer too, if the client agrees. */
int hadoop_require_superuser(struct hadoop_call *call);
/* `*user` lasts until the row's function returns. */
int hadoop_find_user(struct hadoop_call *call, struct user **user);

#endif
