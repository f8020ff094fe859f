// Adds the conformance files that a folder lacks. New cases go last, as values follow from those before.
#include <cmath>
#include <iostream>

#include "draft.h"

namespace conformance {
namespace {

Tile one_splat(double x = 0) { return exact_tile(0, {{1, {x, 0, 0}}}); }
Node pair(double x = 0) { return group({leaf(one_splat(x)), leaf(one_splat(x + 3))}, one_splat(x + 1)); }

File exact() {
  File file{
      "Exact tiles of every SH degree, listed by the root itself. Page ids are neither dense nor in order, "
      "one bound has slack, and some have a grain."};
  file.sh_degree = 3;
  for (int degree = 0; degree <= 3; ++degree) {
    Tile tile = exact_tile(
        degree, {{2, {10.0 * degree, -2.5, 0.1}, 0, (std::uint64_t{1} << 40) - degree}, {1, {0, 7, 1e6}}});
    if (degree == 1) tile.pages[0].max_log_scale = tile.pages[0].max[1] = 2;
    tile.pages[1].grain = 0.01F * float(degree);
    file.entries.push_back(leaf(std::move(tile)));
  }
  return file;
}

File compact() {
  File file{
      "Compact tiles of every SH degree. Rows have 0 to 3 planes, pages have steps of their own, one of "
      "them 0, and the quantisers of opacity stand at their limits."};
  file.sh_degree = 3;
  const std::array<fb::Quantiser, 4> opacities{
      {{3e-7F, 0, 3}, {3e-7F, -(1 << 24), 1}, {3e-7F, (1 << 24) - (1 << 16), 2}, {0, 5, 1}}};
  for (int degree = 0; degree <= 3; ++degree) {
    const std::vector<Page> pages{{2, {10.0 * degree, -2.5, 0.1}, 3e-6F},
                                  {1, {0, 7, 1e6}, 1.7e-7F * float(degree)}};
    file.entries.push_back(leaf(compact_tile(degree, pages, opacities[degree])));
  }
  return file;
}

File full_tiles() {
  std::vector<Page> pages(32);
  for (std::size_t page = 0; page < pages.size(); ++page)
    pages[page] = {256, {double(page), 0, 0}, 1e-7F * float(page + 1)};
  const Tile compact = compact_tile(0, pages);
  for (Page& page : pages) page.step = 0;
  return {"An exact and a compact tile of the greatest size. Only some of their splats are listed.",
          {group({leaf(exact_tile(0, pages)), leaf(compact)})}};
}

File levels() {
  const auto splats = [](std::uint32_t count, double x) {
    return compact_tile(1, {{count, {x, 0, 0}, 1e-7F}});
  };
  const Node near = group({leaf(splats(2, 0)), leaf(splats(3, 3)), leaf(one_splat(5))}, splats(2, 2));
  const Node unmerged = group({leaf(splats(1, 20)), leaf(splats(1, 23))});
  Node top =
      group({near, unmerged, leaf(splats(1, 30)), group({pair(40), pair(50)}, splats(1, 45))}, splats(2, 60));
  top.level = 7;
  File file{
      "Levels of detail in an uneven tree that skips levels and mixes encodings. One group has no merged "
      "splats, and those of the top lie outside its box, though within its reach.",
      {top}};
  file.sh_degree = 1;
  return file;
}

File deep_index() {
  Node node = leaf(one_splat());
  for (int level = 1; level <= 32; ++level) {
    std::vector<Node> children{node};
    if (level % 8 == 0)
      children.insert(level % 16 == 0 ? children.begin() : children.end(), leaf(one_splat(level)));
    node = group(std::move(children));
  }
  return {"An index of 32 levels, which is the most.", {node}};
}

const Georeference kPlace{
    "EPSG:32615", {{{0.6, -0.8, 0}, {0.8, 0.6, 0}, {0, 0, 1}}}, {576000.5, 5188000.25, 200}, 0.5};

File georeferenced() {
  return {.about = "Every field of the root, and centres that need f64.",
          .entries = {leaf(exact_tile(0, {{2, {500000.123456789, 5000000.987654321, -1e12}}}))},
          .antialiased = true,
          .background = {0.1F, 0.5F, 1},
          .near_plane = 0.2F,
          .georeference = kPlace};
}

File checkpoint() {
  File file{.about = "A checkpoint: optimiser chunks, and a training chunk. A viewer may skip both.",
            .entries = {leaf(exact_tile(2, {{1}, {2, {4, 0, 0}}})), leaf(exact_tile(2, {{1, {0, 4, 0}}}))},
            .sh_degree = 2,
            .checkpoint = true,
            .attachments = {{"training"}}};
  for (Node& node : file.entries) {
    node.optimiser = arbitrary_rows(32, node.splats);
    for (std::size_t row = 14; row <= 28; ++row) {
      for (float& value : node.optimiser[row]) value = std::abs(value);
    }
  }
  return file;
}

File later_additions() {
  return {
      .about =
          "What a reader skips: unknown chunks that are not essential, unknown fields, and bytes past the "
          "file's length. The root does not follow the header directly.",
      .entries = {pair()},
      .attachments = {{"weather"}, {"sixteen-byte-tag"}},
      .has_later_fields = true,
      .root_offset = 9001,
      .finally = [](Bytes& bytes) { bytes.resize(bytes.size() + 100, 0xAB); }};
}

// One that has a single fault, and so does not open.
File refused(const char* refusal, const char* about, const std::function<void(File&)>& spoil) {
  File file{.about = about, .entries = {leaf(one_splat())}, .refusal = refusal};
  spoil(file);
  return file;
}

File altered(const char* about, const std::function<void(Bytes&)>& alter) {
  return refused(kCorrupt, about, [&](File& file) { file.finally = alter; });
}

File later_encoding() {
  File file{"A tile of an unknown encoding, which costs that tile alone.",
            {leaf(one_splat()), leaf(one_splat())}};
  file.entries[0].tile->encoding = 2;
  file.entries[0].splats_fate = {kUnsupported, "its encoding is 2"};
  return file;
}

File damaged_chunks() {
  const auto flip = [](Bytes& chunk) { chunk[chunk.size() - 9] ^= 4; };
  const auto set = [](std::size_t offset, std::uint8_t value) {
    return [=](Bytes& bytes) { bytes[offset] = value; };
  };
  const auto add = [](std::size_t offset, int change) {
    return [=](Bytes& bytes) { bytes[offset] += change; };
  };
  File file{"Chunks that are damaged or misplaced, among sound ones.", {leaf(one_splat())}};
  for (Fate fate : std::vector<Fate>{
           {.fault = "a bit is flipped", .after_checksum = flip},
           {.fault = "its magic is wrong", .after_checksum = set(0, 'X')},
           {.fault = "the checksum in its header is wrong", .after_checksum = add(8, 1)},
           {.fault = "it is sound, but the reference has another checksum",
            .reference = [](Reference& r) { ++r.checksum; }},
           {.fault = "its type is \"tiles\"", .before_checksum = set(20, 's')},
           {.fault = "its number is 2^32 too high", .before_checksum = set(36, 1)},
           {.fault = "the stated length of its frame is wrong", .before_checksum = add(40, 1)},
           {.fault = "it claims a payload of a terabyte", .before_checksum = set(53, 1)},
           {.fault = "its frame gives less than the stated length", .before_checksum = set(50, 1)},
           {.fault = "its frame gives more than the stated length", .before_checksum = add(48, -8)},
           {.fault = "it holds no Zstandard frame", .before_checksum = set(56, 0)},
           {.fault = "its payload is empty", .payload = [](Bytes& payload) { payload.clear(); }},
           {.fault = "its payload is cut short",
            .payload = [](Bytes& payload) { payload.resize(payload.size() - 12); }},
           {.fault = "its root table lies outside its payload", .payload = set(2, 1)},
           {.fault = "it lies past the end of the file",
            .reference = [](Reference& r) { r.offset += 1 << 20; }},
           {.fault = "its offset and length overflow",
            .reference = [](Reference& r) { r.offset = UINT64_MAX - 10; }},
           {.fault = "its length is a terabyte",
            .reference = [](Reference& r) { r.length = std::uint64_t{1} << 40; }},
           {.fault = "it is shorter than a header", .reference = [](Reference& r) { r.length = 20; }}}) {
    fate.refusal = kCorrupt;
    file.entries.emplace_back(leaf(one_splat())).splats_fate = std::move(fate);
  }
  file.entries.emplace_back(pair()).splats_fate = {
      kCorrupt, "a bit of its merged chunk is flipped", {}, {}, flip};
  file.entries.emplace_back(pair()).index_fate = {
      kCorrupt, "a bit of its index chunk is flipped", {}, {}, flip};
  file.entries.push_back(leaf(one_splat()));
  return file;
}

File faulty_tiles() {
  File file{"Tiles whose checksums hold but whose content breaks a rule, among sound ones.",
            {leaf(one_splat())}};
  const auto add = [&](const char* fault, Tile tile, const std::function<void(Node&, Tile&)>& spoil = {}) {
    Node& node = file.entries.emplace_back(leaf(std::move(tile)));
    node.splats_fate = {kCorrupt, fault};
    if (spoil) spoil(node, *node.tile);
  };
  const auto with_opacity = [](float value) {
    Tile tile = one_splat();
    tile.values[6][0] = value;
    tile.planes = exact_planes(tile.values);
    return tile;
  };
  const auto quantised = [](const fb::Quantiser& opacity = {1, 0, 1}, float step = 1e-7F) {
    return compact_tile(0, {{2, {}, step}}, opacity);
  };
  add("it has 33 pages", exact_tile(0, std::vector<Page>(33)));
  add("a page has 257 splats", exact_tile(0, {{257}}));
  add("a page has no splats", one_splat(), [](Node&, Tile& t) { t.pages.push_back({0}); });
  add("its SH degree is above the root's", exact_tile(1, {{1}}));
  add("its planes are a byte short", one_splat(), [](Node&, Tile& t) { t.planes.pop_back(); });
  add("its planes are a byte long", one_splat(), [](Node&, Tile& t) { t.planes.push_back(0); });
  add("a value is NaN", with_opacity(NAN));
  add("a value is infinite", with_opacity(-HUGE_VALF));
  add("an origin is NaN", one_splat(), [](Node&, Tile& t) { t.pages[0].origin[1] = NAN; });
  add("a grain is negative", one_splat(), [](Node&, Tile& t) { t.pages[0].grain = -1; });
  add("a grain is infinite", one_splat(), [](Node&, Tile& t) { t.pages[0].grain = HUGE_VALF; });
  add("a position is outside its page's bound", exact_tile(0, {{2}}),
      [](Node&, Tile& t) { t.pages[0].max = t.pages[0].min; });
  add("a scale is above its page's bound", one_splat(),
      [](Node&, Tile& t) { t.pages[0].max_log_scale -= 0.01F; });
  add("a centre is outside its entry's box", one_splat(),
      [](Node&, Tile& t) { t.pages[0].origin[2] += 0.01; });
  add("it has fewer splats than its entry says", one_splat(), [](Node& n, Tile&) { ++n.splats; });
  add("it is compact and has no quantisers", quantised(), [](Node&, Tile& t) { t.quantisers.clear(); });
  add("it has a quantiser too many", quantised(), [](Node&, Tile& t) { t.quantisers.emplace_back(); });
  add("its compact planes are a byte short", quantised(), [](Node&, Tile& t) { t.planes.pop_back(); });
  add("its compact planes are a byte long", quantised(), [](Node&, Tile& t) { t.planes.push_back(0); });
  add("a row has 4 planes", quantised({1e-9F, 0, 4}));
  add("a row's step is negative", quantised({-1, 0, 1}));
  add("a page's step is negative", quantised({1, 0, 1}, -1e-7F));
  add("a base is below the limit", quantised({1e-7F, -(1 << 24) - 1, 1}));
  add("a base and its planes pass the limit", quantised({1e-7F, 1, 3}));
  add("a compact value overflows", quantised({3e38F, 1000, 1}));
  Node& merged = file.entries.emplace_back(pair());
  ++merged.merged_splats;
  merged.splats_fate = {kCorrupt, "it has fewer merged splats than its entry says"};
  return file;
}

File faulty_indexes() {
  File file{"Index chunks whose checksums hold but whose entries break a rule, among sound ones."};
  const auto add = [&](const char* fault, const std::function<void(Node & parent, Node & child)>& spoil,
                       int height = 1) {
    Node& parent = file.entries.emplace_back(
        group({height == 1 ? leaf(one_splat()) : group({leaf(one_splat())}, one_splat())}));
    spoil(parent, parent.children[0]);
    parent.index_fate = {kCorrupt, fault};
  };
  add("the children have too few tiles", [](Node& p, Node& c) { p.tiles = p.splats = c.splats = 2; });
  add("the children have too many splats", [](Node&, Node& c) { ++c.splats; });
  add("a child's box is outside its parent's", [](Node&, Node& c) { c.max[1] += 0.01; });
  add("a child's box is inverted", [](Node& p, Node& c) { c.min[0] = ++p.max[0]; });
  add("a child's box is NaN", [](Node&, Node& c) { c.min[2] = NAN; });
  add("a child has neither children nor a tile", [](Node&, Node& c) { c.tile.reset(); });
  add("a child has both children and a tile", [](Node&, Node& c) { c.tile = one_splat(); }, 2);
  add("a tile has level 1", [](Node& p, Node& c) { c.level = p.level++; });
  add("a child has its parent's level", [](Node& p, Node& c) { c.level = p.level; }, 2);
  add("a tile has 8193 splats", [](Node& p, Node& c) {
    p = group({c, c});
    p.children[0].splats = 8193;
    p.splats = 8194;
  });
  add("a child's reach is negative", [](Node&, Node& c) { c.reach = -1; });
  add("a child's error is infinite", [](Node&, Node& c) { c.error = HUGE_VAL; }, 2);
  add("a child counts merged splats but has no such chunk", [](Node&, Node& c) { c.merged.reset(); }, 2);
  add("a child has 8193 merged splats", [](Node&, Node& c) { c.merged_splats = 8193; }, 2);
  file.entries.push_back(pair());
  return file;
}

File drive() {
  Tile exact = exact_tile(0, {{2}, {1, {1, 0, 0}}}), compact = compact_tile(0, {{2, {}, 1e-7F}});
  exact.echoes = {{0, 0.1F, 1}, {0.75F, 0.5F, 0.3F}};
  exact.echo_planes = exact_planes(exact.echoes);
  compact.echoes = {{0, 0.2F}, {1, 7.0F / 255}};
  compact.echo_planes = {0, 51, 255, 7};
  return {
      .about =
          "A drive, with echoes in both encodings. A reader that skips them and the drive finds the street.",
      .entries = {leaf(exact), leaf(compact)},
      .attachments = {{"drive"}},
      .actor = {leaf(exact), leaf(compact)}};
}

void write_all(const std::filesystem::path& folder) {
  const auto add = [&](const char* name, const File& file) { write(folder, name, file); };
  add("empty", {"A scene with no splats."});
  add("exact", exact());
  add("compact", compact());
  add("full-tiles", full_tiles());
  add("levels", levels());
  add("deep-index", deep_index());
  add("georeferenced", georeferenced());
  add("checkpoint", checkpoint());
  add("later-additions", later_additions());
  add("later-encoding", later_encoding());
  add("later-version", refused(kUnsupported, "Version 2.", [](File& f) { f.version = 2; }));
  add("later-essential-chunk",
      refused(kUnsupported, "An unknown essential chunk. The message must name it: actors.",
              [](File& f) { f.attachments = {{"weather"}, {"actors", true}}; }));
  add("damaged-magic", altered("Its line feed has become a carriage return.", [](Bytes& b) { b[7] = '\r'; }));
  add("damaged-header",
      altered("A bit of the version is flipped, so the checksum fails.", [](Bytes& b) { b[16] ^= 2; }));
  add("damaged-root", altered("A bit of the root chunk is flipped.", [](Bytes& b) { b[130] ^= 1; }));
  add("damaged-chunks", damaged_chunks());
  add("truncated", altered("The last byte is missing.", [](Bytes& b) { b.pop_back(); }));
  add("truncated-header", altered("It ends within its header.", [](Bytes& b) { b.resize(40); }));
  add("faulty-root-offset",
      refused(kCorrupt, "The root lies past the first 16 KiB.", [](File& f) { f.root_offset = 17000; }));
  add("faulty-sh-degree", refused(kCorrupt, "The root's SH degree is 4.", [](File& f) { f.sh_degree = 4; }));
  add("faulty-georeference", refused(kCorrupt, "The georeference mirrors.", [](File& f) {
        f.georeference = kPlace;
        f.georeference->rotation[2][2] = -1;
      }));
  add("faulty-tiles", faulty_tiles());
  add("faulty-indexes", faulty_indexes());
  add("drive", drive());
}

}  // namespace
}  // namespace conformance

int main(int count, char** arguments) {
  if (count != 2) {
    std::cerr << "usage: make-conformance-files FOLDER\n";
    return 2;
  }
  try {
    std::filesystem::create_directories(arguments[1]);
    conformance::write_all(arguments[1]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
