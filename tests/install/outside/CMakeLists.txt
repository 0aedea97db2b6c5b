cmake_minimum_required(VERSION 3.16)
project(outside C)

find_package(ProfileInsight 0.1 REQUIRED)
add_executable(outside outside.c)
target_link_libraries(outside PRIVATE ProfileInsight::profileinsight ProfileInsight::measure
                                      ProfileInsight::gpu)
