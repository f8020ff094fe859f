// The colours of the synthetic street, and of its sky.
#pragma once

#include "synth/noise.h"
#include "synth/street_plan.h"

namespace msp::synth {

struct Coat {
  Colour colour;
  bool is_glass = false;
  double highlight = 0;  // As in Material.
};

// 1 where x, in metres, is positive, and 0 where it is negative, with an edge of a few centimetres.
inline double inside(double x) { return rise(x, 0.02); }

Coat road_coat(const RoadPlace& place);
Coat pavement_coat(const RoadPlace& place);
// `p` is from the centre of the solid. It and the directions are along the ray tracer's axes.
Coat solid_coat(const Shape& shape, const StreetLook& look, const Vec3d& p, const Vec3d& normal,
                const Noise& noise);
Colour sky_colour(const Vec3d& direction, const Noise& noise);

}  // namespace msp::synth
