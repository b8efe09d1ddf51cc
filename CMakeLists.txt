cmake_minimum_required(VERSION 3.25)
project(cairn VERSION 0.1.0 LANGUAGES C)

option(CAIRN_TESTS "Build the tests, which need cmocka" OFF)
set(CAIRN_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# No NDEBUG: assertions stay on in release.
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_FLAGS_RELEASE "-O2")

add_compile_definitions(_GNU_SOURCE CAIRN_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wformat=2 -Wundef -Werror -fstack-protector-strong)
add_link_options(LINKER:--as-needed)
# By default gcc clears a struct with `rep stos`, which is slow to start. This needs no newer CPU.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_compile_options(-mtune=skylake)
endif()
if(CAIRN_SANITIZE)
    add_compile_options(-fsanitize=${CAIRN_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer -g1) # Reports need only lines; this builds sooner.
    add_link_options(-fsanitize=${CAIRN_SANITIZE})
endif()
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/base/include)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(library inih jansson libcrypto libprotobuf-c libxxhash libzstd lmdb uuid)
    pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()
find_library(GRPC_LIBRARY grpc REQUIRED)
find_library(GPR_LIBRARY gpr REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

include(cmake/schemas.cmake)

add_subdirectory(base)
add_subdirectory(config)
add_subdirectory(tls)
add_subdirectory(proto)
add_subdirectory(client)
add_subdirectory(server)
add_subdirectory(tools)
include(cmake/install.cmake)
include(cmake/package.cmake)
if(CAIRN_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
