find_package(PNG REQUIRED)
find_package(JPEG)
find_package(Threads REQUIRED)

rise_part(executor USES rise_types rise_rewrite rise_loops rise_emit rise_runtime
          PRIVATE rise_interpreter rise_lower PNG::PNG Threads::Threads)
if(JPEG_FOUND)
  target_link_libraries(rise_executor PRIVATE JPEG::JPEG)
  target_compile_definitions(rise_executor PRIVATE RISE_HAS_JPEG)
endif()

if(NOT TARGET rise_lower)
  add_library(rise_lower STATIC ../cmake/interim/back_end.cpp)
  target_include_directories(rise_lower PUBLIC ../compiler)
  add_library(rise_loops ALIAS rise_lower)
  add_library(rise_emit ALIAS rise_lower)
endif()
