# The usual defences against faults of memory, for the product's own targets. The examples and the
# workloads go without, since they are there to be measured.
include(CheckCCompilerFlag)

function(corecast_harden)
    if(CMAKE_BUILD_TYPE STREQUAL Debug OR CORECAST_SANITIZE)
        return()
    endif()
    set(options -fPIE -fstack-protector-strong -fstack-clash-protection)
    # Each architecture has its own guard of indirect branches and returns.
    check_c_compiler_flag(-fcf-protection=full HAS_CF_PROTECTION)
    check_c_compiler_flag(-mbranch-protection=standard HAS_BRANCH_PROTECTION)
    if(HAS_CF_PROTECTION)
        list(APPEND options -fcf-protection=full)
    elseif(HAS_BRANCH_PROTECTION)
        list(APPEND options -mbranch-protection=standard)
    endif()
    # A distribution's own level stands. Level 3 needs GCC 12.
    if(NOT CMAKE_C_FLAGS MATCHES _FORTIFY_SOURCE)
        set(level $<IF:$<VERSION_LESS:$<C_COMPILER_VERSION>,12>,2,3>)
        list(APPEND options -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=${level})
    endif()
    foreach(target ${ARGN})
        target_compile_options(${target} PRIVATE ${options})
        target_link_options(${target} PRIVATE -pie LINKER:-z,relro,-z,now,-z,noexecstack)
    endforeach()
endfunction()
