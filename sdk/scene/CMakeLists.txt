msp_module(
  SOURCES bounds_tree.cpp page.cpp page_store.cpp paging.cpp
  PUBLIC msp_core msp_math
  PRIVATE TBB::tbb)
