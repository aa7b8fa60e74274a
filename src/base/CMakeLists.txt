taskscope_layer(base USES Boost::headers fmt::fmt tsl::robin_map Threads::Threads TBB::tbb PkgConfig::utf8proc
    ${CMAKE_DL_LIBS})
