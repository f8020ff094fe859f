msp_module(SOURCES monitor.cpp PUBLIC fmt::fmt)
