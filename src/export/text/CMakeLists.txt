taskscope_layer(export_text SOURCES answers_text.cpp page.cpp summary_text.cpp USES taskscope_query)
