#include "live_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "first_view.h"
#include "frozen.h"
#include "interrupt.h"

namespace scenetool {
namespace {

// So showing takes at most a twentieth of the time.
constexpr double kTrainingPerShowing = 19;
constexpr double kLeastPauseSeconds = 0.5, kPauseAfterFailureSeconds = 60;

}  // namespace

LiveView::LiveView(const TrainCommand& command, const metrosplat::Context& context, Console& console)
    : context_(context),
      console_(console),
      title_(std::filesystem::path(command.output).stem()),
      server_(command.serving) {
  server_.start(console);
}

bool LiveView::due() const {
  return server_.newer_scene_wanted() && since_shown_.seconds() >= pause_seconds_;
}

void LiveView::show(metrosplat::Trainer& trainer) {
  const Stopwatch showing;
  try {
    const std::string name = fmt::format("scene-{}.mscene", ++versions_);
    const std::filesystem::path file = folder_ / name;
    trainer.save(file);
    const metrosplat::Scene saved(context_, file);
    nlohmann::json view = describe_view(saved, name, title_);
    if (is_drive(saved)) at_first_frame(saved).save(file);
    const msp_trainer_info info = trainer.info();
    view["training"] = {{"step", info.steps}, {"steps", info.planned_steps}};
    std::error_code ignored;
    if (const auto dropped = server_.publish(to_view_text(view), name, file)) remove(*dropped, ignored);
    pause_seconds_ = kLeastPauseSeconds;
  } catch (const metrosplat::Error& error) {
    if (error.status() != MSP_ERROR_CANCELLED)
      console_.warn(fmt::format("the viewer keeps an earlier model: {}", error.what()));
    pause_seconds_ = kPauseAfterFailureSeconds;
  }
  pause_seconds_ = std::max(pause_seconds_, kTrainingPerShowing * showing.seconds());
  since_shown_ = {};
}

void LiveView::linger(metrosplat::Trainer& trainer) {
  if (!server_.watched()) return;
  show(trainer);
  console_.info("the scene is saved; it stays in view until the page is closed, or Ctrl-C");
  wait_for_interrupt([this] { return server_.watched(); });
}

}  // namespace scenetool
