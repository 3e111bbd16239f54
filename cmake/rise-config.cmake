# Gives rise::rise (the C++ interface), rise::runtime, rise::compiler and rise_add_library().
include("${CMAKE_CURRENT_LIST_DIR}/rise-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/rise-add-library.cmake")
