find_program(PROTOC protoc REQUIRED)
find_program(PROTOC_GEN_C protoc-gen-c REQUIRED)

# cairn_schema(TARGET FILE PREFIX): a library of the C code for one .proto file, whose header is
# included as "NAME.pb-c.h" and whose types start with PREFIX.
#
# protobuf-c drops the length of a `string`, so it would read "a\0b" as "a". The code is generated
# from a copy that says `bytes`, which is the same on the wire.
function(cairn_schema target schema prefix)
    cmake_path(ABSOLUTE_PATH schema)
    cmake_path(GET schema STEM name)
    set(out ${CMAKE_CURRENT_BINARY_DIR}/${target})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
    file(READ ${schema} text)
    string(REGEX REPLACE "(\n *(repeated )?)string " "\\1bytes " text "${text}")
    string(REGEX REPLACE "\npackage [a-z0-9.]+;" "\npackage ${prefix};" text "${text}")
    file(CONFIGURE OUTPUT ${out}/${name}.proto CONTENT "${text}" @ONLY)
    add_custom_command(
        OUTPUT ${out}/${name}.pb-c.c ${out}/${name}.pb-c.h
        COMMAND ${PROTOC} --plugin=${PROTOC_GEN_C} -I${out} --c_out=${out} ${name}.proto
        DEPENDS ${out}/${name}.proto)
    add_library(${target} STATIC ${out}/${name}.pb-c.c)
    target_include_directories(${target} SYSTEM PUBLIC ${out})
    target_link_libraries(${target} PUBLIC PkgConfig::libprotobuf-c)
endfunction()
