add_library(cairn_config STATIC address.c config.c etcd.c ini_file.c keys.c proxies.c quantity.c rules.c spelling.c trust.c
            values.c)
target_link_libraries(cairn_config PUBLIC cairn_base PRIVATE PkgConfig::inih PkgConfig::libxxhash)
