/* What a running node makes of changes to its files. */
#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "tests/cli/shell.h"
#include "tests/cluster/await.h"
#include "tls/pem.h"

struct fixture {
    struct shell *shell;
    struct config config;
    struct tls *tls;
    struct tls_identity admin; /* As on a connection that is open. */
    struct cairn_error err;
};

/* Runs `line` in n1's tls directory. $old and $new hold the files as they were at first and after a
 * new CA and a renewal. */
static void edit(struct fixture *f, const char *line)
{
    char *whole = must_format("old=$PWD/old new=$PWD/c/hosts/n1/tls; cd n1/tls && %s", line);

    expect_output(f->shell, whole, "");
    free(whole);
}

/* The same, and has the node look at once. */
static void change(struct fixture *f, const char *line)
{
    edit(f, line);
    (void)tls_refresh(f->tls);
}

static void edit_and_let_settle(struct fixture *f, const char *line)
{
    edit(f, line);
    uint64_t settled_ms = clock_wall_ms() + TLS_SETTLE_MS;
    AWAIT(clock_wall_ms() > settled_ms);
}

static struct buffer read_file(struct fixture *f, const char *name)
{
    char *path = must_format("%s/%s", f->shell->dir, name);
    struct buffer text = {0};

    assert_ok(pem_read_file(path, false, &text, &f->err), &f->err);
    free(path);
    return text;
}

static int check_user(struct fixture *f, const char *name, struct tls_identity *identity)
{
    struct buffer chain = read_file(f, name);
    int rc = tls_check_pem(f->tls, buffer_bytes(&chain),
                           &(struct tls_expectation){.role = TLS_USER}, identity, &f->err);

    buffer_free(&chain);
    return rc;
}

static void assert_presents(struct fixture *f, const char *name)
{
    struct buffer expected = read_file(f, name);
    struct tls_pem pem = tls_pem_copy(f->tls);

    assert_string_equal(pem.certificate, (const char *)expected.data);
    tls_pem_free(&pem);
    buffer_free(&expected);
}

#define OLD "old/node-n1.pem"
#define NEW "c/hosts/n1/tls/node-n1.pem"

static int setup(void **state)
{
    struct fixture *f = must_calloc(1, sizeof *f);

    (void)shell_setup(state);
    f->shell = *state;
    *state = f;
    expect_output(f->shell,
                  "exec >/dev/null; export CAIRN_CONFIG=c/cluster.ini; cairn init --dir c a b && "
                  "cp -r c/hosts/n1 . && cp -r n1/tls old && cp c/tls/client.pem old && "
                  "cairn admin cert new-ca && cairn admin cert renew",
                  "");
    char *path = must_format("%s/n1/cluster.ini", f->shell->dir);
    assert_ok(config_load(&f->config, path, &f->err), &f->err);
    free(path);
    assert_ok(tls_open_node(&f->config, 0, &f->tls, &f->err), &f->err);
    return check_user(f, "old/client.pem", &f->admin);
}

static int teardown(void **state)
{
    struct fixture *f = *state;

    tls_close(f->tls);
    *state = f->shell;
    free(f);
    return shell_teardown(state);
}

static void a_pair_is_taken_up_only_when_it_is_whole_and_fit(void **state)
{
    struct fixture *f = *state;
    const char *const steps[] = {
        "cp $new/node-n1.* .", /* Its CA is not trusted yet. */
        "cp $old/node-n1.key . && cp $new/ca.pem .",
        "cp $new/node-n1.key . && head -c 200 $new/node-n1.pem >node-n1.pem",
        "rm node-n1.pem",
        "for x in key pem; do cp $new/../../n2/tls/node-n2.$x node-n1.$x; done",
        "chmod 644 node-n1.key && cp $new/node-n1.* .",
    };

    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        change(f, steps[i]);
        assert_presents(f, OLD);
    }
    change(f, "chmod 600 node-n1.key");
    assert_presents(f, NEW);
}

static void cas_that_would_shut_the_node_out_are_passed_over(void **state)
{
    struct fixture *f = *state;
    const char *const steps[] = {": >ca.pem", "head -c -100 $new/ca.pem >ca.pem",
                                 "cp $new/../../../ca/ca.pem ."};
    struct tls_identity renewed;

    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        change(f, steps[i]);
        assert_ok(tls_check_again(f->tls, &f->admin, &f->err), &f->err);
        assert_int_equal(check_user(f, "c/tls/client.pem", &renewed), CAIRN_DENIED);
    }
    change(f, "cp $new/node-n1.* .");
    assert_ok(check_user(f, "c/tls/client.pem", &renewed), &f->err);
    assert_int_equal(tls_check_again(f->tls, &f->admin, &f->err), CAIRN_DENIED);
    assert_contains(f->err.message, "is not from a trusted CA");
}

#define DENY_ADMIN "openssl x509 -in $old/client.pem -noout -serial >denied"

static void a_denial_waits_for_no_other_file(void **state)
{
    struct fixture *f = *state;

    change(f, ": >ca.pem; : >node-n1.key; " DENY_ADMIN);
    AWAIT(tls_check_again(f->tls, &f->admin, &f->err) != 0);
    assert_contains(f->err.message, "is denied");
}

static int look_and_check_admin(struct fixture *f)
{
    (void)tls_refresh(f->tls);
    return tls_check_again(f->tls, &f->admin, &f->err);
}

static void a_denial_that_could_not_be_read_is_read_later(void **state)
{
    struct fixture *f = *state;
    struct rlimit usual;

    edit_and_let_settle(f, DENY_ADMIN);
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}), 0);
    int with_no_descriptor = look_and_check_admin(f);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(with_no_descriptor, 0);
    assert_int_equal(look_and_check_admin(f), CAIRN_DENIED);
}

static void only_a_sound_list_takes_a_denial_back(void **state)
{
    struct fixture *f = *state;
    const char *const steps[] = {DENY_ADMIN, "rm denied", "echo nobody >denied"};

    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        edit_and_let_settle(f, steps[i]);
        assert_int_equal(look_and_check_admin(f), CAIRN_DENIED);
    }
    edit_and_let_settle(f, ": >denied");
    assert_ok(look_and_check_admin(f), &f->err);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_pair_is_taken_up_only_when_it_is_whole_and_fit),
        TEST(cas_that_would_shut_the_node_out_are_passed_over),
        TEST(a_denial_waits_for_no_other_file),
        TEST(a_denial_that_could_not_be_read_is_read_later),
        TEST(only_a_sound_list_takes_a_denial_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
