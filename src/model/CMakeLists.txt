taskscope_layer(model
    SOURCES data_edges.cpp declared_edges.cpp dependencies.cpp process.cpp process_builder.cpp thread_builder.cpp window.cpp
    USES taskscope_base)
