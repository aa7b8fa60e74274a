# The sources of the current folder and of those below it.
macro(taskscope_folder_sources variable)
    file(GLOB_RECURSE ${variable} CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.cpp")
endmacro()

# Adds each folder that matches one of the patterns and has a CMakeLists.txt.
function(taskscope_add_folders)
    list(TRANSFORM ARGN APPEND /CMakeLists.txt)
    file(GLOB lists CONFIGURE_DEPENDS ${ARGN})
    foreach(list IN LISTS lists)
        get_filename_component(folder "${list}" DIRECTORY)
        add_subdirectory("${folder}")
    endforeach()
endfunction()

# Most of a file's time goes to the headers, and to the same templates as in its neighbours.
function(taskscope_compile_as_one target)
    get_target_property(sources ${target} SOURCES)
    list(LENGTH sources count)
    if(TASKSCOPE_UNITY AND count GREATER 1)
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
        # GCC takes the included files for headers.
        target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    endif()
endfunction()

# A layer of the command-line program: one static library per folder, linked only to the layers that it may use.
# SOURCES, if given, takes the place of the whole folder.
function(taskscope_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES")
    if(NOT layer_SOURCES)
        taskscope_folder_sources(layer_SOURCES)
    endif()
    add_library(taskscope_${name} STATIC ${layer_SOURCES})
    taskscope_compile_as_one(taskscope_${name})
    set_property(GLOBAL APPEND PROPERTY TASKSCOPE_LAYERS taskscope_${name})
    target_include_directories(taskscope_${name} PUBLIC "${PROJECT_SOURCE_DIR}/src")
    target_link_libraries(taskscope_${name} PUBLIC ${layer_USES})
    if(TASKSCOPE_SANITIZE AND NOT name STREQUAL drain)
        target_compile_options(taskscope_${name} PUBLIC -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
        target_link_options(taskscope_${name} PUBLIC -fsanitize=address,undefined)
    endif()
endfunction()

# A library that is loaded into the user's process. Linking with the C driver and no undefined symbols proves that it
# needs nothing but libc.
function(taskscope_host_library name)
    add_library(${name} SHARED ${ARGN})
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/src")
    target_compile_options(${name} PRIVATE
        -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden -fvisibility-inlines-hidden -fno-plt)
    # Unoptimised code would refer to the C++ library, and cost the program much more.
    target_compile_options(${name} PRIVATE $<$<NOT:$<CONFIG:Release>>:-O2>)
    target_link_options(${name} PRIVATE "LINKER:--no-undefined" "LINKER:--as-needed" "LINKER:-z,nodelete")
    # Before glibc 2.34, these parts of libc are files of their own.
    target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS} pthread)
    if(TASKSCOPE_SANITIZE)
        # It has to run in programs that have no sanitizer's runtime.
        target_compile_options(${name} PRIVATE -fsanitize=undefined -fsanitize-undefined-trap-on-error)
    endif()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C BUILD_RPATH_USE_ORIGIN ON)
endfunction()

# An adapter sees the public C API and its runtime's headers, and links to nothing but the recorder and the binder.
function(taskscope_adapter name)
    taskscope_host_library(taskscope-${name} ${ARGN})
    target_link_libraries(taskscope-${name} PRIVATE taskscope_recorder $<TARGET_NAME_IF_EXISTS:taskscope-binder>)
    target_compile_options(taskscope-${name} PRIVATE -ftls-model=initial-exec)
    set_property(GLOBAL APPEND PROPERTY TASKSCOPE_ADAPTERS taskscope-${name})
endfunction()
