add_library(cairn_tls STATIC certificate.c check.c denials.c issue.c layout.c pem.c refusals.c tls.c)
target_link_libraries(cairn_tls PUBLIC cairn_config PkgConfig::libcrypto Threads::Threads)
