taskscope_adapter(blas ../common/next_symbol.cpp plasma.cpp problem.cpp routines.cpp)
# Hundreds of one-line functions: their size matters more than their speed.
set_source_files_properties(plasma.cpp routines.cpp PROPERTIES COMPILE_OPTIONS -O2)
