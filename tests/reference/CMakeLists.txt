# The judge of both back ends. It links nothing, so it cannot include a header of the SDK.
add_library(msp_reference STATIC lenses.cpp loss.cpp render.cpp)
target_include_directories(msp_reference PUBLIC ${PROJECT_SOURCE_DIR}/tests)
msp_warnings(msp_reference)
