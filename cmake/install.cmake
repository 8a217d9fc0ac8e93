# What `cmake --install` puts beside the binary: man pages, completions, systemd units and the docs.
include(GNUInstallDirs)

install(TARGETS corecast)
install(FILES README.md CONTRIBUTING.md SECURITY.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The prefix may be given as late as `cmake --install --prefix`, so the units are written then.
install(CODE "
    set(units_source [[${PROJECT_SOURCE_DIR}/packaging/systemd]])
    set(units_build [[${PROJECT_BINARY_DIR}/systemd]])
    set(bindir [[${CMAKE_INSTALL_BINDIR}]])")
install(CODE [[
    cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
    file(READ "${units_source}/confinement.conf" confinement)
    string(STRIP "${confinement}" confinement)
    foreach(unit corecast-server.service corecast-agent.service)
        configure_file("${units_source}/${unit}.in" "${units_build}/${unit}" @ONLY)
    endforeach()]])
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/systemd) # now, lest it be root's
install(DIRECTORY ${PROJECT_BINARY_DIR}/systemd/ DESTINATION lib/systemd/system)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND OR (CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR))
    message(NOTICE "No man pages or completions are made: that takes Python 3.10, and running corecast.")
    return()
endif()

set(manual ${PROJECT_BINARY_DIR}/manual)
file(GLOB generator ${PROJECT_SOURCE_DIR}/packaging/manual/*.py)
add_custom_command(OUTPUT ${manual}/fish/corecast.fish
    DEPENDS corecast ${generator} ${PROJECT_SOURCE_DIR}/packaging/manual/generate
    COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/packaging/manual/generate ${manual}
            ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:corecast>
    COMMENT "Writing man pages and completions" VERBATIM)
add_custom_target(generated_manual ALL DEPENDS ${manual}/fish/corecast.fish)

install(DIRECTORY ${manual}/man1 TYPE MAN)
install(DIRECTORY ${manual}/bash/ DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY ${manual}/zsh/ DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(DIRECTORY ${manual}/fish/ DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
