// Where one process's profiling records go. Thread-safe.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "emulator/device/profile_link.h"
#include "system/format/prof_writer.h"

namespace npurig::emulator {

// The calls that one thread has reported and that have not reached the writer yet.
struct CallBuffer {
  std::mutex mutex;
  std::vector<std::pair<prof::Call, prof::Lifetime>> calls;
};

class Recorder {
 public:
  [[nodiscard]] bool is_on() const { return is_on_.load(std::memory_order_relaxed); }

  // Calls of these two must not overlap.
  Result<> begin(const std::string& folder, const prof::Collection& collection);
  Result<> end(std::uint64_t now_ns);

  // These return false while it is off. A thread whose buffer is full writes it out itself.
  bool add_call(std::shared_ptr<CallBuffer>& own_buffer, const prof::Call& call,
                prof::Lifetime lifetime);
  template <class... Record>
  bool add(const Record&... record) {
    const std::scoped_lock lock(writer_mutex_);
    if (writer_) writer_->add(record...);
    return writer_.has_value();
  }

  // The device's records of the op, and those that a graph engine makes when it launches one.
  // Calls of these two and of end() must not overlap.
  void add_op(device::Caller& caller, const device::OpRun& run);
  void add_step_mark(device::Caller& caller, std::uint32_t device, const prof::StepMark& mark);

  // Names last for the life of the process, and go into each collection.
  void name_type(std::uint16_t level, std::uint32_t type, std::string_view name);
  std::uint64_t hash(std::string_view text);
  std::string* text_of(std::uint64_t hash);  // Null if there is none. It never changes.

 private:
  void flush(CallBuffer& buffer);
  template <class Record>
  void add_from_device(device::Caller& caller, std::uint32_t device, std::string_view op,
                       Record record);

  std::vector<std::function<void()>> overtaken_;  // Records that a fault rule keeps back.

  std::atomic<bool> is_on_ = false;

  std::mutex writer_mutex_;  // Taken after that of a buffer.
  std::optional<prof::Writer> writer_;
  std::vector<std::shared_ptr<CallBuffer>> buffers_;

  std::mutex names_mutex_;
  std::map<std::pair<std::uint16_t, std::uint32_t>, std::string> type_names_;
  std::map<std::uint64_t, std::string> texts_;
};

}  // namespace npurig::emulator
