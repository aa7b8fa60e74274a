pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
taskscope_layer(export_tables USES taskscope_export_common PkgConfig::sqlite)
