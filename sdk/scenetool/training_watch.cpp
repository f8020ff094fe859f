#include "training_watch.h"

#include <fmt/core.h>

#include "numbers.h"
#include "usage.h"

namespace scenetool {
namespace {

// Empty if nothing moved.
std::string describe_rates(const msp_traffic& recent, double seconds) {
  const auto rate = [&](std::uint64_t bytes) { return format_size(double(bytes) / seconds) + "/s"; };
  const std::uint64_t disk_bytes = recent.disk_read_bytes + recent.disk_written_bytes;
  std::string text;
  if (recent.page_hits < recent.pages_needed) {
    text += fmt::format(", {:.1f}% hits, paging {}", 100 * hit_rate(recent),
                        rate(recent.paged_in_bytes + recent.paged_out_bytes));
  }
  if (disk_bytes != 0) text += ", disk " + rate(disk_bytes);
  return text;
}

}  // namespace

TrainingWatch::TrainingWatch(Console& console, metrosplat::Trainer& trainer, std::function<bool()> go_on)
    : console_(console),
      trainer_(trainer),
      sample_(trainer.traffic()),
      sample_seconds_(trainer.info().train_seconds) {
  console.watch({"training", [this] { return describe_model(); }, [this] { return describe_memory(); },
                 std::move(go_on)});
}

std::string TrainingWatch::describe_model() {
  const msp_trainer_info info = trainer_.info();
  return fmt::format("{} splats, loss {:.4f}", format_count(double(info.splats)), info.loss);
}

std::string TrainingWatch::describe_memory() {
  const msp_traffic now = trainer_.traffic();
  if (const double seconds = trainer_.info().train_seconds - sample_seconds_; seconds >= 1) {
    rates_ = describe_rates(traffic_between(sample_, now), seconds);
    sample_ = now;
    sample_seconds_ += seconds;
  }
  const auto tier = [](const char* name, std::uint64_t bytes) {
    return bytes == 0 ? "" : fmt::format(", {} {}", name, format_size(double(bytes)));
  };
  return "device " + format_size(double(now.device_page_bytes)) +
         tier("host", now.host_page_bytes + now.photo_bytes) + tier("disk", now.disk_page_bytes) + rates_;
}

}  // namespace scenetool
