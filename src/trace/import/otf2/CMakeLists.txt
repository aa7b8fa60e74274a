pkg_check_modules(otf2_reader ${TASKSCOPE_IF_TESTING} IMPORTED_TARGET otf2>=3)
if(otf2_reader_FOUND)
    taskscope_layer(import_otf2
        SOURCES archive.cpp blocking.cpp definitions.cpp event_callbacks.cpp location_reader.cpp mpi_tracker.cpp reader.cpp regions.cpp
            teams.cpp thread_tracker.cpp
        USES taskscope_import_common PkgConfig::otf2_reader)
else()
    message(STATUS "No OTF2 3: that format will not be read")
    taskscope_layer(import_otf2 SOURCES absent.cpp USES taskscope_import_common)
endif()
