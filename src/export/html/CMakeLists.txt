find_program(TASKSCOPE_NPM npm REQUIRED)
set(ui "${PROJECT_SOURCE_DIR}/ui")
set(bundles "${CMAKE_CURRENT_BINARY_DIR}/viewer.js" "${CMAKE_CURRENT_BINARY_DIR}/viewer.css")
file(GLOB_RECURSE ui_sources CONFIGURE_DEPENDS "${ui}/src/*")

add_custom_command(OUTPUT "${ui}/node_modules/.package-lock.json"
    COMMAND "${TASKSCOPE_NPM}" ci --no-audit --no-fund --loglevel=error
    DEPENDS "${ui}/package-lock.json" WORKING_DIRECTORY "${ui}" VERBATIM)
add_custom_command(OUTPUT ${bundles}
    COMMAND "${ui}/node_modules/.bin/esbuild" src/viewer.tsx --bundle --minify --target=es2021 --log-level=warning
        "--outdir=${CMAKE_CURRENT_BINARY_DIR}"
    DEPENDS ${ui_sources} "${ui}/node_modules/.package-lock.json" WORKING_DIRECTORY "${ui}" VERBATIM)

taskscope_layer(export_html USES taskscope_export_json ZLIB::ZLIB)
set_source_files_properties(page.cpp PROPERTIES
    OBJECT_DEPENDS "${bundles}" COMPILE_DEFINITIONS TASKSCOPE_UI_DIRECTORY="${CMAKE_CURRENT_BINARY_DIR}")
