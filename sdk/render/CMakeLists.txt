msp_module(SOURCES map_frame.cpp orbit.cpp orthophoto.cpp subject.cpp PUBLIC msp_backend msp_map)
