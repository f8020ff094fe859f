msp_module(
  SOURCES formats.cpp input.cpp intake.cpp outlet.cpp
          ply/comments.cpp ply/cursor.cpp ply/dialect.cpp ply/header.cpp ply/reader.cpp ply/table.cpp ply/writer.cpp
  PUBLIC msp_scene)
