#include "scenarios/engine/source.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <optional>

#include "proto/scenario.pb.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

namespace pb = google::protobuf;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr int kTabWidth = 8;

struct FirstError : pb::io::ErrorCollector {
  void AddError(int at_line, int at_column, const std::string& message) override {
    if (!complaint.empty()) return;
    line = std::max(at_line, 0);
    column = at_column;
    complaint = message;
  }

  int line = 0;
  int column = 0;
  std::string complaint;
};

// The texts between double quotes.
std::vector<std::string> quoted_parts(std::string_view text) {
  std::vector<std::string> parts;
  for (std::size_t open = text.find('"'); open != std::string_view::npos;) {
    const std::size_t close = text.find('"', open + 1);
    if (close == std::string_view::npos) break;
    parts.emplace_back(text.substr(open + 1, close - open - 1));
    open = text.find('"', close + 1);
  }
  return parts;
}

std::vector<const pb::Descriptor*> all_message_types() {
  const pb::FileDescriptor& file = *scenario::Scenario::descriptor()->file();
  std::vector<const pb::Descriptor*> types;
  types.reserve(file.message_type_count());
  for (int i = 0; i < file.message_type_count(); ++i) types.push_back(file.message_type(i));
  for (std::size_t next = 0; next < types.size(); ++next) {
    for (int i = 0; i < types[next]->nested_type_count(); ++i)
      types.push_back(types[next]->nested_type(i));
  }
  return types;
}

std::string explain_unknown_field(const std::string& type_name, const std::string& field) {
  const pb::Descriptor& type =
      *pb::DescriptorPool::generated_pool()->FindMessageTypeByName(type_name);
  std::vector<std::string_view> known;
  known.reserve(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) known.emplace_back(type.field(i)->name());
  const bool belongs_outside =
      scenario::Scenario::descriptor()->FindFieldByName(field) != nullptr || field == "step";
  return fmt::format("{} has no field {}{}", type.name(), quote(field),
                     belongs_outside && field != "name" && field != "device"
                         ? "; is a closing } missing before it?"
                         : suggest(field, known));
}

std::string explain_unknown_value(const std::string& value, const std::string& field) {
  std::vector<std::string_view> known;
  for (const pb::Descriptor* type : all_message_types()) {
    const pb::FieldDescriptor* found = type->FindFieldByName(field);
    if (found == nullptr || found->enum_type() == nullptr || !known.empty()) continue;
    for (int i = 0; i < found->enum_type()->value_count(); ++i) {
      const std::string& name = found->enum_type()->value(i)->name();
      if (!name.starts_with("NO_")) known.emplace_back(name);
    }
  }
  return fmt::format("{} is no value of {}{}", quote(value), field, suggest(value, known));
}

// Advice on what people type by habit, or what an input method types for them.
std::optional<std::string> explain_character(std::string_view rest) {
  if (rest.starts_with("//") || rest.starts_with("/*")) return "a comment starts with #";
  if (rest.starts_with('=')) return "write a colon between a field and its value, not =";
  return explain_stray_character(rest);
}

// Finds a string that is not UTF-8, which a file saved in another encoding would hold.
Result<> check_encoding(const pb::Message& message, const Place& place) {
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    const bool is_message = field->type() == pb::FieldDescriptor::TYPE_MESSAGE;
    if (!is_message && field->type() != pb::FieldDescriptor::TYPE_STRING) continue;
    const bool repeated = field->is_repeated();
    for (int i = 0; i < (repeated ? reflection.FieldSize(message, field) : 1); ++i) {
      const Place inner = place.at(field->name(), repeated ? i : -1);
      if (is_message) {
        NPURIG_TRY(check_encoding(repeated ? reflection.GetRepeatedMessage(message, field, i)
                                           : reflection.GetMessage(message, field),
                                  inner));
      } else if (!pb::internal::IsStructurallyValidUTF8(
                     repeated ? reflection.GetRepeatedString(message, field, i)
                              : reflection.GetString(message, field))) {
        return inner.fail("this text is not UTF-8; save the file as UTF-8");
      }
    }
  }
  return {};
}

}  // namespace

