// Scenario text, and places in it.
#pragma once

#include <google/protobuf/text_format.h>

#include <string>
#include <string_view>

#include "system/base/result.h"

namespace npurig::engine {

class Source;

// A field in a source. Must not outlive the source.
class Place {
 public:
  // A field of the message here. If the text lacks it, the position stays that of the message.
  [[nodiscard]] Place at(std::string_view field, int index = -1) const;

  [[nodiscard]] int line() const { return line_ + 1; }
  [[nodiscard]] std::string describe() const;  // "file:line:column"

  template <class... Args>
  [[nodiscard]] Failure fail(fmt::format_string<Args...> format, Args&&... args) const {
    return npurig::fail("{}: {}", describe(), fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  friend class Source;
  Place() = default;

  const Source* source_ = nullptr;
  const google::protobuf::TextFormat::ParseInfoTree* tree_ = nullptr;
  const google::protobuf::Descriptor* type_ = nullptr;
  int line_ = 0;  // As protobuf counts: from 0, and with tab stops.
  int column_ = 0;
};

// One parsed text: a file, or an argument on the command line.
class Source {
 public:
  // `origin` names the text in messages. A byte-order mark at its start is dropped.
  Source(std::string origin, std::string_view text);

  // Call it once. An error gives the place and the cause, and for an unknown name the nearest
  // known.
  Result<Place> parse_into(google::protobuf::Message& message);

  [[nodiscard]] std::string describe(int line, int column) const;

 private:
  [[nodiscard]] std::size_t offset_of(int line, int column) const;
  [[nodiscard]] std::string describe(std::size_t offset) const;
  [[nodiscard]] Failure explain(int line, int column, const std::string& complaint) const;

  std::string origin_;
  std::string text_;
  google::protobuf::TextFormat::ParseInfoTree tree_;
};

}  // namespace npurig::engine
