taskscope_layer(analysis USES taskscope_graph Boost::headers)
