// Procedural materials. Each takes a point in the frame of the solid that wears it.
#pragma once

#include "synth/noise.h"
#include "synth/world.h"

namespace msp::synth {

using Finish = Material (*)(const Vec3d& p, const Colour& tint, const Noise& noise);

Material inlaid_wood(const Vec3d& p, const Colour& tint, const Noise& noise);
Material porcelain(const Vec3d& p, const Colour& tint, const Noise& noise);
Material marble(const Vec3d& p, const Colour& tint, const Noise& noise);
Material metal(const Vec3d& p, const Colour& tint, const Noise& noise);
Material peel(const Vec3d& p, const Colour& tint, const Noise& noise);
Material spiral(const Vec3d& p, const Colour& tint, const Noise& noise);
Material chequers(const Vec3d& p, const Colour& tint, const Noise& noise);
Material globe(const Vec3d& p, const Colour& tint, const Noise& noise);
Material book(const Vec3d& p, const Colour& tint, const Noise& noise);

// The size that book() is drawn for.
inline constexpr Vec3d kBookHalfSize{0.26, 0.055, 0.19};

}  // namespace msp::synth
