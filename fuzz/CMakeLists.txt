# The targets are plain C, which tests/fuzz replays the finds through with any compiler.
file(GLOB groups CONFIGURE_DEPENDS targets/*.c)
add_library(corecast_fuzz STATIC targets.c network.c promises.c seal.c ${groups})
target_include_directories(corecast_fuzz PUBLIC .)
target_compile_definitions(corecast_fuzz INTERFACE FUZZ_FINDS="${CMAKE_CURRENT_SOURCE_DIR}/finds")
target_link_libraries(corecast_fuzz PUBLIC corecast_server corecast_agent corecast_probe
                                           store_fixtures)
target_link_options(corecast_fuzz INTERFACE -Wl,--wrap=http_client_send,--wrap=usleep)

add_executable(overhear seeds/overhear.c)
target_link_libraries(overhear PRIVATE corecast_fuzz)

# The rest is only compiled, unless scripts/fuzz has configured the build.
if(NOT CMAKE_C_FLAGS MATCHES fuzzer-no-link)
    add_library(fuzz_tools OBJECT main.c seeds/sow.c seeds/tap.c)
    target_link_libraries(fuzz_tools PRIVATE corecast_fuzz)
    return()
endif()

add_executable(fuzzer main.c)
target_link_libraries(fuzzer PRIVATE corecast_fuzz -fsanitize=fuzzer)
add_executable(sow seeds/sow.c)
target_link_libraries(sow PRIVATE corecast_fuzz)

add_library(tap OBJECT seeds/tap.c)
target_link_libraries(tap PRIVATE corecast_base)
add_custom_target(fuzzing DEPENDS fuzzer sow overhear)
file(GLOB programs CONFIGURE_DEPENDS ../tests/formats/*_test.c)
foreach(program ${programs})
    get_filename_component(name ${program} NAME_WE)
    add_executable(tapped_${name} ${program})
    target_compile_definitions(tapped_${name} PRIVATE CHECKOUT="${PROJECT_SOURCE_DIR}")
    target_link_libraries(tapped_${name} PRIVATE tap formats_fixtures
                          -Wl,--wrap=input_open,--wrap=assert_survives_damage)
    add_dependencies(fuzzing tapped_${name})
endforeach()
