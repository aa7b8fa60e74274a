taskscope_layer(timeline USES taskscope_query)
