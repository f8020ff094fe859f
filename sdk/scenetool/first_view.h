#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "metrosplat/metrosplat.hpp"

namespace scenetool {

// The content of view.json, which docs/viewer.md describes: what the page is told of a scene that lies beside
// it as `file`. A browser could not work all of it out, since it knows no coordinate reference systems.
nlohmann::json describe_view(const metrosplat::Scene& scene, const std::string& file,
                             const std::string& title);

// File names need not be UTF-8, but JSON must.
std::string to_view_text(const nlohmann::json& view);

}  // namespace scenetool
