npurig_add_test(tensor_test SOURCES elements_test.cc npy_test.cc LIBRARIES npurig_tensor)
