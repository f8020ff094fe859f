// Turns a draft into a file, and into what readers must find in it.
#include <xxhash.h>
#include <zstd.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "draft.h"
#include "format/drive_generated.h"

namespace conformance {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;
using Json = nlohmann::ordered_json;
using Entries = flatbuffers::Offset<flatbuffers::Vector<flatbuffers::Offset<fb::Entry>>>;

constexpr std::size_t kHeaderBytes = 56, kHeadBytes = 16384;

fb::Vec3d stored(const Point& p) { return {p[0], p[1], p[2]}; }
fb::Vec3f stored(const std::array<float, 3>& p) { return {p[0], p[1], p[2]}; }
fb::ChunkRef stored(const Reference& ref) { return {ref.offset, ref.length, ref.checksum}; }

template <class Table>
Bytes finished(Builder& builder, flatbuffers::Offset<Table> root) {
  builder.Finish(root);
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

void put(Bytes& bytes, std::size_t offset, std::initializer_list<std::uint64_t> numbers) {
  std::memcpy(&bytes[offset], numbers.begin(), 8 * numbers.size());
}

std::uint64_t seal(Bytes& bytes) {
  const std::uint64_t checksum = XXH64(&bytes[16], bytes.size() - 16, 0);
  put(bytes, 8, {checksum});
  return checksum;
}

Bytes training_payload(Json& expected) {
  Builder builder;
  const fb::Pose pose({0, 1, 0}, {0, 0, -1}, {-1, 0, 0}, {500000.25, 2, 3});
  const std::vector<double> lens{700, 710, 401.5, 299};
  const std::vector<float> adjustment = arbitrary_rows(1, 32)[0];
  const char* name = "día 1/a (2).jpg";
  const std::vector views{fb::CreateViewDirect(builder, name, 800, 600, &pose, 0, &lens, &adjustment)};
  expected = Json::parse(R"({"step": 50, "steps": 100, "max_splats": 5000000000, "seed": 8000000000,
      "holdout": 8, "downscale": 2, "refining": true, "ssim_share": 0.25, "view_window": 6000000000,
      "round_step": 40, "round_first_page_id": 7000000000, "round_split_tension": 1.5,
      "round_prunes_hidden": false, "fits_exposure": true, "refines_poses": false, "robust": false, "sky": true,
      "views": [{"width": 800, "height": 600, "lens": 0,
                 "pose": [[0, 1, 0], [0, 0, -1], [-1, 0, 0], [500000.25, 2, 3]]}]})");
  expected["views"][0].update({{"name", name}, {"parameters", lens}, {"adjustment", adjustment}});
  return finished(builder, fb::CreateTrainingDirect(builder, 50, 100, 5'000'000'000, 8'000'000'000, 8, 2,
                                                    &views, true, 0.25F, 6'000'000'000, 40, 7'000'000'000,
                                                    1.5F, false, true, false, false, true));
}

// The first actor has no splats, and the second has `tiles`.
Bytes drive_payload(Builder& builder, Entries tiles, Json& expected) {
  const auto key = [](double time, double x, double cosine, double sine) {
    return fb::Key(time, {{cosine, -sine, 0}, {sine, cosine, 0}, {0, 0, 1}, {x, 2, 0.75}});
  };
  const std::vector<double> frames{0, 1, 3}, lens{700, 710, 401.5, 299}, beams{0.03, -0.25};
  const std::vector ego{key(0, 0, 1, 0), key(3, 30, 1, 0)}, still{key(0, 8, 0.6, 0.8)};
  const std::vector track{key(0, 10, 1, 0), key(1, 12, 1, 0), key(3, 22, -0.28, 0.96)};
  const fb::Pose pose({0, -1, 0}, {0, 0, -1}, {1, 0, 0}, {1.5, 0, 1.25});
  const auto view = fb::CreateViewDirect(builder, "front", 800, 600, &pose, 0, &lens);
  const std::vector cameras{fb::CreateRigCamera(builder, view, 0.01, -0.02, 0.03, 0.004, HUGE_VAL)};
  const fb::Rigid mount = key(0, 1, 0, 1).pose();
  const fb::Vec3d eye(0, 0, 0.125), size(4.5, 1.75, 1.5);
  const std::vector lidars{
      fb::CreateLidarDirect(builder, "roof", &mount, -0.05, &eye, &beams, -1, 2, 0.01, 0.1, 0.5, 120)};
  const auto actor = [&](const char* name, const char* kind, const std::vector<fb::Key>& keys, double appears,
                         double leaves, Entries entries) {
    const auto own_name = builder.CreateString(name), own_kind = builder.CreateString(kind);
    return fb::CreateActor(builder, own_name, own_kind, &size, builder.CreateVectorOfStructs(keys), appears,
                           leaves, entries);
  };
  const Entries none = builder.CreateVector(std::vector<flatbuffers::Offset<fb::Entry>>());
  const std::vector actors{actor("unseen", "Van", still, -HUGE_VAL, HUGE_VAL, none),
                           actor("camión", "Truck", track, 0.5, 4, tiles)};
  // The second actor's x is t^2 + t + 10 at its keys, so its speeds there are 2, 3 and 5.
  expected.update(Json::parse(R"({"frames": [0, 1, 3],
      "camera": {"name": "front", "delay": 0.01, "readout": [-0.02, 0.03], "exposure": 0.004, "position": [1.5, 0, 1.25]},
      "lidar": {"name": "roof", "delay": -0.05, "elevations": [0.03, -0.25], "azimuths": [-1, 2, 0.01], "period": 0.1, "ranges": [0.5, 120]},
      "actors": [["unseen", "Van"], ["camión", "Truck"]],
      "poses": [[-1, 8, 2, 0.75, 1, 0], [0.5, 10.875, 2, 0.75, 1, 0], [2, 16.5, 2, 0.75, 0.6, 0.8],
                [4, 27, 2, 0.75, -0.936, 0.352]]})"));
  return finished(builder, fb::CreateDriveDirect(builder, &frames, &ego, &cameras, &lidars, &actors));
}

class Writer {
 public:
  explicit Writer(const File& file) : file_(file) {
    Builder builder;
    const Entries entries = add_entries(builder, file.entries, 0, entries_);
    const auto attachments = add_attachments(builder);
    flatbuffers::Offset<fb::Georeference> georeference;
    if (const auto& place = file.georeference) {
      const fb::Vec3d x = stored(place->rotation[0]), y = stored(place->rotation[1]),
                      z = stored(place->rotation[2]);
      const fb::Vec3d translation = stored(place->translation);
      georeference =
          fb::CreateGeoreferenceDirect(builder, place->crs.c_str(), &x, &y, &z, &translation, place->scale);
    }
    const fb::Vec3f background = stored(file.background);
    fb::RootBuilder root(builder);
    root.add_entries(entries);
    root.add_attachments(attachments);
    root.add_sh_degree(file.sh_degree);
    root.add_antialiased(file.antialiased);
    root.add_background(&background);
    root.add_near_plane(file.near_plane);
    root.add_checkpoint(file.checkpoint);
    root.add_georeference(georeference);
    add_header(add_chunk("root", 0, finished(builder, close(root)), {}, file.root_offset));
    if (file.finally) file.finally(bytes_);
  }

