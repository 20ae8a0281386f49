find_package(OpenSSL REQUIRED)

aerie_library(aerie_base)
target_link_libraries(aerie_base PRIVATE OpenSSL::Crypto)
