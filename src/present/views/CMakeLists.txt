taskscope_layer(views USES taskscope_json taskscope_sql)
