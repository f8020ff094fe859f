msp_module(
  SOURCES benchmark_city.cpp benchmark_city_capture.cpp
          city.cpp city_finishes.cpp city_plan.cpp city_world.cpp
          drive.cpp drive_log.cpp drive_rig.cpp figures.cpp street.cpp street_finishes.cpp street_plan.cpp
          street_traffic.cpp timed_rays.cpp
          finishes.cpp object.cpp output_folder.cpp photograph.cpp ray_tracer.cpp shapes.cpp still_life.cpp
          solid_grid.cpp survey.cpp
  PUBLIC msp_backend msp_capture msp_core msp_math
  PRIVATE msp_render)
# So that square roots and rounding are single instructions.
target_compile_options(msp_synth PRIVATE -fno-math-errno)
