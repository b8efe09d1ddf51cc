add_library(cairn_config STATIC address.c config.c ini_file.c quantity.c spelling.c trust.c)
target_link_libraries(cairn_config PUBLIC cairn_base PRIVATE PkgConfig::inih)
