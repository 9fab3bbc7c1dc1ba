npurig_add_test(profiling_test
                SOURCES defects_test.cc engine_model_test.cc fake_engine.cc profiling_test.cc
                        records_test.cc
                LIBRARIES npurig_profiling npurig_prof_format)
