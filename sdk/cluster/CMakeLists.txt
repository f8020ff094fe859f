msp_module(
  SOURCES batch.cpp batch_pipeline.cpp exchange.cpp shards.cpp
          beat_socket.cpp blame.cpp device_list.cpp group.cpp launcher.cpp link_bench.cpp roll_call.cpp thread_communicator.cpp
          gpu_links.cpp layout_warnings.cpp machine.cpp numa.cpp partition.cpp seating.cpp topology.cpp
  PUBLIC msp_backend)
msp_load_late(msp_cluster hwloc hwloc.h)

if(MSP_HAS_CUDA)
  target_sources(msp_cluster PRIVATE cuda/host_link.cpp)
  target_link_libraries(msp_cluster PRIVATE CUDA::cudart_static)
  set_property(SOURCE gpu_links.cpp APPEND PROPERTY COMPILE_DEFINITIONS MSP_HAS_CUDA_RUNTIME)
  # Not every toolkit has this header, so install-dependencies.sh puts conda-forge's in the checkout if it can.
  file(GLOB conda_nvml ${PROJECT_SOURCE_DIR}/.cache/nvml/targets/*/include)
  find_path(MSP_NVML_HEADERS nvml.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${conda_nvml})
  if(MSP_NVML_HEADERS)
    target_include_directories(msp_cluster SYSTEM PRIVATE ${MSP_NVML_HEADERS})
    set_property(SOURCE gpu_links.cpp APPEND PROPERTY COMPILE_DEFINITIONS MSP_HAS_NVML)
  else()
    message(STATUS "nvml.h was not found, so PCIe links and NVLinks will be unknown")
  endif()
  # Only the header: the library is loaded late, and need not be on the machine that builds.
  find_path(MSP_NCCL_HEADERS nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV CUDAToolkit_ROOT ENV NCCL_ROOT PATH_SUFFIXES include)
  if(MSP_NCCL_HEADERS)
    file(STRINGS ${MSP_NCCL_HEADERS}/nccl.h nccl_is_recent REGEX "ncclMemAlloc")
  endif()
else()
  target_sources(msp_cluster PRIVATE cuda/no_cuda.cpp)
endif()

if(nccl_is_recent)
  set_target_properties(msp_cluster PROPERTIES MSP_HAS_NCCL ON)
  target_sources(msp_cluster PRIVATE cuda/nccl_communicator.cpp cuda/nccl_join.cpp cuda/nccl_session.cpp cuda/timeline.cpp)
  target_include_directories(msp_cluster SYSTEM PRIVATE ${MSP_NCCL_HEADERS})
  target_link_libraries(msp_cluster PRIVATE ${CMAKE_DL_LIBS})
else()
  message(STATUS "Metrosplat: no CUDA or no nccl.h (2.19 or later), so a job can use one GPU at most")
  target_sources(msp_cluster PRIVATE cuda/no_nccl.cpp)
endif()
