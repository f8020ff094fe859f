find_package(nanoflann REQUIRED)

msp_module(
  SOURCES backdrop.cpp evaluation.cpp maintenance.cpp metrics.cpp photo_pyramids.cpp point_depths.cpp schedule.cpp seeding.cpp settings.cpp trainer.cpp
  PUBLIC msp_capture msp_render
  PRIVATE TBB::tbb nanoflann::nanoflann)
