find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_library(PROMETHEUS_LIBRARY prometheus-cpp-core REQUIRED)
pkg_check_modules(Grpc REQUIRED IMPORTED_TARGET grpc++)

# Everything but gRPC, so that it can be tested under TSan. Only http/transport includes Beast.
add_library(gpusym_http STATIC)
gpusym_add_folders(gpusym_http runtime http api)
target_link_libraries(gpusym_http PUBLIC gpusym_core ${PROMETHEUS_LIBRARY} PRIVATE Boost::url OpenSSL::SSL)
