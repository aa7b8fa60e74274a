taskscope_layer(drain SOURCES frame_writer.cpp pool_drainer.cpp USES taskscope_wire)
