add_library(rise_test_icd MODULE driver.cpp model.cpp)
target_include_directories(rise_test_icd SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR})
target_link_libraries(rise_test_icd PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(rise_test_icd PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET hidden)
