taskscope_layer(findings
    SOURCES dominant_critical_path.cpp exposed_transfers.cpp findings.cpp late_critical_tasks.cpp needless_waits.cpp outliers.cpp
        oversubscription.cpp serial_section.cpp slow_submission.cpp slow_worker.cpp tiny_tasks.cpp unbalanced_loop.cpp
    USES taskscope_simulate)
