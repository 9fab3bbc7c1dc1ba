
npurig_add_test(tensor_test SOURCES elements_test.cc layout_test.cc npy_test.cc statistics_test.cc
                LIBRARIES npurig_format npurig_statistics)
