#include "backend/device.h"

#include <gtest/gtest.h>

#include "support/errors.h"

namespace msp {
namespace {

void expect_refused(const std::string& request, Status status) {
  EXPECT_TRUE(test::fails_with(status, request, [&] { choose_device(request, Monitor()); })) << request;
}

TEST(Devices, TheCpuComesFirstAndEachCanBeChosenByItsId) {
  const std::vector<Device> devices = list_devices();
  ASSERT_FALSE(devices.empty());
  EXPECT_EQ(devices[0].id, "cpu");
  for (const Device& device : devices) {
    EXPECT_FALSE(device.description.empty());
    const Device chosen = choose_device(device.id, Monitor());
    EXPECT_EQ(chosen.kind, device.id == "cpu" ? DeviceKind::cpu : DeviceKind::cuda);
    EXPECT_EQ(chosen.ordinal, device.ordinal);
  }
}

TEST(Devices, AutoTakesAGpuOrSaysWhyNot) {
  std::string log;
  const Monitor monitor([&](LogLevel, const std::string& message) { log += message; }, nullptr);
  const bool has_gpu = list_devices().size() > 1;
  EXPECT_EQ(choose_device("auto", monitor).kind, has_gpu ? DeviceKind::cuda : DeviceKind::cpu);
  EXPECT_EQ(log.find("CPU") == std::string::npos, has_gpu) << log;
}

TEST(Devices, AskingForAGpuThatIsNotThereNeverFallsBack) {
  expect_refused("cuda:99", Status::device);
  if (list_devices().size() == 1) expect_refused("cuda", Status::device);
}

TEST(Devices, MalformedNamesAreRefused) {
  for (const char* name : {"", "gpu", "cuda:", "cuda:x", "cuda:-1", "cuda:0x", "cuda0", "cpu:1"}) {
    expect_refused(name, Status::argument);
  }
}

}  // namespace
}  // namespace msp
