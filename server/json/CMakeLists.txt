add_library(cairn_message_json STATIC message_json.c)
target_link_libraries(cairn_message_json PUBLIC cairn_proto PkgConfig::jansson)
