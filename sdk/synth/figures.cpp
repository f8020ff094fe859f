#include "synth/figures.h"

#include <array>

namespace msp::synth {
namespace {

using Part = Figure::Part;

// The last is too dark for a lidar.
constexpr std::array<Colour, 8> kCarPaints{{{0.55, 0.03, 0.025},
                                            {0.03, 0.12, 0.48},
                                            {0.75, 0.75, 0.73},
                                            {0.75, 0.48, 0.03},
                                            {0.3, 0.32, 0.35},
                                            {0.03, 0.27, 0.17},
                                            {0.7, 0.2, 0.03},
                                            {0.016, 0.016, 0.02}}};
constexpr std::array<Colour, 3> kSkins{{{0.62, 0.38, 0.27}, {0.4, 0.22, 0.12}, {0.17, 0.09, 0.05}}};
constexpr std::array<Colour, 3> kTrousers{{{0.04, 0.07, 0.17}, {0.06, 0.06, 0.06}, {0.3, 0.23, 0.14}}};
constexpr Colour kRubber{0.035, 0.035, 0.038}, kAlloy{0.55, 0.56, 0.58}, kTintedGlass{0.025, 0.04, 0.055};
constexpr Colour kPlate{0.85, 0.85, 0.78}, kHeadlamp{1.3, 1.3, 1.15}, kTailLamp{0.9, 0.02, 0.015};

// A car's hulls are about the point of the road below its middle.
constexpr double kSill = 0.2, kWaist = 0.92, kWheelRadius = 0.33, kAxleShare = 0.3, kGloss = 0.35;

double within(double x, double low, double high) { return inside(min(x - low, high - x)); }

Colour car_end(const Figure& car, const Colour& paint, const Vec3d& p) {
  const double out = abs(p.y), half = car.size.y / 2;
  const bool is_front = p.x > 0;
  Colour colour = mix(paint, kRubber * 2.0, inside(0.34 - p.z));
  colour =
      mix(colour, is_front ? kHeadlamp : kTailLamp, within(out, half - 0.45, half) * within(p.z, 0.62, 0.77));
  if (is_front) colour = mix(colour, kRubber, inside(0.38 - out) * within(p.z, 0.58, 0.74));
  const double digits =
      inside(0.22 - out) * within(p.z, 0.42, 0.5) * rise(plane_noise(p.y * 18, 0, car.salt), 0.2);
  return mix(colour, mix(kPlate, kRubber, digits), inside(0.27 - out) * within(p.z, 0.39, 0.53));
}

Colour car_side(const Figure& car, const Colour& paint, const Vec3d& p) {
  const double to_axle = abs(p.x) - kAxleShare * car.size.x, up = p.z - kWheelRadius;
  const double arch = inside(kWheelRadius + 0.07 - sqrt(to_axle * to_axle + up * up));
  const double seam = inside(0.012 - min(abs(p.x + 0.15), abs(abs(p.x + 0.1) - 0.95)));
  const double handle = within(abs(p.x + 0.38), 0.36, 0.54) * within(p.z, 0.74, 0.79);
  return mix(mix(paint * (1 - 0.6 * seam), kAlloy, handle), kRubber,
             max(arch, 0.7 * within(p.z, 0.42, 0.48)));
}

Colour dusty(const Figure& car, const Part& part, const Vec3d& p) {
  return part.tint * (1 + 0.1 * plane_noise(p.x * 2.5, (p.y + p.z) * 2.5, car.salt));
}

Coat body(const Figure& car, const Part& part, const Vec3d& p, const Vec3d& normal) {
  const Colour paint = dusty(car, part, p);
  if (abs(normal.x) > 0.5) return {car_end(car, paint, p), false, kGloss};
  return {abs(normal.y) > 0.5 ? car_side(car, paint, p) : paint, false, kGloss};
}

// Each face but the roof is glass, out to a pillar's width from the others.
Coat cabin(const Figure& car, const Part& part, const Vec3d& p, const Vec3d& normal) {
  double inset = normal.z == 1 ? -1 : (abs(normal.y) > 0.5 ? abs(p.x + 0.15) : 1);
  for (const Hull::Face& face : std::get<Hull>(part.shape).faces) {
    if (dot(face.normal, normal) < 0.999) inset = min(inset, face.offset - dot(face.normal, p));
  }
  const double glazed = inside(inset - 0.06);
  return {mix(dusty(car, part, p), kTintedGlass * (1 + 2 * (p.z - kWaist)), glazed), glazed > 0.5, kGloss};
}

Coat wheel(const Figure& /*car*/, const Part& part, const Vec3d& p, const Vec3d& /*normal*/) {
  const double radius = sqrt(p.x * p.x + p.z * p.z);
  return {mix(kRubber, part.tint * (1 - 0.6 * within(radius, 0.07, 0.15)), inside(0.21 - radius))};
}

Coat cloth(const Figure& walker, const Part& part, const Vec3d& p, const Vec3d& /*normal*/) {
  return {part.tint * (1 + 0.35 * plane_noise((p.x + p.y) * 6, p.z * 9, walker.salt))};
}

Coat head(const Figure& /*walker*/, const Part& part, const Vec3d& p, const Vec3d& /*normal*/) {
  return {mix(part.tint, Colour{0.06, 0.04, 0.025}, inside(p.z - 0.8 * p.x))};
}

Hull::Face face(const Vec3d& outward, const Vec3d& through) {
  const Vec3d normal = normalised(outward);
  return {normal, dot(normal, through)};
}

Hull body_hull(double half_length, double half_width) {
  Hull hull{{face({0, 0, -1}, {0, 0, kSill}), face({0, 0, 1}, {0, 0, kWaist})}};
  for (const double way : {-1, 1}) {
    hull.faces.insert(hull.faces.end(), {face({way, 0, 0}, {way * half_length, 0, 0}),
                                         face({0, way, 0}, {0, way * half_width, 0}),
                                         face({way * 0.15, 0, 1}, {way * half_length, 0, kWaist - 0.12}),
                                         face({0, way, 1}, {0, way * half_width, kWaist - 0.06}),
                                         face({1, way, 0}, {half_length - 0.15, way * half_width, 0}),
                                         face({-1, way, 0}, {0.1 - half_length, way * half_width, 0})});
  }
  return hull;
}

Hull cabin_hull(const Vec3d& size, bool is_estate) {
  const double base = kWaist - 0.04, half_width = size.y / 2 - 0.1;
  return {{face({0, 0, -1}, {0, 0, base}), face({0, 0, 1}, {0, 0, size.z}),
           face({1, 0, 1.3}, {0.26 * size.x, 0, base}),
           face({-1, 0, is_estate ? 0.5 : 1.1}, {(is_estate ? -0.43 : -0.36) * size.x, 0, base}),
           face({0, 1, 0.3}, {0, half_width, base}), face({0, -1, 0.3}, {0, -half_width, base})}};
}

// Its parts were placed from the ground.
Figure centred(Figure figure) {
  for (Part& part : figure.parts) part.origin.z -= figure.size.z / 2;
  return figure;
}

}  // namespace

std::optional<Hit> Hull::hit(const Ray& ray) const {
  Hit entry;
  double exit = HUGE_VAL;
  for (const auto& [normal, offset] : faces) {
    const double closing = -dot(normal, ray.direction), height = dot(normal, ray.origin) - offset;
    if (height > 0 && closing <= 0) return std::nullopt;
    if (closing < 0) exit = min(exit, height / closing);
    if (height > 0 && height > entry.distance * closing) entry = {height / closing, normal};
  }
  return entry.distance > 0 && entry.distance < exit ? std::optional(entry) : std::nullopt;
}

std::optional<Hit> Limb::hit(const Ray& ray) const {
  const std::optional<Hit> own = drum.hit({to_tracer(ray.origin), to_tracer(ray.direction)});
  return own ? std::optional(Hit{own->distance, to_drive(own->normal)}) : std::nullopt;
}

std::optional<Figure::Found> Figure::first_hit(const Ray& ray) const {
  const Vec3d half = size * 0.5;
  const bool starts_outside = max_element(max(ray.origin, ray.origin * -1.0) - half) > 0;
  if (starts_outside && !Block{half}.hit(ray)) return std::nullopt;
  std::optional<Found> first;
  for (const Part& part : parts) {
    const Ray own{ray.origin - part.origin, ray.direction};
    const std::optional<Hit> hit = std::visit([&](const auto& shape) { return shape.hit(own); }, part.shape);
    if (hit && (!first || hit->distance < first->hit.distance)) first = {*hit, &part};
  }
  return first;
}

Figure make_car(Random& random) {
  const Vec3d size{random.between(4, 4.7), random.between(1.75, 1.9), random.between(1.4, 1.58)};
  const Colour paint = random.one_of(kCarPaints);
  Figure car{size,
             {{body_hull(size.x / 2, size.y / 2 - 0.02), {}, body, paint},
              {cabin_hull(size, random.bits() % 2 == 0), {}, cabin, paint}},
             random.bits()};
  constexpr Drum kWheel{kWheelRadius, kWheelRadius, 0.11};
  for (const double x : {-kAxleShare * size.x, kAxleShare * size.x}) {
    for (const double side : {-1, 1})
      car.parts.push_back(
          {kWheel, {x, side * (size.y / 2 - kWheel.half_height), kWheelRadius}, wheel, kAlloy});
  }
  return centred(std::move(car));
}

Figure make_walker(Random& random) {
  constexpr double kHead = 0.12;
  const double height = random.between(1.6, kTallestFigure), hip = 0.48 * height, neck = height - 2 * kHead;
  const Colour coat = random.one_of(kCarPaints), trousers = random.one_of(kTrousers);
  Figure walker{{0.5, 0.62, height},
                {{Ball{kHead}, {0, 0, height - kHead}, head, random.one_of(kSkins)},
                 {Limb{{0.19, 0.17, (neck - hip) / 2}}, {0, 0, (neck + hip) / 2}, cloth, coat}},
                random.bits()};
  for (const double side : {-1, 1}) {
    walker.parts.push_back(
        {Limb{{0.06, 0.1, hip / 2}}, {side * 0.07, side * 0.09, hip / 2}, cloth, trousers});
    walker.parts.push_back({Limb{{0.045, 0.06, 0.3}}, {side * -0.05, side * 0.23, neck - 0.34}, cloth, coat});
  }
  return centred(std::move(walker));
}

}  // namespace msp::synth
