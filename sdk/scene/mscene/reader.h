#pragma once

#include <memory>

#include "core/byte_source.h"
#include "scene/verify.h"

namespace msp {

// Reads the header and the root index, in one request, and the rest when it is asked for.
std::shared_ptr<const SceneSource> open_mscene(std::shared_ptr<const ByteSource> source);

// As verify(), and also checks the bytes that the scene does not use. Damage that stops the file from opening
// is a failure.
VerifyReport verify_mscene(std::shared_ptr<const ByteSource> source, const Monitor& monitor);

}  // namespace msp
