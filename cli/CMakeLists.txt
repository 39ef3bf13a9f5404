add_executable(gpusym)
gpusym_add_folders(gpusym .)
target_link_libraries(gpusym PRIVATE gpusym_core gpusym_server)
