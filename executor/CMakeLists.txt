find_package(PNG REQUIRED)
find_package(JPEG)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)

rise_part(executor USES rise_types rise_rewrite rise_loops rise_lower rise_emit rise_interpreter rise_runtime
          PRIVATE nlohmann_json::nlohmann_json PNG::PNG Threads::Threads)
if(JPEG_FOUND)
  target_link_libraries(rise_executor PRIVATE JPEG::JPEG)
  target_compile_definitions(rise_executor PRIVATE RISE_HAS_JPEG)
endif()
target_include_directories(rise_executor SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR})
rise_embed(rise_executor inspection/page.css)

# "doctor_cases.inc" lists the name and the text of each case of `rise doctor`.
file(GLOB cases RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS doctor/cases/*.cl)
rise_embed(rise_executor ${cases})
list(TRANSFORM cases REPLACE "^doctor/cases/(.*)\\.cl$" "{\"\\1\",\n#include \"embedded/\\0.inc\"\n},\n")
list(JOIN cases "" cases)
file(CONFIGURE OUTPUT doctor_cases.inc CONTENT "@cases@" @ONLY)
