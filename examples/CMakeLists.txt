# The demo service and its load generator. Builds on its own or as a subdirectory.
cmake_minimum_required(VERSION 3.20)
project(corecast_examples LANGUAGES C)

find_package(Threads REQUIRED)

function(corecast_example name folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    add_executable(${name} ${sources})
    set_target_properties(${name} PROPERTIES C_STANDARD 17 C_STANDARD_REQUIRED ON)
    target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
    # Frame pointers and real calls give perf whole stacks.
    target_compile_options(${name} PRIVATE -Wall -Wextra -O1 -fno-inline
                           -fno-omit-frame-pointer -fno-optimize-sibling-calls)
    target_link_libraries(${name} PRIVATE Threads::Threads m)
endfunction()

corecast_example(shop shop)
corecast_example(shop-load load)
