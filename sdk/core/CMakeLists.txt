msp_module(SOURCES byte_source.cpp file.cpp monitor.cpp PUBLIC fmt::fmt)
