taskscope_layer(graph USES taskscope_model)
