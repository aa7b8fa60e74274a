# scripts/fuzz configures a build of its own for these, with Clang and the sanitizers.
if(NOT TASKSCOPE_FUZZ)
    # Any other build only keeps their source compiling.
    add_library(fuzz_importer OBJECT importer.cpp)
    target_compile_definitions(fuzz_importer PRIVATE TASKSCOPE_FUZZ_FILES="trace")
    target_link_libraries(fuzz_importer PRIVATE taskscope_import_dispatch)
    return()
endif()

# RapidJSON 1.1 adds an offset to a null pointer when its stack is still empty.
set_property(SOURCE "${PROJECT_SOURCE_DIR}/src/trace/import/chrome/events.cpp" TARGET_DIRECTORY taskscope_import_chrome
    APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
target_compile_options(taskscope_import_taskflow PRIVATE -fno-sanitize=pointer-overflow)

# The arguments are the files that an input is split into.
function(taskscope_fuzzer name)
    list(TRANSFORM ARGN REPLACE ".+" "\"\\0\"")
    list(JOIN ARGN , files)
    add_executable(fuzz_${name} importer.cpp)
    target_compile_definitions(fuzz_${name} PRIVATE "TASKSCOPE_FUZZ_FILES=${files}")
    target_link_libraries(fuzz_${name} PRIVATE taskscope_import_dispatch)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

taskscope_fuzzer(paje trace.paje)
taskscope_fuzzer(starpu tasks.rec dag.dot paje.trace)
taskscope_fuzzer(chrome trace.json)
taskscope_fuzzer(perfetto trace.pftrace)
taskscope_fuzzer(nsight trace.sqlite)
taskscope_fuzzer(parsec t-0.dot t-0.prof t-1.dot t-1.prof)
taskscope_fuzzer(otf2 t.otf2 t.def t/0.def t/0.evt t/1.def t/1.evt)
