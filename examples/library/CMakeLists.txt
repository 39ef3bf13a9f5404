# A project of its own, built against an installed gpusym:  cmake -S . -B build && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(explain LANGUAGES CXX)

find_package(gpusym 0.1 REQUIRED)

add_executable(explain explain.cc)
target_link_libraries(explain PRIVATE gpusym::gpusym)
