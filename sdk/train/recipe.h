// The one set of defaults. Only what concerns drives has a unit of length, and every time is a share of the
// run.
#pragma once

#include "math/rates.h"
#include "math/regrowth.h"
#include "scene/training_record.h"

namespace msp::recipe {

// Seeding.
inline constexpr float kSeedOpacity = 0.08F;
// Sigma, as a share of the root mean square distance to the four nearest seeds, of which it is one.
inline constexpr double kSeedSize = 0.8;
inline constexpr double kNearPlane = 0.01;  // As a share of the usual distance from a camera to what it sees.

// The sky's dome lies this many times as far away as the cameras and what they see.
inline constexpr double kSkyDistance = 100;
inline constexpr float kSkyOpacity = 0.9F;

// The loss.
inline constexpr float kSsimShare = 0.15F;
// How far the background strays towards a random colour at each step.
inline constexpr float kBackgroundJitter = 0.25F;
// The near penalty reaches this share of the way to a view's nearest points.
inline constexpr float kClearance = 0.85F;

// Measured depths. The pull of a photo on a splat grows with the size of the image, so the first is for each
// pixel of its longer side.
inline constexpr float kDepthPenalty = 4e-3F, kObstructionPenalty = 0.1F;

// Exposure. Tones take this share of their step in an epoch. The higher SH bands could explain them too, and
// the two would drift apart without end, so those wait until the tones are fixed.
inline constexpr float kToneRate = 0.5F;
inline constexpr double kTonesUntil = 0.5;
inline constexpr double kRefinedTonesUntil = 0.1;  // A scene that is refined has its bands already.

// Poses move by about this many pixels in an epoch, which falls exponentially to this share. Their gradients
// are summed with a decay of the first beta an epoch, and scaled by the running mean square of that sum.
inline constexpr double kPoseRate = 0.3, kFinalPoseRate = 0.05;
inline constexpr float kPoseBeta1 = 0.5F, kPoseBeta2 = 0.9F;

// A drive is in metres. Its tracks and mounts move by about this much in an epoch, at first, and the vehicle
// and its cameras turn by as much at the length of the arm.
inline constexpr double kActorRate = 0.015, kVehicleRate = 0.004, kMountRate = 0.002, kVehicleArm = 15;
// Navigation is trusted for what changes more slowly than over this many seconds each way.
inline constexpr double kVehicleSpan = 2;
// It is out of doors, and its poses come from navigation, which is not true to a pixel.
inline constexpr Remedies kDriveRemedies{.poses = true, .sky = true};
// Its cameras train on no small splats of the street beyond this. A long street would otherwise be in all of
// their views, although what is near hides nearly all of it.
inline constexpr double kDriveSight = 250;
// Things pass much closer than what its cameras mostly see.
inline constexpr float kDriveNearPlane = 0.2F;
// Of the seeds, the most that actors may take.
inline constexpr double kActorSeeds = 0.25;
// A ray of a lidar is worth this many pixels. Echoes are fitted in one epoch of so many, at this rate.
inline constexpr float kRangeWeight = 2, kEchoRate = 0.5F;
inline constexpr unsigned kEchoesEvery = 3;

// A cell is an outlier if its misfit is more than the least, and more than so many times its photo's
// geometric mean.
inline constexpr double kOutliersFrom = 0.15;
inline constexpr unsigned kLeastStepsForOutliers = 500;  // Before that, much of any photo is one.
inline constexpr float kLeastOutlier = 0.1F, kOutlierOverMean = 3.5F;
// Once in this many epochs a photo has none, or what the model has missed would be ignored for good.
inline constexpr unsigned kLenientEvery = 16;

// Rates. That of the scales is high, so that seeds soon close the gaps between them.
inline constexpr UpdateRates kRates{.position = 3.3e-4F,
                                    .log_scale = 0.04F,
                                    .opacity = 0.025F,
                                    .rotation = 4e-3F,
                                    .base_colour = 3e-3F,
                                    .higher_sh = 7.5e-4F,
                                    .beta1 = 0.92F,
                                    .opacity_penalty = 0.005F,
                                    .size_penalty = 0.01F,
                                    .near_penalty = 0.3F,
                                    .max_size = 0.3F};
// Where a splat can expect fewer updates than this, the rates of opacity and base colour rise by the root of
// how many fewer, or they could not cross their range between one split and the next.
inline constexpr double kFullUpdates = 4000, kMostHaste = 4;
// In a wide scene `max_size` falls to this many times the share that a view holds, within the limit. One huge
// splat would make every view around load its whole region.
inline constexpr float kSizePerShare = 2, kLeastMaxSize = 0.02F;
// The last position rate, as a share of the first. It falls exponentially.
inline constexpr float kFinalPositionRate = 0.03F;
// The same for the other rates, which hold and then fall linearly.
inline constexpr float kFinalRates = 0.1F, kCoolingFrom = 0.7F;

// From coarse to fine.
inline constexpr double kQuarterSizeUntil = 0.3, kHalfSizeUntil = 0.68;
inline constexpr double kBandInterval = 0.08;  // Between one SH band and the next.

// Growth. The count rises as a power of time: splats that come early fit the photos' faults, and slow every
// later step.
inline constexpr int kMaintenanceRounds = 50;
inline constexpr double kGrowthPower = 3, kFullSizeAt = 0.73;
inline constexpr double kGrowthUntil = 0.8;  // Until then, splits also replace what is pruned.
inline constexpr double kMostSplit = 0.3;    // Of the splats that views have held, in one round.
// The halves together keep the spread of the whole along its longest axis.
inline constexpr Halving kHalving{.offset = 0.85F, .long_axis = 0.55F, .short_axes = 0.9F, .opacity = 0.5F};

// Pruning.
inline constexpr float kLeastOpacity = 0.005F;
inline constexpr float kLeastWeight = 0.001F;  // In pixels, for each view that holds the splat.

}  // namespace msp::recipe
