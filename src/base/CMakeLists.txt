taskscope_layer(base SOURCES column.cpp file.cpp parallel.cpp text.cpp USES fmt::fmt tsl::robin_map Threads::Threads)
