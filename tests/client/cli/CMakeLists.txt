warpkin_test(cli_test SOURCES input_test.cc render_test.cc LIBRARIES warpkin_cli_base)
