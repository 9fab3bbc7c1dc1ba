// The files that npuprof writes: CSV tables, and a timeline in Chrome's trace format.
#pragma once

#include <initializer_list>
#include <optional>
#include <set>
#include <string>

#include "system/base/files.h"
#include "system/base/text.h"

namespace npurig::prof {

struct Moment {  // Written in microseconds with three decimals: "1700000000001210.000".
  std::uint64_t ns;
};
struct Duration {  // Written in microseconds, with no more decimals than it needs: "120.0".
  std::uint64_t ns;
};

std::string to_text(Moment moment);
std::string to_text(Duration duration);
std::string rounded(double value);  // To three decimals, and written as a Duration is.

// A moment for a table. A tab follows it, which keeps a spreadsheet from rounding it.
std::string moment_cell(std::uint64_t ns);

// A buffered file that gets its name only when it is closed. After a failure it drops all that it
// is given, and close() returns the cause.
class Output {
 public:
  Output(const Folder& folder, std::string name);

  Output& operator<<(std::string_view text) {
    if (text.size() > kBufferBytes - used_) return write_long(text);
    copy_bytes(bytes_of(text), buffer_.data() + used_);
    used_ += text.size();
    return *this;
  }
  Output& operator<<(std::uint64_t number);
  Output& operator<<(Moment moment);
  Output& operator<<(Duration duration);

  [[nodiscard]] const std::string& name() const { return name_; }
  Result<> close();

 private:
  static constexpr std::size_t kBufferBytes = 256 << 10;

  char* room_for_number();
  Output& advance_to(const char* end);
  Output& write_long(std::string_view text);
  void flush();

  std::string name_;
  Result<NewFile> file_;
  Result<> written_;
  Bytes buffer_{kBufferBytes};
  std::size_t used_ = 0;
};

class Table {
 public:
  Table(const Folder& folder, std::string name, std::string_view header);

  void add_row(std::initializer_list<std::string_view> cells);  // Each is written as it is.

  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] Output& output() { return output_; }

 private:
  Output output_;
  std::uint64_t rows_ = 0;
};

// A group of rows in the timeline. The values order the groups, and are the vendor's.
enum class Layer : std::uint8_t { kStamps = 6, kCalls = 7, kHardware = 14, kOverlap = 20 };

struct Lane {
  std::uint64_t pid = 0;
  std::uint64_t tid = 0;
};

class Timeline {
 public:
  Timeline(const Folder& folder, std::string name);

  // Names the lane, and its group, the first time that it is asked for.
  Lane lane(Layer layer, std::uint32_t pid, std::uint32_t device, std::uint64_t tid,
            std::string_view name);

  // Starts a span. `name` is a JSON string. The caller writes the members of its "args", then "}}".
  Output& span(std::string_view name, Lane lane, std::uint64_t begin_ns, std::uint64_t duration_ns);

  // An arrow from the span around one moment to the span around another.
  void arrow(Lane from, std::uint64_t from_ns, Lane to, std::uint64_t to_ns);

  [[nodiscard]] std::uint64_t spans() const { return spans_; }
  Result<> close();

 private:
  Output& event(std::string_view name, Lane lane);

  Output output_;
  std::string_view separator_ = "[\n";
  std::set<std::uint64_t> groups_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> lanes_;
  std::uint64_t spans_ = 0;
  std::uint64_t arrows_ = 0;
};

}  // namespace npurig::prof
