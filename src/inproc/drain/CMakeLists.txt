taskscope_layer(drain USES taskscope_wire)
target_compile_options(taskscope_drain PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden
    $<$<NOT:$<CONFIG:Release>>:-O2>)
set_target_properties(taskscope_drain PROPERTIES POSITION_INDEPENDENT_CODE ON)
