# The parsers stand apart so that unit tests can link them.
add_library(cairn_cli_formats STATIC mode.c timestamp.c)
target_link_libraries(cairn_cli_formats PUBLIC cairn_client)

add_executable(cairn
    accounts.c admin.c child.c command.c daemons.c dev.c dev_dir.c fs.c fs_access.c fs_create.c
    fs_inspect.c fs_list.c fs_load.c fs_remove.c local_file.c main.c walk.c)
target_link_libraries(cairn PRIVATE cairn_bench cairn_cli_common cairn_cli_formats cairn_server)
set_target_properties(cairn PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
