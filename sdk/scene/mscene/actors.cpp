#include "scene/mscene/actors.h"

#include "core/text.h"

namespace msp::mscene {
namespace {

class StoredActor final : public SceneSource {
 public:
  StoredActor(ChunkFile file, std::size_t actor, std::string_view name, std::vector<Entry> tiles)
      : file_(std::move(file)), actor_(actor), name_(printable(name)), tiles_(std::move(tiles)) {
    const Entry all = total(tiles_);
    summary_ = {file_.appearance, all.splats, all.tiles, all.centres, file_.checkpoint};
  }

  const SceneSummary& summary() const override { return summary_; }
  std::optional<TrainingRecord> training() const override { return {}; }
  std::uint64_t bytes_read() const override { return 0; }  // The street counts them.

  TileSummary tile(std::uint64_t index) const override {
    const Entry& entry = tiles_.at(index);
    return {entry.splats, entry.centres, entry.reach};
  }

  std::vector<Page> read_tile(std::uint64_t index, WithOptimiser with_optimiser) const override {
    return file_.read_tile(tiles_.at(index), TileLabel::of_actor(actor_, index),
                           fmt::format("tile {} of actor \"{}\"", index, name_), with_optimiser);
  }

 private:
  ChunkFile file_;
  std::size_t actor_;
  std::string name_;
  std::vector<Entry> tiles_;
  SceneSummary summary_;
};

}  // namespace

std::shared_ptr<const RebuiltDrive> with_actors(StoredDrive stored, const ChunkFile& file) {
  std::vector<std::shared_ptr<const SceneSource>> actors;
  std::vector<std::uint64_t> splats;
  std::uint64_t tiles = 0;
  for (std::size_t index = 0; index < stored.tiles.size(); ++index) {
    actors.push_back(std::make_shared<StoredActor>(file, index, stored.drive.actors[index].name,
                                                   std::move(stored.tiles[index])));
    splats.push_back(actors.back()->summary().splats);
    tiles += actors.back()->summary().tiles;
  }
  file.check_room_for(tiles);
  return std::make_shared<RebuiltDrive>(
      std::move(stored.drive), [kept = std::move(actors)](std::size_t actor) { return kept.at(actor); },
      std::move(splats));
}

}  // namespace msp::mscene
