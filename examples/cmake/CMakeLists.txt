# Builds two of the examples against the unpacked package:
#
#   cmake -S examples/cmake -B build -DCMAKE_PREFIX_PATH=/where/it/is/tandem && cmake --build build

cmake_minimum_required(VERSION 3.16)
project(my_project CXX)

find_package(Tandem 1.1 REQUIRED)

# The tandem program, with one more environment.
add_executable(trainer ../custom_env.cc)
target_link_libraries(trainer PRIVATE Tandem::main Tandem::mujoco)

# A program with a `main` of its own.
add_executable(player ../exported_policy.cc)
target_link_libraries(player PRIVATE Tandem::tandem)
