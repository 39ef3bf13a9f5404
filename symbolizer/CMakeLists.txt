add_library(gpusym_core STATIC)
gpusym_add_folders(gpusym_core
  base profile formats vendor nvidia amd symbolize annotate simulator analyse flame render engine batch)
target_include_directories(gpusym_core PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gpusym_core PUBLIC gpusym_api gpusym_dependencies)
target_compile_definitions(gpusym_core PRIVATE GPUSYM_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tables/*.tsv)
gpusym_embed(gpusym_core TableFiles ${PROJECT_SOURCE_DIR}/tables ${tables})
gpusym_embed_page(gpusym_core)

# The public interface of include/gpusym/gpusym.h. cmake/install.cmake makes libgpusym.so of it.
add_library(gpusym_facade OBJECT EXCLUDE_FROM_ALL)
gpusym_add_folders(gpusym_facade library)
target_link_libraries(gpusym_facade PUBLIC gpusym_core)

find_program(FLATC flatc REQUIRED)
set(arrow_schema ${CMAKE_CURRENT_SOURCE_DIR}/formats/arrow/ipc.fbs)
add_custom_command(OUTPUT ${GPUSYM_GENERATED}/arrow/ipc_generated.h DEPENDS ${arrow_schema}
  COMMAND ${FLATC} --cpp --scoped-enums -o ${GPUSYM_GENERATED}/arrow ${arrow_schema})
target_sources(gpusym_core PRIVATE ${GPUSYM_GENERATED}/arrow/ipc_generated.h)
