rise_tests(rise_executor)
