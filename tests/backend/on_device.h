// Runs a suite on each kind of device, as Suite.Test/cpu and Suite.Test/cuda.
#pragma once

#include <gtest/gtest.h>

#include "backend/device.h"

namespace msp::test {

class OnDevice : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (GetParam() == std::string_view("cuda") && list_devices().size() == 1) {
      GTEST_SKIP() << "needs an NVIDIA GPU, and none can be used here";
    }
    device_ = choose_device(GetParam(), Monitor());
  }

  const Device& device() const { return device_; }
  // The CPU repeats its results exactly. A GPU sums with atomics, in any order.
  bool is_repeatable() const { return device_.kind == DeviceKind::cpu; }

 private:
  Device device_;
};

}  // namespace msp::test

#define MSP_ON_EVERY_DEVICE(Suite)                                  \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "cuda"), \
                           [](const auto& test) { return test.param; })
