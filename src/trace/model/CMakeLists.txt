taskscope_layer(model USES taskscope_base)
