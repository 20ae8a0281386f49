aerie_tests(base aerie_base aerie_test_support)
