find_package(nanoflann REQUIRED)

msp_module(
  SOURCES evaluation.cpp maintenance.cpp metrics.cpp recipe.cpp schedule.cpp seeding.cpp settings.cpp trainer.cpp
  PUBLIC msp_capture msp_render
  PRIVATE TBB::tbb nanoflann::nanoflann)
