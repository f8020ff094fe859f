#pragma once

#include "commands.h"
#include "console.h"
#include "scratch_folder.h"
#include "view_server.h"

namespace scenetool {

// Shows a model in the viewer while it trains, by saving it whenever a page is ready for more.
class LiveView {
 public:
  // Starts serving.
  LiveView(const TrainCommand& command, const metrosplat::Context& context, Console& console);

  // Whether training should pause for show().
  bool due() const;
  // A failure is only a warning: it is no reason to stop training.
  void show(metrosplat::Trainer& trainer);
  // Shows the finished model for as long as a page is open, or until Ctrl-C.
  void linger(metrosplat::Trainer& trainer);

 private:
  const metrosplat::Context& context_;
  Console& console_;
  const std::string title_;
  ScratchFolder folder_;
  ViewServer server_;
  Stopwatch since_shown_;
  double pause_seconds_ = 0;  // Before the next show().
  std::uint64_t versions_ = 0;
};

}  // namespace scenetool
