#include "simulate/field.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "interchange/json_fields.h"
#include "math/effects.h"

namespace msp::simulate {
namespace {

constexpr std::size_t kMostChoices = 10000;

std::string kind_of(const json::Value& value) {
  if (value.is_null()) return "null";
  return fmt::format("{} {}", value.is_structured() ? "an" : "a", value.type_name());
}

}  // namespace

void Field::refuse(const std::string& cause) const {
  fail(Status::corrupt, "{}: {}", path_.empty() ? "the scenario" : path_, cause);
}

json::Value& Field::present() const {
  if (value_ == nullptr) refuse("it is missing");
  return *value_;
}

const Field& Field::with_keys(Words keys) const {
  if (value_ == nullptr) return *this;
  if (!value_->is_object()) refuse(fmt::format("it is {}, not an object", kind_of(*value_)));
  for (const auto& entry : value_->items()) {
    if (std::ranges::find(keys, entry.key()) != keys.end()) continue;
    (*this)[printable(entry.key())].refuse(
        fmt::format("there is no such field; those here are {}", fmt::join(keys, ", ")));
  }
  return *this;
}

void Field::exclude(const char* key, Words others) const {
  for (const std::string_view other : others) {
    if ((*this)[key] && (*this)[other]) (*this)[other].refuse(fmt::format("it cannot go with {}", key));
  }
}

Field Field::operator[](std::string_view key) const {
  const std::string name(key);
  json::Value* found = value_ != nullptr && value_->contains(name) ? &value_->at(name) : nullptr;
  return {found, path_.empty() ? name : path_ + '.' + name, seed_};
}

std::vector<Field> Field::items(std::size_t least, std::size_t most) const {
  if (value_ == nullptr) return {};
  if (!value_->is_array()) refuse(fmt::format("it is {}, not an array", kind_of(*value_)));
  if (value_->size() < least || value_->size() > most) {
    refuse(fmt::format("its length is {}, but must be {}", value_->size(),
                       least == most ? std::to_string(least) : fmt::format("from {} to {}", least, most)));
  }
  std::vector<Field> fields;
  for (json::Value& item : *value_)
    fields.emplace_back(&item, fmt::format("{}[{}]", path_, fields.size()), seed_);
  return fields;
}

double Field::roll() const {
  Dice dice = Dice{}.with(std::uint32_t(seed_)).with(std::uint32_t(seed_ >> 32));
  for (const char letter : path_) dice = dice.with(std::uint8_t(letter));
  return dice.roll();
}

// Every choice is checked, so that a fault does not wait for the variant that draws it.
template <class Check>
void Field::choose(const Check& check) const {
  const Field list = (*this)["one_of"];
  list.present();
  const std::vector<Field> choices = list.items(1, kMostChoices);
  std::ranges::for_each(choices, check);
  *value_ = json::Value(*choices[std::size_t(roll() * double(choices.size()))].value_);
}

double Field::plain(Limits limits, Whole whole) const {
  if (!present().is_number()) refuse(fmt::format("it is {}, not a number", kind_of(*value_)));
  const auto value = value_->get<double>();
  if (value < limits.least || value > limits.most)
    refuse(fmt::format("it is {}, but must be from {} to {}", value, limits.least, limits.most));
  if (whole == Whole::yes && value != std::floor(value))
    refuse(fmt::format("it is {}, but must be a whole number", value));
  return value;
}

double Field::drawn(Limits limits, Whole whole) const {
  if (!present().is_object()) return plain(limits, whole);
  with_keys({"between", "one_of"}).exclude("between", {"one_of"});
  if (const Field between = (*this)["between"]) {
    const std::vector<Field> ends = between.items(2, 2);
    const double low = ends[0].plain(limits, whole), high = ends[1].plain(limits, whole);
    if (low > high) between.refuse(fmt::format("{} is more than {}", low, high));
    *value_ = whole == Whole::yes ? json::Value(std::uint64_t(low + (high + 1 - low) * roll()))
                                  : json::Value(low + (high - low) * roll());
  } else {
    choose([&](const Field& choice) { choice.plain(limits, whole); });
  }
  return value_->get<double>();
}

double Field::number(Limits limits) const { return drawn(limits, Whole::no); }
std::uint64_t Field::whole(Limits limits) const { return std::uint64_t(drawn(limits, Whole::yes)); }

std::vector<double> Field::numbers(Limits limits, std::size_t least, std::size_t most) const {
  present();
  std::vector<double> values;
  for (const Field& item : items(least, most)) values.push_back(item.number(limits));
  return values;
}

Vec3d Field::vector(Limits limits) const {
  const std::vector<double> values = numbers(limits, 3, 3);
  return {values[0], values[1], values[2]};
}

bool Field::flag(bool otherwise) const {
  if (value_ == nullptr) return otherwise;
  if (!value_->is_boolean()) refuse(fmt::format("it is {}, not true or false", kind_of(*value_)));
  return value_->get<bool>();
}

std::string Field::text() const {
  const auto check = [](const Field& field) {
    const json::Value& value = field.present();
    if (!value.is_string()) field.refuse(fmt::format("it is {}, not a string", kind_of(value)));
    const auto& text = value.get_ref<const std::string&>();
    if (text.empty() || std::ranges::any_of(text, [](unsigned char letter) { return letter < ' '; }))
      field.refuse("it is empty, or has a control code");
  };
  if (present().is_object()) with_keys({"one_of"}).choose(check);
  check(*this);
  return value_->get<std::string>();
}

std::size_t Field::word(std::span<const std::string_view> words) const {
  const std::string given = text();
  const auto found = std::ranges::find(words, given);
  if (found == words.end())
    refuse(fmt::format("it is \"{}\", but must be one of {}", printable(given), fmt::join(words, ", ")));
  return std::size_t(found - words.begin());
}

void Field::replace(const std::string& text) const { present() = text; }

Document::Document(std::string_view text)
    : value_(std::make_unique<json::Value>(json::parse(std::as_bytes(std::span(text))))) {}

Document::~Document() = default;

std::string Document::resolved(std::uint64_t seed) const {
  json::Value copy = *value_;
  copy.erase("variants");
  copy.erase("$schema");
  copy["seed"] = seed;
  return copy.dump(2, ' ', false, json::Value::error_handler_t::replace) + '\n';
}

}  // namespace msp::simulate
