# Every build compiles the targets, so that they keep up with the code. Only tools/fuzz links them.
cairn_schema(cairn_fuzz_pb inputs.proto input)

add_library(cairn_fuzz STATIC examples.c forge.c harness.c mutator.c)
target_link_libraries(cairn_fuzz PUBLIC cairn_test_node cairn_fuzz_pb)

foreach(subject config fsimage hadoop images paths peers requests segments webhdfs)
    if(CAIRN_SANITIZE MATCHES fuzzer-no-link)
        add_executable(${subject}_fuzzer ${subject}_fuzzer.c)
        target_link_options(${subject}_fuzzer PRIVATE -fsanitize=fuzzer)
    else()
        add_library(${subject}_fuzzer OBJECT ${subject}_fuzzer.c)
    endif()
    target_link_libraries(${subject}_fuzzer PRIVATE cairn_fuzz)
endforeach()
target_link_libraries(fsimage_fuzzer PRIVATE cairn_test_name_image)
target_link_libraries(webhdfs_fuzzer PRIVATE cairn_test_web)
target_link_libraries(hadoop_fuzzer PRIVATE cairn_test_line)
target_compile_definitions(config_fuzzer PRIVATE
                           EXAMPLES_DIRECTORY="${PROJECT_SOURCE_DIR}/cluster-config")