  const Bytes& bytes() const { return bytes_; }

  // With a line for each field and each entry.
  std::string expected() const {
    const std::string text = "{\"about\": " + Json(file_.about).dump();
    if (file_.refusal != nullptr) return text + ",\n\"refusal\": " + Json(file_.refusal).dump() + "}\n";
    std::string lines;
    for (const Json& entry : entries_) lines += (lines.empty() ? "\n" : ",\n") + entry.dump();
    return text + ",\n\"scene\": " + expected_scene().dump() + ",\n\"entries\": [" + lines + "]" +
           (resuming_.is_null() ? "" : ",\n\"resuming\": " + resuming_.dump()) +
           (drive_.is_null() ? "" : ",\n\"drive\": " + drive_.dump()) + "}\n";
  }

 private:
  Json expected_scene() const {
    std::uint64_t tiles = 0, splats = 0;
    for (const Node& node : file_.entries) {
      tiles += node.tiles;
      splats += node.splats;
    }
    Json place;
    if (const auto& own = file_.georeference)
      place = {{"crs", own->crs},
               {"rotation", own->rotation},
               {"translation", own->translation},
               {"scale", own->scale}};
    return {{"tiles", tiles},
            {"splats", splats},
            {"sh_degree", file_.sh_degree},
            {"antialiased", file_.antialiased},
            {"background", file_.background},
            {"near_plane", file_.near_plane},
            {"checkpoint", file_.checkpoint},
            {"georeference", place}};
  }

  template <class TableBuilder>
  flatbuffers::Offset<typename TableBuilder::Table> close(TableBuilder& table) const {
    constexpr flatbuffers::voffset_t kLaterId = 40;
    if (file_.has_later_fields) table.fbb_.AddElement(flatbuffers::FieldIndexToOffset(kLaterId), 1.5, 0.0);
    return table.Finish();
  }

