# Sets viewer_directory and viewer_bundles. A source archive brings them ready-made, so that it needs no Node.
set(ui "${PROJECT_SOURCE_DIR}/ui")
set(viewer_directory "${PROJECT_BINARY_DIR}/viewer")
if(EXISTS "${ui}/built/viewer.js")
    set(viewer_directory "${ui}/built")
endif()
set(viewer_bundles "${viewer_directory}/viewer.js" "${viewer_directory}/viewer.css")

if(NOT EXISTS "${ui}/built/viewer.js")
    find_program(TASKSCOPE_NPM npm REQUIRED)
    file(GLOB_RECURSE ui_sources CONFIGURE_DEPENDS "${ui}/src/*")
    add_custom_command(OUTPUT "${ui}/node_modules/.package-lock.json"
        COMMAND "${TASKSCOPE_NPM}" ci --no-audit --no-fund --loglevel=error
        DEPENDS "${ui}/package-lock.json" WORKING_DIRECTORY "${ui}" VERBATIM)
    add_custom_command(OUTPUT ${viewer_bundles}
        COMMAND "${ui}/node_modules/.bin/esbuild" src/viewer.tsx --bundle --minify --target=es2021 --log-level=warning
            "--outdir=${viewer_directory}"
        DEPENDS ${ui_sources} "${ui}/node_modules/.package-lock.json" WORKING_DIRECTORY "${ui}" VERBATIM)
endif()
