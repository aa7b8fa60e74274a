taskscope_layer(analysis
    SOURCES area_bound.cpp causes.cpp durations.cpp observed_path.cpp pending_tasks.cpp profile.cpp span.cpp statistics.cpp
        task_spread.cpp worker_activity.cpp
    USES taskscope_graph Boost::headers)
