// A value in a JSON document together with its path, so that every error message can name it.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "common/json_output.hpp"
#include "rubato/error.hpp"
#include "rubato/types.hpp"

namespace rubato::sim {

class Field {
 public:
  explicit Field(const app::Json& json, std::string path = "")
      : json_(&json), path_(std::move(path)) {}

  bool is_null() const { return json_->is_null(); }
  bool has(std::string_view key) const { return json_->contains(std::string(key)); }

  Field operator[](std::string_view key) const {
    expect(json_->is_object(), "an object");
    const std::string path = path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key);
    const auto found = json_->find(std::string(key));
    if (found == json_->end()) throw InvalidArgument(path + " is missing");
    return Field(*found, path);
  }

  /// Applies `read` to each entry of a list, which must not be empty.
  template <class Read>
  auto list(Read read) const {
    expect(json_->is_array() && !json_->empty(), "a list with at least one entry");
    std::vector<std::invoke_result_t<Read, Field>> values;
    for (const app::Json& entry : *json_) {
      values.push_back(
          std::invoke(read, Field(entry, fmt::format("{}[{}]", path_, values.size()))));
    }
    return values;
  }

  std::string text() const {
    expect(json_->is_string(), "text");
    return json_->get<std::string>();
  }

  /// Returns the index of this text in `words`.
  std::size_t one_of(std::span<const std::string_view> words) const {
    std::string choices;
    for (const std::string_view word : words)
      choices.append(choices.empty() ? "" : " or ").append(word);
    const auto found = json_->is_string() ? std::ranges::find(words, text()) : words.end();
    expect(found != words.end(), choices);
    return found - words.begin();
  }

  double number(double least, double most) const {
    const double value = json_->is_number() ? json_->get<double>() : NAN;
    expect(value >= least && value <= most, fmt::format("a number from {:g} to {:g}", least, most));
    return value;
  }

  int count() const {
    expect(json_->is_number_integer(), "a whole number");
    return static_cast<int>(number(1, 1e9));
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw InvalidArgument(fmt::format("{}: {}", path_, cause));
  }

 private:
  void expect(bool holds, const std::string& what) const {
    if (holds) return;
    const std::string found = json_->is_structured() ? json_->type_name() : json_->dump();
    throw InvalidArgument(
        fmt::format("{} must be {}, not {:.40}", path_.empty() ? "the whole" : path_, what, found));
  }

  const app::Json* json_;
  std::string path_;
};

}  // namespace rubato::sim
