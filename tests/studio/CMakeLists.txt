add_library(msp_studio STATIC drive_exam.cpp studio.cpp)
target_include_directories(msp_studio PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(msp_studio PUBLIC msp_render msp_synth msp_train)
msp_warnings(msp_studio)

add_executable(study study.cpp)
target_link_libraries(study PRIVATE msp_studio)
msp_warnings(study)

add_executable(drive_study drive_study.cpp)
target_link_libraries(drive_study PRIVATE msp_studio)
msp_warnings(drive_study)

add_executable(detail_study detail_study.cpp)
target_link_libraries(detail_study PRIVATE metrosplat fmt::fmt TBB::tbb)
msp_warnings(detail_study)

msp_tests(SOURCES drive_test.cpp drive_training_test.cpp remedies_test.cpp LIBRARIES msp_studio msp_interchange msp_scene_fixtures)
