msp_module(SOURCES lens.cpp optics.cpp PRIVATE fmt::fmt)
