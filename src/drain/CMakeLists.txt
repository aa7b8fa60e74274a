taskscope_layer(drain USES taskscope_wire)
