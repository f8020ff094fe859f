msp_module(SOURCES byte_source.cpp file.cpp memory.cpp monitor.cpp PUBLIC fmt::fmt)
