rise_tests(rise_syntax rise_types)
