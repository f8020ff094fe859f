add_library(msp_scaling_model STATIC described_machines.cpp scaling.cpp)
target_include_directories(msp_scaling_model PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(msp_scaling_model PUBLIC msp_cluster)
msp_warnings(msp_scaling_model)

add_executable(scaling_study scaling_study.cpp)
target_link_libraries(scaling_study PRIVATE msp_scaling_model)
msp_warnings(scaling_study)

msp_tests(
  SOURCES exercises.cpp group_test.cpp partition_test.cpp roll_call_test.cpp scaling_test.cpp
          thread_communicator_test.cpp topology_test.cpp
  LIBRARIES msp_scaling_model)

get_target_property(has_nccl msp_cluster MSP_HAS_NCCL)
if(has_nccl)
  target_sources(cluster_tests PRIVATE nccl_test.cpp rank_processes.cpp)
  target_include_directories(cluster_tests SYSTEM PRIVATE ${MSP_NCCL_HEADERS})
  target_link_libraries(cluster_tests PRIVATE CUDA::cudart_static)
endif()
