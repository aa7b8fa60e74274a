taskscope_layer(export_svg SOURCES figure.cpp USES taskscope_query)
