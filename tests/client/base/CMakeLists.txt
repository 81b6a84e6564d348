warpkin_test(client_base_test SOURCES numbers_test.cc text_test.cc LIBRARIES warpkin_client_base)
