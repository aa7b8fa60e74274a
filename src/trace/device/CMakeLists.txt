taskscope_layer(device USES taskscope_model)
