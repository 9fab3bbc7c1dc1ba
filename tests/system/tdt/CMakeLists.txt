npurig_add_test(tdt_test
  SOURCES assembler_model_test.cc assembler_test.cc consumers_test.cc fake_cann.cc outputs.cc
          receiver_test.cc tensor_text_test.cc virtual_scheduler.cc
  LIBRARIES npurig_tdt npurig_file_schemas)
npurig_add_test(tdt_format_test SOURCES step_list_test.cc tdt_entry_test.cc
                LIBRARIES npurig_format npurig_step_list)
