msp_module(SOURCES coverage.cpp map_frame.cpp orbit.cpp orthophoto.cpp subject.cpp PUBLIC msp_backend msp_map)
