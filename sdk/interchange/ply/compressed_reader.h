#pragma once

#include "interchange/ply/header.h"
#include "scene/builder.h"

namespace msp::ply {

bool is_compressed(const Element& vertices);

// `data` is at the start of the data, and `vertices` is one of the header's elements.
std::shared_ptr<const SceneSource> read_compressed(const Cursor& data, const Header& header,
                                                   const Element& vertices, const Workspace& workspace,
                                                   const Monitor& monitor);

}  // namespace msp::ply
