warpkin_test(report_test SOURCES report_test.cc LIBRARIES warpkin_report)
