#include "scene/mscene/reader.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/text.h"
#include "scene/mscene/tile.h"
#include "scene/mscene/training.h"
#include "scene/validity.h"

namespace msp::mscene {
namespace {

class SceneFile final : public SceneSource {
 public:
  explicit SceneFile(std::shared_ptr<const ByteSource> source) : source_(std::move(source)) {
    const Bytes head = source_->read(0, std::min(source_->size(), kHeadBytes));
    with_context(source_->name(), [&] { read_head(head); });
  }

  const SceneSummary& summary() const override { return summary_; }
  std::uint64_t bytes_read() const override { return source_->bytes_read(); }

  std::optional<TrainingRecord> training() const override {
    const auto found = std::ranges::find(root_.attachments, chunk_type::training, &Attachment::type);
    if (found == root_.attachments.end()) return {};
    return read_attachment(*found, decode_training);
  }

  TileSummary tile(std::uint64_t index) const override {
    const Entry& entry = find_tile(index);
    return {entry.splats, entry.centres, entry.reach};
  }

  std::vector<Branch> branches(const std::optional<BranchId>& parent) const override {
    std::uint64_t first_tile = parent ? parent->first_tile : 0;
    std::vector<Branch> found;
    for (const Entry& entry : parent ? children(find(*parent), first_tile) : root_.entries) {
      found.push_back({{first_tile, entry.level},
                       entry.tiles,
                       {entry.tile ? entry.splats : entry.merged_splats, entry.centres, entry.reach},
                       entry.error});
      first_tile += entry.tiles;
    }
    return found;
  }

  std::vector<Page> read_branch(const BranchId& id) const override {
    if (id.level == 0) return read_tile(id.first_tile, WithOptimiser::no);
    const Entry& entry = find(id);
    const std::string name = fmt::format("{}: merged splats of tiles {} to {}", source_->name(),
                                         id.first_tile, id.first_tile + entry.tiles - 1);
    if (!entry.merged) fail(Status::argument, "{}: there are none", name);
    return with_context(name, [&] {
      auto decoded =
          decode_tile(read(entry.merged, chunk_type::merged, id.first_tile), root_.appearance.sh_degree);
      if (describe_tile(decoded).splats != entry.merged_splats)
        fail(Status::corrupt, "it does not match the index");
      return decoded;
    });
  }

  std::vector<Page> read_tile(std::uint64_t index, WithOptimiser with_optimiser) const override {
    const Entry& entry = find_tile(index);
    const std::string splats_name = fmt::format("{}: tile {}", source_->name(), index);
    const std::string optimiser_name = fmt::format("{}: optimiser state of tile {}", source_->name(), index);
    // Fetched first, so that reading with and then without it finds damage to both chunks.
    std::optional<Bytes> optimiser;
    if (with_optimiser == WithOptimiser::yes && root_.checkpoint) {
      optimiser =
          with_context(optimiser_name, [&] { return read(entry.optimiser, chunk_type::optimiser, index); });
    }
    std::vector<Page> pages = with_context(splats_name, [&] {
      auto decoded = decode_tile(read(entry.tile, chunk_type::tile, index), root_.appearance.sh_degree);
      if (!entry.describes(describe_tile(decoded))) fail(Status::corrupt, "it does not match the index");
      return decoded;
    });
    if (optimiser) with_context(optimiser_name, [&] { decode_optimiser(*optimiser, pages); });
    return pages;
  }

  void verify_unused_parts(VerifyReport& report) const {
    for (const Attachment& attachment : root_.attachments) {
      if (attachment.type == chunk_type::training) continue;
      report.attempt([&] { read_attachment(attachment, [](const Bytes&) {}); });
    }
    if (!padding_is_clear_)
      report.add(source_->name() + ": the padding around the root index is not all zeros");
    if (source_->size() > file_length_) {
      report.add(fmt::format("{}: {} bytes follow the end of the scene", source_->name(),
                             source_->size() - file_length_));
    }
  }

