pkg_check_modules(gnutls REQUIRED IMPORTED_TARGET gnutls)
pkg_check_modules(libmicrohttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

set(web ${PROJECT_SOURCE_DIR}/server/web)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
set(assets icon.svg index.html page.css api.js browser.js cards.js chart.js dom.js failovers.js
           format.js members.js page.js treemap.js)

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
    api.c assets.c desk.c exposition.c figures.c guest.c http.c inquiry.c message_json.c metrics.c
    probes.c routes.c trend.c ${assets})
target_include_directories(cairn_http PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cairn_http PUBLIC cairn_node cairn_tls
                      PRIVATE PkgConfig::gnutls PkgConfig::jansson PkgConfig::libmicrohttpd)
