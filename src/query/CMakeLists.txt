taskscope_layer(query
    SOURCES diff.cpp forecast.cpp gate.cpp selection.cpp summary.cpp task_index.cpp warnings.cpp why.cpp
    USES taskscope_findings)
