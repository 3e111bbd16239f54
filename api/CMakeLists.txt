file(GLOB sources CONFIGURE_DEPENDS *.cpp)
rise_shared_library(rise_api AS rise FILE rise HEADERS rise.hpp SOURCES ${sources})
target_include_directories(rise_api PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(rise_api PRIVATE RISE_VERSION="${PROJECT_VERSION}")
target_compile_features(rise_api PUBLIC cxx_std_17)
target_link_libraries(rise_api PRIVATE rise_executor ${CMAKE_DL_LIBS})
# Searches run their candidates in the command.
add_dependencies(rise_api rise)
