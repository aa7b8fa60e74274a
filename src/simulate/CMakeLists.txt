taskscope_layer(simulate SOURCES replay.cpp replay_model.cpp simulator.cpp task_pool.cpp USES taskscope_analysis)
