warpkin_test(cli_test SOURCES render_test.cc LIBRARIES warpkin_cli_base)
