# Runs during `cmake --install`, for the files that name the prefix or that come from the program.
set(source "@PROJECT_SOURCE_DIR@")
set(program "$<TARGET_FILE:cairn>")
set(out "@PROJECT_BINARY_DIR@/generated")
set(version "@PROJECT_VERSION@")
set(prefix "${CMAKE_INSTALL_PREFIX}/")
cmake_path(ABSOLUTE_PATH prefix NORMALIZE)
foreach(dir "bindir;@CMAKE_INSTALL_BINDIR@" "libdir;@CMAKE_INSTALL_LIBDIR@"
            "includedir;@CMAKE_INSTALL_INCLUDEDIR@" "datadir;@CMAKE_INSTALL_DATADIR@"
            "mandir;@CMAKE_INSTALL_MANDIR@")
    list(POP_FRONT dir name)
    cmake_path(ABSOLUTE_PATH dir BASE_DIRECTORY "${prefix}" OUTPUT_VARIABLE ${name})
endforeach()
file(REMOVE_RECURSE "${out}")

configure_file("${source}/cmake/cairn.pc.in" "${out}/cairn.pc" @ONLY)
file(INSTALL "${out}/cairn.pc" DESTINATION "${libdir}/pkgconfig")

foreach(unit cairn-server.service cairn-controller.service)
    file(READ "${source}/cluster-config/systemd/${unit}" text)
    string(REPLACE "=/usr/bin/cairn " "=${bindir}/cairn " text "${text}")
    file(WRITE "${out}/${unit}" "${text}")
    file(INSTALL "${out}/${unit}" DESTINATION "${prefix}lib/systemd/system")
endforeach()

execute_process(COMMAND "${program}" completion bash OUTPUT_FILE "${out}/cairn"
                COMMAND_ERROR_IS_FATAL ANY)
file(INSTALL "${out}/cairn" DESTINATION "${datadir}/bash-completion/completions")

# zsh runs the file as the first completion. Debian's looks in another folder under /usr.
execute_process(COMMAND "${program}" completion zsh OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
file(WRITE "${out}/_cairn" "#compdef cairn\n${text}_cairn\n")
if(prefix STREQUAL "/usr/")
    file(INSTALL "${out}/_cairn" DESTINATION "${datadir}/zsh/vendor-completions")
else()
    file(INSTALL "${out}/_cairn" DESTINATION "${datadir}/zsh/site-functions")
endif()

execute_process(COMMAND "${source}/cmake/write-man-pages" "${program}" "${out}/man1"
                COMMAND_ERROR_IS_FATAL ANY)
file(INSTALL "${out}/man1" DESTINATION "${mandir}" MESSAGE_NEVER)

# Or `sudo cmake --install` would leave root's files in the build directory.
file(REMOVE_RECURSE "${out}")
