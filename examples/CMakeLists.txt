add_executable(capacitance capacitance.cpp)
target_link_libraries(capacitance PRIVATE Rubato::rubato)
