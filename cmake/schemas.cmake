find_program(PROTOC protoc REQUIRED)
find_program(PROTOC_GEN_C protoc-gen-c REQUIRED)

# cairn_schemas(TARGET PREFIX FILE...): a library of the C code for .proto files, which may import
# each other by name. A header is included as "NAME.pb-c.h", and the types start with PREFIX.
#
# protobuf-c drops the length of a `string`, so it would read "a\0b" as "a". The code is generated
# from copies that say `bytes`, which is the same on the wire.
function(cairn_schemas target prefix)
    set(out ${CMAKE_CURRENT_BINARY_DIR}/${target})
    foreach(schema ${ARGN})
        cmake_path(ABSOLUTE_PATH schema)
        cmake_path(GET schema STEM name)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
        file(READ ${schema} text)
        string(REGEX REPLACE "(\n *(repeated |optional |required )?)string " "\\1bytes " text "${text}")
        string(REGEX REPLACE "\npackage [a-z0-9.]+;" "\npackage ${prefix};" text "${text}")
        file(CONFIGURE OUTPUT ${out}/${name}.proto CONTENT "${text}" @ONLY)
        list(APPEND copies ${out}/${name}.proto)
        list(APPEND code ${out}/${name}.pb-c.c ${out}/${name}.pb-c.h)
    endforeach()
    add_custom_command(
        OUTPUT ${code}
        COMMAND ${PROTOC} --plugin=${PROTOC_GEN_C} -I${out} --c_out=${out} ${copies}
        DEPENDS ${copies})
    add_library(${target} STATIC ${code})
    # protoc-gen-c initializes a oneof that starts with `bytes` as {0}.
    target_compile_options(${target} PRIVATE -Wno-missing-braces)
    target_include_directories(${target} SYSTEM PUBLIC ${out})
    target_link_libraries(${target} PUBLIC PkgConfig::libprotobuf-c)
endfunction()

function(cairn_schema target schema prefix)
    cairn_schemas(${target} ${prefix} ${schema})
endfunction()

# cairn_descriptors(FILE ROOTS DIR... SCHEMAS FILE...): writes FILE in the build directory, with the
# schemas' FileDescriptorSet, comments included, as the numbers of a C array's initializer.
function(cairn_descriptors file)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ROOTS;SCHEMAS")
    list(TRANSFORM arg_ROOTS PREPEND -I)
    add_custom_command(
        OUTPUT ${file}
        BYPRODUCTS ${file}.pb
        COMMAND ${PROTOC} ${arg_ROOTS} --include_source_info -o ${file}.pb ${arg_SCHEMAS}
        COMMAND ${CMAKE_COMMAND} -DINPUT=${file}.pb -DOUTPUT=${file}
                -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake
        DEPENDS ${arg_SCHEMAS} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake
        VERBATIM)
endfunction()
