msp_module(SOURCES orbit.cpp PUBLIC msp_backend)
