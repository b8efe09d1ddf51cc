pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# cairn_test(NAME LABEL LIBRARY...): the cmocka program NAME.c, for `ctest -L LABEL`.
function(cairn_test name label)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE cairn_test_filter cairn_test_support PkgConfig::cmocka ${ARGN})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 600
        ENVIRONMENT "TSAN_OPTIONS=halt_on_error=1:suppressions='${PROJECT_SOURCE_DIR}/tests/tsan.supp'")
endfunction()

# For tests that TSan makes slow, and that start no threads beyond those of the other tests.
function(cairn_skip_under_tsan)
    if(CAIRN_SANITIZE STREQUAL thread)
        set_tests_properties(${ARGN} PROPERTIES DISABLED ON)
    endif()
endfunction()

foreach(subject support config proto client server simulation cluster cli tls faults operations)
    add_subdirectory(${subject})
endforeach()
add_subdirectory(fuzz)
