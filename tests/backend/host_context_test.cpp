// What a host that uses CUDA itself finds on its thread afterwards, by the driver's own account.
#include <dlfcn.h>

#include <thread>

#include "backend/rig.h"

namespace msp::test {
namespace {

class HostContext_cuda : public testing::Test {
 protected:
  void SetUp() override {
    if (list_devices().size() == 1) GTEST_SKIP() << "needs an NVIDIA GPU, and none can be used here";
    driver_ = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    ASSERT_NE(driver_, nullptr);
  }

  template <class... Arguments>
  void call_driver(const char* name, Arguments... arguments) const {
    EXPECT_EQ(reinterpret_cast<int (*)(Arguments...)>(dlsym(driver_, name))(arguments...), 0) << name;
  }

  void* current_context() const {
    void* context = nullptr;
    call_driver("cuCtxGetCurrent", &context);
    return context;
  }

  void expect_drawing_keeps(const void* context) const {
    const reference::View view = oblique_view(48, 40);
    const Splats splats = scatter(view, {.count = 50});
    {
      Rig rig(choose_device("cuda", Monitor()), Purpose::rendering, splats);
      EXPECT_TRUE(matches(rig.render(view), reference::render(splats, view), view.width));
      EXPECT_EQ(current_context(), context);
    }
    EXPECT_EQ(current_context(), context);
  }

 private:
  void* driver_ = nullptr;
};

TEST_F(HostContext_cuda, AThreadWithNoContextIsLeftWithNone) {
  std::thread([&] { expect_drawing_keeps(nullptr); }).join();
}

TEST_F(HostContext_cuda, AContextOfTheHostsOwnStaysCurrent) {
  void* own = nullptr;
  call_driver("cuCtxCreate_v2", &own, 0U, 0);
  expect_drawing_keeps(own);
  call_driver("cuCtxDestroy_v2", own);
}

}  // namespace
}  // namespace msp::test
