find_package(PNG REQUIRED)
find_package(JPEG)
find_package(Threads REQUIRED)

rise_part(executor USES rise_types rise_rewrite rise_loops rise_lower rise_emit rise_runtime
          PRIVATE rise_interpreter PNG::PNG Threads::Threads)
if(JPEG_FOUND)
  target_link_libraries(rise_executor PRIVATE JPEG::JPEG)
  target_compile_definitions(rise_executor PRIVATE RISE_HAS_JPEG)
endif()
