// The receiving end of an ACL channel.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "system/base/result.h"
#include "system/driver/cann.h"
#include "system/format/tdt_entry.h"

namespace npurig {

// Sole owner of one dataset to receive into. Must not outlive its Cann.
class Dataset {
 public:
  // Valid until the dataset is read again, received into or destroyed.
  struct Content {
    std::string_view name;  // ACL keeps the name of an earlier entry if the last one had none.
    std::span<const tdt::Record> items;
  };

  static Result<Dataset> create(Cann& cann);

  Dataset(Dataset&& other) noexcept;
  Dataset& operator=(Dataset&&) = delete;
  ~Dataset();

  // What the last successful receive brought. Copies no payload.
  Result<Content> read();

 private:
  friend class Channel;
  Dataset(Cann& cann, acltdtDataset* handle) : cann_(&cann), handle_(handle) {}

  Cann* cann_;
  acltdtDataset* handle_;
  std::vector<tdt::Record> items_;
  std::vector<Shape> shapes_;  // What the items' dimensions point to.
};

// Sole owner of one channel; destruction discards its entries. Must not outlive its Cann. ACL does
// not lock the handle, so nothing may be using it when it is closed.
class Channel {
 public:
  static Result<Channel> create(Cann& cann, std::uint32_t device, const std::string& name,
                                std::size_t capacity);

  Channel(Channel&& other) noexcept;
  Channel& operator=(Channel&&) = delete;
  ~Channel();

  // False if no entry came in time. Requires: the time-out is not negative and fits 32 bits.
  Result<bool> receive(Dataset& dataset, std::chrono::milliseconds timeout);

  // Whether a receive that failed in this way can have taken an entry off the queue. The same codes
  // also come from failures that took nothing.
  static bool may_have_consumed(const Error& error);

  [[nodiscard]] Result<std::size_t> waiting_entries() const;

  // Destroys the channel now. After a failure it is still open, and destruction tries once more.
  Result<> close();

 private:
  Channel(Cann& cann, acltdtChannelHandle* handle) : cann_(&cann), handle_(handle) {}

  Cann* cann_;
  acltdtChannelHandle* handle_;
};

}  // namespace npurig
