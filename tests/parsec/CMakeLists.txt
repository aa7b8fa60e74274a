# tests/e2e/test_parsec.py builds it as a library, in the way that PaRSEC is built. This is for the linters.
add_library(parsec_stand_in OBJECT EXCLUDE_FROM_ALL stand_in.c)
target_link_libraries(parsec_stand_in PRIVATE taskscope_openmpi)