  // At the end of the file, unless an offset is given.
  Reference add_chunk(const std::string& type, std::uint64_t number, Bytes payload, const Fate& fate = {},
                      std::optional<std::uint64_t> offset = {}) {
    if (fate.payload) fate.payload(payload);
    Bytes chunk(kHeaderBytes + ZSTD_compressBound(payload.size()));
    const std::size_t frame =
        ZSTD_compress(&chunk[kHeaderBytes], chunk.size() - kHeaderBytes, payload.data(), payload.size(), 19);
    chunk.resize(kHeaderBytes + frame);
    std::ranges::copy("MSPCHUNK" + std::string(8, '\0') + type, chunk.begin());
    put(chunk, 32, {number, frame, payload.size()});
    if (fate.before_checksum) fate.before_checksum(chunk);
    Reference reference{offset.value_or(bytes_.size()), chunk.size(), seal(chunk)};
    if (fate.after_checksum) fate.after_checksum(chunk);
    bytes_.resize(std::max(bytes_.size(), reference.offset + chunk.size()));
    std::ranges::copy(chunk, &bytes_[reference.offset]);
    if (fate.reference) fate.reference(reference);
    return reference;
  }

  void add_header(const Reference& root) {
    Bytes header{0x89, 'M', 'S', 'C', 'E', 'N', 'E', '\n'};
    header.resize(kHeaderBytes);
    put(header, 16, {file_.version, bytes_.size(), root.offset, root.length, root.checksum});
    seal(header);
    std::ranges::copy(header, bytes_.begin());
  }

  // Returns the payload of their drive.
  Bytes add_actors() {
    Builder builder;
    std::vector<flatbuffers::Offset<fb::Entry>> entries;
    for (const Node& node : file_.actor) {
      Json& expected = drive_["tiles"][entries.size()];
      const fb::ChunkRef tile =
          add_tile("actor", (std::uint64_t{1} << 32) + entries.size(), *node.tile, {}, expected);
      expected["echoes"] = node.tile->echoes;
      const fb::Box centres(stored(node.min), stored(node.max));
      entries.push_back(
          fb::CreateEntry(builder, 1, node.splats, &centres, nullptr, &tile, nullptr, 0, node.reach));
    }
    return drive_payload(builder, builder.CreateVector(entries), drive_);
  }

  flatbuffers::Offset<flatbuffers::Vector<flatbuffers::Offset<fb::Attachment>>> add_attachments(
      Builder& builder) {
    std::vector<flatbuffers::Offset<fb::Attachment>> all;
    for (const auto& [type, essential] : file_.attachments) {
      Bytes payload(40, 0xFF);
      if (type == "training") payload = training_payload(resuming_["training"]);
      if (type == "drive") payload = add_actors();
      const fb::ChunkRef chunk = stored(add_chunk(type, 0, payload));
      all.push_back(fb::CreateAttachmentDirect(builder, type.c_str(), &chunk, essential));
    }
    return builder.CreateVector(all);
  }

  Json expected_splats(const Tile& tile) const {
    constexpr std::size_t kMostListed = 100, kSampleEvery = 509;
    const std::vector<Point> centres = tile.centres();
    Json splats;
    for (std::size_t i = 0; i < centres.size(); ++i) {
      if (centres.size() > kMostListed && i % kSampleEvery != 0 && i + 1 != centres.size()) continue;
      std::vector<double> values(centres[i].begin(), centres[i].end());
      values.resize(11 + 3 * (file_.sh_degree + 1) * (file_.sh_degree + 1));
      for (std::size_t row = 3; row < tile.values.size(); ++row) values.at(row) = tile.values[row][i];
      splats[std::to_string(i)] = values;
    }
    return splats;
  }

  fb::ChunkRef add_tile(const char* type, std::uint64_t number, const Tile& tile, const Fate& fate,
                        Json& expected) {
    Builder builder;
    std::vector<flatbuffers::Offset<fb::Page>> offsets;
    Json pages;
    for (const Page& page : tile.pages) {
      const fb::Vec3d origin = stored(page.origin);
      const fb::PageBound bound(stored(page.min), stored(page.max), page.max_log_scale);
      const std::uint64_t id = page.id != 0 ? page.id : next_page_id_++;
      offsets.push_back(fb::CreatePage(builder, id, page.count, &origin, &bound, page.step, page.grain));
      pages.push_back({{"id", id}, {"count", page.count}, {"origin", page.origin}, {"grain", page.grain}});
    }
    expected = fate.refusal != nullptr ? Json(fate.refusal)
                                       : Json{{"pages", pages}, {"splats", expected_splats(tile)}};
    const auto page_list = builder.CreateVector(offsets);
    const auto planes = builder.CreateVector(tile.planes);
    const auto rows = tile.quantisers.empty() ? 0 : builder.CreateVectorOfStructs(tile.quantisers);
    const auto echoes = tile.echo_planes.empty() ? 0 : builder.CreateVector(tile.echo_planes);
    fb::TileBuilder table(builder);
    table.add_pages(page_list);
    table.add_sh_degree(tile.sh_degree);
    table.add_encoding(fb::Encoding(tile.encoding));
    table.add_planes(planes);
    table.add_rows(rows);
    table.add_echoes(echoes);
    return stored(add_chunk(type, number, finished(builder, close(table)), fate));
  }

