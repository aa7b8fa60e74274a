taskscope_layer(text USES taskscope_series)
