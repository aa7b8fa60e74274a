taskscope_layer(import_chrome USES taskscope_import_common)
# The parser copies its two-pointer stream around each token; as one vector load, that stalls on the last store.
set_source_files_properties(events.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
