taskscope_layer(server SOURCES api.cpp server.cpp USES taskscope_export_html PkgConfig::httplib)
