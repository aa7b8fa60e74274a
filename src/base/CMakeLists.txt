taskscope_layer(base SOURCES base64.cpp column.cpp file.cpp parallel.cpp text.cpp
    USES Boost::headers fmt::fmt tsl::robin_map Threads::Threads)
