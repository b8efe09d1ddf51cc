# URLs to Hadoop's methods and back to JSON, with no sockets.
add_library(cairn_webhdfs STATIC
    access.c answers.c courier.c exchange.c guard.c homes.c listing.c locations.c operations.c
    query.c redirect.c relay.c requests.c webhdfs.c)
target_link_libraries(cairn_webhdfs PUBLIC cairn_hadoop cairn_message_json
                      PRIVATE PkgConfig::libmicrohttpd)
