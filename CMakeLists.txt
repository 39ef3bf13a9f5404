cmake_minimum_required(VERSION 3.25)
project(gpusym VERSION 0.1.0 DESCRIPTION "A pprof-compatible GPU profile symbolizer" LANGUAGES C CXX)

option(GPUSYM_WERROR "Treat compiler warnings as errors" OFF)
option(GPUSYM_TESTS "Define the test programs (target gpusym_tests)" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/dependencies.cmake)
include(cmake/modules.cmake)

add_subdirectory(proto)
add_subdirectory(symbolizer)
add_subdirectory(server)
add_subdirectory(cli)
if(GPUSYM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
