// Reads a scenario's JSON. Failures are Status::corrupt, and name the field by its path.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "math/vector.h"

namespace msp::simulate {

struct Limits {
  double least = 0, most = 0;
};
inline constexpr Limits kSeconds{-1e6, 1e6}, kMetres{-1e7, 1e7}, kDegrees{-360, 360}, kShare{0, 1};
inline constexpr double kDegree = std::numbers::pi / 180;

// A value of a document, which may be absent. Reading a range or a list of choices draws from it, by the seed
// and the path alone, and leaves what was drawn in its place.
class Field {
 public:
  using Words = std::initializer_list<std::string_view>;

  Field(nlohmann::json* value, std::string path, std::uint64_t seed)
      : value_(value), path_(std::move(path)), seed_(seed) {}

  explicit operator bool() const { return value_ != nullptr; }
  const std::string& path() const { return path_; }
  [[noreturn]] void refuse(const std::string& cause) const;

  // Checks that it is absent, or an object with no other keys.
  const Field& with_keys(Words keys) const;
  // Checks that none of the others goes with this key.
  void exclude(const char* key, Words others) const;
  Field operator[](std::string_view key) const;
  // None if it is absent.
  std::vector<Field> items(std::size_t least, std::size_t most) const;

  // These fail if it is absent, unless they are given something for that.
  double number(Limits limits) const;
  double number(Limits limits, double otherwise) const { return *this ? number(limits) : otherwise; }
  std::uint64_t whole(Limits limits) const;
  std::uint64_t whole(Limits limits, std::uint64_t otherwise) const {
    return *this ? whole(limits) : otherwise;
  }
  std::vector<double> numbers(Limits limits, std::size_t least, std::size_t most) const;
  Vec3d vector(Limits limits) const;
  Vec3d vector(Limits limits, const Vec3d& otherwise) const { return *this ? vector(limits) : otherwise; }
  bool flag(bool otherwise) const;
  std::string text() const;
  // The index of its text.
  std::size_t word(std::span<const std::string_view> words) const;

  // Of a field that is there.
  void replace(const std::string& text) const;

 private:
  enum class Whole : bool { no, yes };

  nlohmann::json& present() const;
  double drawn(Limits limits, Whole whole) const;
  double plain(Limits limits, Whole whole) const;
  template <class Check>
  void choose(const Check& check) const;
  double roll() const;

  nlohmann::json* value_;
  std::string path_;
  std::uint64_t seed_;
};

class Document {
 public:
  explicit Document(std::string_view text);
  ~Document();
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  Field root(std::uint64_t seed) const { return {value_.get(), "", seed}; }
  // As a scenario with one variant. Every field must have been read.
  std::string resolved(std::uint64_t seed) const;

 private:
  std::unique_ptr<nlohmann::json> value_;
};

}  // namespace msp::simulate
