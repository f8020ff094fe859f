// The payload of the training chunk.
#pragma once

#include "scene/mscene/chunk.h"
#include "scene/source.h"

namespace msp::fb {
struct View;
}

namespace msp::mscene {

// A view keeps no time, shutter or velocity.
flatbuffers::Offset<fb::View> store_view(flatbuffers::FlatBufferBuilder& builder, const TrainedView& view);
Camera load_camera(const fb::View& view);

Bytes encode_training(const TrainingRecord& record);
TrainingRecord decode_training(const Bytes& payload);

}  // namespace msp::mscene
