taskscope_layer(graph SOURCES edge_collector.cpp phases.cpp strand_graph.cpp USES taskscope_model)
