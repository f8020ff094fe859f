// What a run takes over from the scene that it starts from.
#pragma once

#include "train/settings.h"

namespace msp {

// The run whose settings are the defaults.
TrainingRecord run_before(const Start& start);

// Fails unless the settings can go on from the start's scene, and gives their views what was fitted to them.
void carry_on(Settings& settings, const TrainingRecord& before, const Start& start, const Capture& capture);

}  // namespace msp
