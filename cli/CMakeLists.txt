add_executable(gpusym)
gpusym_add_folders(gpusym .)
target_link_libraries(gpusym PRIVATE gpusym_core gpusym_server)
target_compile_definitions(gpusym PRIVATE $<$<CONFIG:Release>:GPUSYM_HUGE_PAGES>)
