pkg_check_modules(gnutls REQUIRED IMPORTED_TARGET gnutls)
pkg_check_modules(libmicrohttpd REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)

set(web ${PROJECT_SOURCE_DIR}/server/web)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
set(assets icon.svg index.html page.css api.js browser.js cards.js chart.js datanodes.js dom.js
           failovers.js format.js members.js page.js treemap.js)

# assets.inc has a row of the table in assets.c for each of the page's files.
set(rows "")
foreach(asset ${assets})
    add_custom_command(
        OUTPUT ${asset}.inc
        COMMAND ${CMAKE_COMMAND} -DINPUT=${web}/${asset} -DOUTPUT=${asset}.inc -P ${embed}
        DEPENDS ${web}/${asset} ${embed}
        VERBATIM)
    set(bytes "(const uint8_t[]){\n#include \"${asset}.inc\"\n}")
    string(APPEND rows "{\"/${asset}\", ${bytes}, sizeof ${bytes}},\n")
endforeach()
file(CONFIGURE OUTPUT assets.inc CONTENT "${rows}")
list(TRANSFORM assets APPEND .inc)

add_library(cairn_http STATIC
    api.c assets.c desk.c exposition.c figures.c guest.c http.c inquiry.c lobby.c metrics.c
    probes.c routes.c trend.c webhdfs_route.c ${assets})
target_include_directories(cairn_http PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cairn_http PUBLIC cairn_tls cairn_webhdfs
                      PRIVATE PkgConfig::gnutls PkgConfig::libmicrohttpd)
