find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(rise main.cpp command_line.cpp commands.cpp bench.cpp rewrite.cpp search.cpp prove.cpp rules.cpp devices.cpp doctor.cpp)
target_compile_definitions(rise PRIVATE RISE_VERSION="${PROJECT_VERSION}")
target_link_libraries(rise PRIVATE rise_executor CLI11::CLI11 nlohmann_json::nlohmann_json)

find_package(mimalloc QUIET)
if(mimalloc_FOUND)
  target_sources(rise PRIVATE allocator.cpp)
  target_link_libraries(rise PRIVATE mimalloc)
endif()
