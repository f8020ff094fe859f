// The payload of the training chunk.
#pragma once

#include "scene/mscene/chunk.h"
#include "scene/source.h"

namespace msp::mscene {

Bytes encode_training(const TrainingRecord& record);
TrainingRecord decode_training(const Bytes& payload);

}  // namespace msp::mscene
