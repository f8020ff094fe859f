msp_module(
  SOURCES finishes.cpp object.cpp output_folder.cpp photograph.cpp ray_tracer.cpp shapes.cpp still_life.cpp
          survey.cpp
  PUBLIC msp_core msp_math
  PRIVATE msp_capture TBB::tbb)
