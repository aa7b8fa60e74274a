find_package(cereal REQUIRED)
taskscope_layer(cluster USES taskscope_model cereal::cereal ${CMAKE_DL_LIBS})
