taskscope_layer(query USES taskscope_findings)
