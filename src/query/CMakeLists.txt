taskscope_layer(query
    SOURCES diff.cpp forecast.cpp gate.cpp selection.cpp summary.cpp task_index.cpp warnings.cpp why.cpp
        timeline/classes.cpp timeline/lane.cpp timeline/palette.cpp timeline/thread_lane.cpp timeline/tracks.cpp timeline/view.cpp
    USES taskscope_findings)
