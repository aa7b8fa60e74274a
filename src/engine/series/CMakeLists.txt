taskscope_layer(series USES taskscope_query)
