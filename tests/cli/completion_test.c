/* Completion in a real bash on a terminal, and the answers that zsh's script is given. */
#include "tests/cli/shell.h"
#include "tests/support/test.h"

static void commands_and_options_come_from_the_table(void **state)
{
    expect_output(
        *state,
        "for line in 'cairn f' 'cairn --user ada fs snapshot re' 'cairn help fs ch' \\\n"
        "    'cairn fs find / -m' 'cairn fs rm --p' 'cairn fs ls --n' 'cairn fs chmod ' \\\n"
        "    'cairn fs load ' 'cairn fs ls --config ' 'cairn fs undelete --to ' 'cairn nonsense '; "
        "do\n"
        "  cairn completion zsh --line \"$line\" | xargs\n"
        "done",
        "words fs\n"
        "words restore rename\n"
        "words chmod chown chgrp\n"
        "words -mtime -mmin -mindepth -maxdepth\n"
        "words --purge\n"
        "words --nearest\n"
        "words\n"
        "local\n"
        "local\n"
        "words /\n"
        "words\n");
}

static void paths_come_from_the_cluster_and_the_user_on_the_line(void **state)
{
    expect_output(
        *state,
        "cairn fs mkdir -p -m 700 /p/{dir,'d*',other,$'d\\e[2J'}; cairn fs touch /p/data\n"
        "cairn completion zsh --line 'cairn fs ls /p/d' | xargs\n"
        "cairn completion zsh --line 'cairn fs ls /p/d\\*' | xargs\n"
        "cairn completion zsh --line 'cairn --user bob fs ls /p/d' | xargs",
        "words d*/ data dir/\n"
        "words d*/\n"
        "words\n");
}

static void a_mirror_has_commands_and_a_path_in_the_cluster_that_it_names(void **state)
{
    expect_output(*state,
                  "cairn fs mkdir /mirrored; export CAIRN_ENDPOINTS=127.0.0.1:$((PORT + 40))\n"
                  "for words in '' '--re' '--to ' 'promote --f' '--from dev/cluster.ini /mi'; do\n"
                  "  cairn completion zsh --line \"cairn mirror $words\" | xargs\n"
                  "done",
                  "words validate promote list\n"
                  "words --replace\n"
                  "local\n"
                  "words --force --from\n"
                  "words mirrored/\n");
}

static void bash_inserts_a_name_as_text(void **state)
{
    expect_output(
        *state,
        "names=('a $(touch ran) `touch ran`' \"b';touch ran;'\" 'c:!!=&*{x,y}\\' 'd $HOME' "
        "'e\"x')\n"
        "cairn fs mkdir /bash; cairn fs touch --literal \"${names[@]/#//bash/}\"\n"
        "{\n"
        "  echo 'source <(cairn completion bash)'\n"
        "  printf 'cairn fs ls %s\\t >> seen\\n' /bash/{a,b,c,c:,'d\\',e} \"'/bash/a\" "
        "$'/bas\\te'\n"
        "  echo exit\n"
        "} | HISTFILE= INPUTRC=/dev/null script -qec 'bash --norc -i' /dev/null > /dev/null\n"
        "printf '/bash/%s\\n' \"${names[@]:0:3}\" \"${names[@]:2}\" \"${names[0]}\" "
        "\"${names[4]}\" | diff - seen\n"
        "test ! -e ran",
        "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_and_options_come_from_the_table),
        cmocka_unit_test(paths_come_from_the_cluster_and_the_user_on_the_line),
        cmocka_unit_test(a_mirror_has_commands_and_a_path_in_the_cluster_that_it_names),
        cmocka_unit_test(bash_inserts_a_name_as_text),
        cmocka_unit_test(the_cluster_then_stops_cleanly),
    };

    return cmocka_run_group_tests(tests, shell_setup_with_cluster, shell_teardown);
}
