rise_tests()
add_dependencies(test_cli rise)
target_compile_definitions(test_cli PRIVATE RISE_PROGRAM_FOLDER="$<TARGET_FILE_DIR:rise>")