Place Place::at(std::string_view field, int index) const {
  Place inner = *this;
  const pb::FieldDescriptor* found =
      type_ == nullptr ? nullptr : type_->FindFieldByName(std::string(field));
  inner.type_ = found == nullptr ? nullptr : found->message_type();
  inner.tree_ = nullptr;
  if (found == nullptr || tree_ == nullptr) return inner;
  if (found->is_repeated()) index = std::max(index, 0);
  if (inner.type_ != nullptr) inner.tree_ = tree_->GetTreeForNested(found, index);
  // The elements of a list in brackets share the position of the first.
  pb::TextFormat::ParseLocation location = tree_->GetLocation(found, index);
  if (location.line < 0 && found->is_repeated()) location = tree_->GetLocation(found, 0);
  if (location.line >= 0) {
    inner.line_ = location.line;
    inner.column_ = location.column;
  }
  return inner;
}

std::string Place::describe() const { return source_->describe(line_, column_); }

Source::Source(std::string origin, std::string_view text)
    : origin_(std::move(origin)),
      text_(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)) {}

Result<Place> Source::parse_into(pb::Message& message) {
  if (text_.find('\0') != std::string::npos) {
    return fail("{}: this is not UTF-8 text (UTF-16, perhaps); save the file as UTF-8",
                describe(0));
  }
  // A comment would otherwise swallow all that follows it, and the rest of the file could pass.
  for (std::size_t at = 0; (at = text_.find('\r', at)) != std::string::npos; ++at) {
    if (text_[at + 1] != '\n') text_[at] = '\n';
  }
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&tree_);
  if (!parser.ParseFromString(text_, &message) || !error.complaint.empty()) {
    return explain(error.line, error.column, error.complaint);
  }
  Place root;
  root.source_ = this;
  root.tree_ = &tree_;
  root.type_ = message.GetDescriptor();
  NPURIG_TRY(check_encoding(message, root));
  return root;
}

std::size_t Source::offset_of(int line, int column) const {
  std::size_t offset = 0;
  for (; line > 0 && offset < text_.size(); --line) {
    offset = std::min(text_.find('\n', offset), text_.size() - 1) + 1;
  }
  for (int at = 0; at < column && offset < text_.size(); ++offset) {
    at += text_[offset] == '\t' ? kTabWidth - (at % kTabWidth) : 1;
  }
  return offset;
}

std::string Source::describe(int line, int column) const {
  return describe(offset_of(line, column));
}

std::string Source::describe(std::size_t offset) const {
  const std::string_view before = std::string_view(text_).substr(0, offset);
  const std::string_view on_line = before.substr(before.rfind('\n') + 1);
  const auto characters = std::ranges::count_if(on_line, [](char c) { return (c & 0xC0) != 0x80; });
  return fmt::format("{}:{}:{}", printable(origin_), std::ranges::count(before, '\n') + 1,
                     characters + 1);
}

Failure Source::explain(int line, int column, const std::string& complaint) const {
  const std::size_t offset = offset_of(line, column);
  const std::vector<std::string> names = quoted_parts(complaint);
  // Protobuf reports these at the token after the name.
  const auto at_name = [&](const std::string& name, const std::string& cause) {
    const std::size_t start = offset == 0 ? 0 : text_.rfind(name, offset - 1);
    return fail("{}: {}", describe(std::min(start, offset)), cause);
  };
  if (complaint.starts_with("Message type") && names.size() == 2) {
    return at_name(names[1], explain_unknown_field(names[0], names[1]));
  }
  if (complaint.starts_with("Unknown enumeration value") && names.size() == 2) {
    return at_name(names[0], explain_unknown_value(names[0], names[1]));
  }
  if (complaint.starts_with("Non-repeated field") && names.size() == 1) {
    return at_name(names[0], fmt::format("{} is given twice", names[0]));
  }
  if (complaint.find("another member of oneof") != std::string::npos && names.size() >= 2) {
    return at_name(names[0], fmt::format("{} cannot share a block with {}; give each its own",
                                         names[0], names[1]));
  }
  std::string cause = printable(complaint.substr(0, 200));
  if (complaint.starts_with("Invalid escape")) {
    cause = "a backslash in quotes starts an escape; write two for a backslash itself";
  } else if (const auto advice = explain_character(std::string_view(text_).substr(offset))) {
    cause = *advice;
  } else if (offset >= text_.size()) {
    cause = "the text ends too early; is a closing } missing?";
  } else if (complaint.starts_with("Expected string")) {
    cause = "text must be in double quotes";
  } else if (complaint.starts_with("Expected integer or identifier, got: \"")) {
    cause = "this value must not be in quotes";
  }
  return fail("{}: {}", describe(offset), cause);
}

}  // namespace npurig::engine