 private:
  void read_head(Bytes head) {
    const FileHeader header = unpack_file_header(head, source_->size());
    file_length_ = header.file_length;
    root_ = with_context("root index", [&] {
      return decode_root(
          read_chunk(MemorySource(source_->name(), head), head.size(), header.root, chunk_type::root, 0));
    });
    for (const Attachment& attachment : root_.attachments) {
      if (attachment.essential && attachment.type != chunk_type::training) {
        fail(Status::version, "it depends on a \"{}\" chunk, which needs a later release",
             printable(attachment.type));
      }
    }
    const Entry all = total(root_.entries);
    if (all.tiles > file_length_ / kChunkHeaderBytes) {
      fail(Status::corrupt, "it claims {} tiles, more than its {} bytes can hold", all.tiles, file_length_);
    }
    summary_ = {.appearance = root_.appearance,
                .splats = all.splats,
                .tiles = all.tiles,
                .centres = all.centres,
                .has_optimiser = root_.checkpoint,
                .georeference = root_.georeference};
    for (const Entry& entry : root_.entries) {
      if (entry.merged) summary_.levels = std::max(summary_.levels, entry.level + 1);
    }
    std::fill_n(head.data(), kFileHeaderBytes, std::byte{0});
    std::fill_n(head.data() + header.root.offset, header.root.length, std::byte{0});
    padding_is_clear_ = head == Bytes(head.size());
  }

  Bytes read(const std::optional<ChunkRef>& ref, std::string_view type, std::uint64_t number) const {
    if (!ref) fail(Status::corrupt, "the index does not list it");
    return read_chunk(*source_, file_length_, *ref, type, number);
  }

  template <class Decode>
  std::invoke_result_t<Decode, Bytes> read_attachment(const Attachment& attachment,
                                                      const Decode& decode) const {
    return with_context(fmt::format("{}: {} chunk", source_->name(), printable(attachment.type)),
                        [&] { return decode(read(attachment.chunk, attachment.type, 0)); });
  }

  const Entry& find_tile(std::uint64_t index) const { return find({index, 0}); }

  const Entry& find(const BranchId& id) const {
    if (id.first_tile >= summary_.tiles) {
      fail(Status::argument, "{}: there is no tile {}: it has {}", source_->name(), id.first_tile,
           summary_.tiles);
    }
    // The entries of every node add up to its parent's and have lower levels, so the search ends within them.
    const Entry* entry = root_.entries.data();
    for (std::uint64_t first_tile = 0;; entry = children(*entry, first_tile).data()) {
      while (id.first_tile - first_tile >= entry->tiles) first_tile += (entry++)->tiles;
      if (id == BranchId{first_tile, entry->level}) return *entry;
      if (entry->level <= id.level) {
        fail(Status::argument, "{}: no tile of level {} starts at tile {}", source_->name(), id.level,
             id.first_tile);
      }
    }
  }

  const std::vector<Entry>& children(const Entry& parent, std::uint64_t first_tile) const {
    Node& node = [&]() -> Node& {
      const std::scoped_lock lock(mutex_);
      return nodes_[&parent];
    }();
    const std::scoped_lock lock(node.mutex);
    if (!node.entries.empty()) return node.entries;
    const std::string name = fmt::format("{}: index of tiles {} to {}", source_->name(), first_tile,
                                         first_tile + parent.tiles - 1);
    return node.entries = with_context(name, [&] {
             auto decoded = decode_index(read(parent.children, chunk_type::index, first_tile));
             if (!parent.describes(total(decoded)))
               fail(Status::corrupt, "it does not match the index above it");
             return decoded;
           });
  }

  // An index chunk.
  struct Node {
    std::mutex mutex;  // Held while reading, so that threads that want the same one fetch it once.
    std::vector<Entry> entries;
  };

  std::shared_ptr<const ByteSource> source_;
  std::uint64_t file_length_ = 0;
  bool padding_is_clear_ = true;
  Root root_;
  SceneSummary summary_;
  mutable std::mutex mutex_;
  mutable std::map<const Entry*, Node> nodes_;  // By their parents.
};

}  // namespace
}  // namespace msp::mscene

namespace msp {

std::shared_ptr<const SceneSource> open_mscene(std::shared_ptr<const ByteSource> source) {
  return std::make_shared<mscene::SceneFile>(std::move(source));
}

VerifyReport verify_mscene(std::shared_ptr<const ByteSource> source, const Monitor& monitor) {
  const mscene::SceneFile file(std::move(source));
  VerifyReport report = verify(file, monitor);
  file.verify_unused_parts(report);
  return report;
}

}  // namespace msp
