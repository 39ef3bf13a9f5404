file(GLOB api_protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} gpusym/v1/*.proto)
add_library(gpusym_api STATIC)
gpusym_add_protos(gpusym_api ${api_protos})
target_link_libraries(gpusym_api PUBLIC ${GPUSYM_PROTOBUF})
