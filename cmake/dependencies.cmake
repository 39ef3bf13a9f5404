find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET libisal libzstd liblz4 liblzma)
pkg_check_modules(Re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(Elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(Grpc REQUIRED IMPORTED_TARGET grpc++)
include(${CMAKE_CURRENT_LIST_DIR}/static.cmake)

add_library(gpusym_dependencies INTERFACE)
target_link_libraries(gpusym_dependencies INTERFACE
  Threads::Threads protobuf::libprotobuf OpenSSL::Crypto absl::flat_hash_map absl::flat_hash_set
  absl::inlined_vector fmt::fmt simdjson::simdjson ${CSV_LIBRARY} ${IBERTY_LIBRARY} absl::strings
  PkgConfig::Codecs PkgConfig::Re2 PkgConfig::Elf)
