msp_module(SOURCES coverage.cpp detail_tree.cpp map_frame.cpp orbit.cpp orthophoto.cpp renderer.cpp subject.cpp tile_loader.cpp
  tile_stream.cpp PUBLIC msp_backend msp_map)
