taskscope_layer(server USES taskscope_export_html PkgConfig::httplib)
