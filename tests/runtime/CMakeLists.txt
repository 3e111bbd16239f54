rise_tests(rise_runtime)
