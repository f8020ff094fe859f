msp_module(
  SOURCES actor_edits.cpp conditions.cpp field.cpp moves.cpp obstacles.cpp props.cpp recording.cpp rig_edits.cpp
          scenario.cpp sensor_effects.cpp shapes.cpp simulation.cpp studio.cpp
  PUBLIC msp_capture msp_render nlohmann_json::nlohmann_json
  PRIVATE msp_interchange)
