msp_module(SOURCES camera.cpp drive.cpp lens.cpp lidar.cpp motion.cpp optics.cpp PRIVATE fmt::fmt)
