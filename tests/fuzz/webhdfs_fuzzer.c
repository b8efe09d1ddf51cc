/* Lines of text as WebHDFS requests to a node. One like "GET /a?op=OPEN" is a request, and any
 * other is a header of the next. Every answer must have a form that clients can read. */
#include "base/text.h"
#include "server/webhdfs/guard.h"
#include "server/webhdfs/operations.h"
#include "tests/fuzz/harness.h"
#include "tests/server/web_calls.h"

#define MAX_REQUESTS 16

static void run(struct trial *trial, struct bytes input)
{
    struct web_client *client = web_open(trial);

    assert_ok(proxy_list_parse(&client->solo->config->proxies, "hive:*", &trial->err), &trial->err);
    web_add_datanode(client, "dn1.invalid", 9866, 0);
    for (int count = 0; input.size > 0 && count < MAX_REQUESTS; count++) {
        const char *line =
            (const char *)arena_copy(&trial->arena, text_take_item(&input, '\n')).data;
        const char *space = strchr(line, ' ');

        if (space == NULL || (space[1] != '/' && space[1] != '?')) {
            client->headers = trial_format(trial, "%s%s\n", client->headers, line);
            continue;
        }
        uint64_t txid = solo_txid(client->solo);
        struct web_answer answer = web_call(client, line);
        assert_in_range(answer.status, 200, 404);
        if (guard_check(&client->request, &trial->err) != 0) {
            assert_int_equal(answer.status, 403);
            assert_int_equal(solo_txid(client->solo), txid);
        }
        client->headers = "";
    }
    solo_close(client->solo);
}

static void write_seeds(struct trial *trial)
{
    const char *tree = "PUT /d/caf%C3%A9+e?op=MKDIRS&permission=1777\n"
                       "PUT /d?op=ALLOWSNAPSHOT\n"
                       "PUT /d?op=CREATESNAPSHOT&snapshotname=s\n"
                       "PUT /d/l?op=CREATESYMLINK&destination=/e\n"
                       "PUT /d?op=SETXATTR&xattr.name=user.a&xattr.value=0x00ff&flag=CREATE\n";
    const char *const parameters[] = {
        "destination=/e&renameoptions=OVERWRITE&recursive=true&owner=ann&group=staff&fsaction=r-x&"
        "aclspec=user:ann:rwx,default:mask::r--&xattr.name=user.a&xattr.value=0sAAE=&flag=REPLACE&"
        "encoding=text&oldsnapshotname=s&snapshotname=t&storagepolicy=HOT&allusers=true",
        "offset=1&length=2&newlength=0&sources=/a,/b&replication=2&blocksize=1048576&buffersize=1&"
        "permission=640&unmaskedpermission=666&overwrite=true&createflag=create&noredirect=true&"
        "excludedatanodes=a,b:1&modificationtime=1&accesstime=-1&namespacequota=9&startafter=c&"
        "storagespacequota=null&storagetype=SSD&user.name=hive&doas=ann&aclspec=user:ann:",
    };

    for (const struct web_operation *row = web_operations; row->name != NULL; row++)
        for (size_t i = 0; i < COUNT_OF(parameters); i++)
            save_seed(bytes_of_string(trial_format(trial, "%s%s /d?op=%s&%s\n", tree, row->verb,
                                                   row->name, parameters[i])));
    save_seed(bytes_of_string("Origin: null\nReferer: a\nPUT /d?op=MKDIRS\n"
                              "Sec-Fetch-Site: none\nGET ?op=LISTSTATUS\n"
                              "User-Agent: Mozilla\nX-XSRF-Header: 1\nOPTIONS /\n"
                              "Authorization: Negotiate\nGET /?op=OPEN&delegation=a\n"));
}

const struct fuzzer fuzzer = {write_seeds, .run_bytes = run};
