taskscope_layer(repeat USES taskscope_launch)
