# The shared tests of ../numerics on a real GPU, and the tests that only a real GPU can run.
rubato_test(gpu SOURCES caller_test.cpp kernels_test.cpp power_test.cpp gpu_contexts.cpp
            USES rubato_shared_tests ${CMAKE_DL_LIBS} RANKS 1 4 LABELS gpu)

if(RUBATO_HAS_CUDA)
  add_library(exact_errors STATIC exact_errors.cu)
  target_include_directories(exact_errors PRIVATE ..)
  target_link_libraries(exact_errors PRIVATE CUDA::cudart_static)
  rubato_test(large_accuracy SOURCES large_accuracy_test.cpp USES exact_errors RANKS 1 LABELS gpu)
endif()
