#include <tbb/task_arena.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "train/schedule.h"
#include "train/toy.h"

namespace {

std::atomic<std::uint64_t> allocations = 0;

}  // namespace

// For the whole test program. The other forms of new and delete, but for the aligned ones, call these.
[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(std::max<std::size_t>(size, 1))) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace msp::test {
namespace {

TEST(LateSteps, OfAResidentRunAllocateOnlyForMaintenance) {
  // A thread takes its scratch when it first joins in, which may be at any step.
  tbb::task_arena(1).execute([] {
    TrainOptions options = toy_options();
    options.steps = 2000;
    const Monitor quiet;
    Trainer trainer(choose_device("cpu", quiet), toy_capture(), options, {}, quiet);
    const Schedule schedule(trainer.model().training().value(), 1);
    // Past the end of growth.
    trainer.run(1700, quiet);
    for (std::uint64_t step = 1700; step < 2000; ++step) {
      const std::uint64_t before = allocations;
      trainer.run(1, quiet);
      EXPECT_EQ(allocations != before, schedule.begins_round(step)) << "step " << step;
    }
  });
}

}  // namespace
}  // namespace msp::test
