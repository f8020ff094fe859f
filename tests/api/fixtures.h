#pragma once

#include <gmock/gmock.h>

#include "metrosplat/metrosplat.hpp"
#include "support/files.h"

namespace metrosplat::test {

using msp::test::TempFolder;

// At the origin, looking along +z, with a focal length of 40 and the principal point at a pixel's centre.
msp_camera front_camera();
inline constexpr std::size_t kCentrePixel = 12 * 32 + 16;

// Seeded, in a cube of side 2 about (0, 0, 4).
Splats random_splats(std::size_t count, std::uint32_t sh_degree);
// Round, of this grey, sigma and opacity, at (0, 0, 4).
Splats one_splat(float grey, float sigma, float opacity);

// Eight photos of 48x36.
Capture tiny_capture(const Context& context, const std::filesystem::path& folder);
msp_train_options tiny_training(std::int64_t steps);

// Matches a status, with the last error holding this text.
MATCHER_P2(FailsWith, status, text, "") {
  *result_listener << "with the message \"" << msp_last_error() << '"';
  return arg == status && std::string_view(msp_last_error()).find(text) != std::string_view::npos;
}
inline auto IsRefused(const char* text) { return FailsWith(MSP_ERROR_ARGUMENT, text); }

// The status of the metrosplat::Error that `body` throws, for use with those matchers.
msp_status status_of(const std::function<void()>& body);

}  // namespace metrosplat::test