  fb::ChunkRef add_optimiser(std::uint64_t number, const Rows& rows) {
    resuming_["optimiser"].push_back(rows);
    Builder builder;
    const Bytes planes = exact_planes(rows);
    const auto table = fb::CreateOptimiserDirect(builder, rows.size(), fb::Encoding::exact, &planes);
    return stored(add_chunk("optimiser", number, finished(builder, table)));
  }

  // Appends what is expected of the node, and of all below it.
  flatbuffers::Offset<fb::Entry> add_entry(Builder& builder, const Node& node, std::uint64_t first_tile,
                                           std::vector<Json>& all) {
    Json expected{{"level", node.level}, {"first_tile", first_tile},
                  {"tiles", node.tiles}, {"count", node.tile ? node.splats : node.merged_splats},
                  {"min", node.min},     {"max", node.max},
                  {"reach", node.reach}, {"error", node.error},
                  {"children", 0},       {"own", nullptr}};
    for (const char* fault : {node.splats_fate.fault, node.index_fate.fault}) {
      if (fault != nullptr) expected["about"] = fault;
    }
    fb::EntryBuilder entry(builder);
    const auto add = [&](void (fb::EntryBuilder::*field)(const fb::ChunkRef*), const fb::ChunkRef& ref) {
      (entry.*field)(&ref);
    };
    std::vector<Json> below;
    if (!node.children.empty()) {
      Builder index;
      const auto table = fb::CreateIndex(index, add_entries(index, node.children, first_tile, below));
      add(&fb::EntryBuilder::add_children,
          stored(add_chunk("index", first_tile, finished(index, table), node.index_fate)));
      const char* refusal = node.index_fate.refusal;
      expected["children"] = refusal != nullptr ? Json(refusal) : Json(node.children.size());
      if (refusal != nullptr) below.clear();
    }
    if (node.tile)
      add(&fb::EntryBuilder::add_tile,
          add_tile("tile", first_tile, *node.tile, node.splats_fate, expected["own"]));
    if (node.merged)
      add(&fb::EntryBuilder::add_merged,
          add_tile("merged", first_tile, *node.merged, node.splats_fate, expected["own"]));
    if (!node.optimiser.empty())
      add(&fb::EntryBuilder::add_optimiser, add_optimiser(first_tile, node.optimiser));
    all.push_back(std::move(expected));
    all.insert(all.end(), below.begin(), below.end());

    const fb::Box centres(stored(node.min), stored(node.max));
    entry.add_tiles(node.tiles);
    entry.add_splats(node.splats);
    entry.add_centres(&centres);
    entry.add_level(node.level);
    entry.add_reach(node.reach);
    entry.add_merged_splats(node.merged_splats);
    entry.add_error(node.error);
    return close(entry);
  }

  Entries add_entries(Builder& builder, const std::vector<Node>& nodes, std::uint64_t first_tile,
                      std::vector<Json>& all) {
    std::vector<flatbuffers::Offset<fb::Entry>> offsets;
    for (const Node& node : nodes) {
      offsets.push_back(add_entry(builder, node, first_tile, all));
      first_tile += node.tiles;
    }
    return builder.CreateVector(offsets);
  }

  const File& file_;
  Bytes bytes_ = Bytes(kHeadBytes);
  std::uint64_t next_page_id_ = 0;
  std::vector<Json> entries_;
  Json resuming_, drive_;
};

void save(const std::filesystem::path& path, const std::string& bytes) {
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush))
    throw std::runtime_error(path.string() + ": cannot write it");
}

}  // namespace

void write(const std::filesystem::path& folder, const std::string& name, const File& file) {
  const Writer writer(file);
  if (std::filesystem::exists(folder / (name + ".mscene"))) return;
  save(folder / (name + ".json"), writer.expected());
  save(folder / (name + ".mscene"), {writer.bytes().begin(), writer.bytes().end()});
}

}  // namespace conformance
