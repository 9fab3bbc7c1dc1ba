// One entry of a TDT queue: records back to back, each a 64-byte header, its dimensions and its
// payload. The device packs them; the host pads each header so that its payload is 64-aligned.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "system/base/bytes.h"
#include "system/base/result.h"
#include "system/tensor/tensor.h"

namespace npurig::tdt {

// The values of acltdtTensorType. A record that was read may hold any other number.
enum class ItemKind : std::int32_t {
  kTensor = 0,
  kEndOfSequence = 1,
  kAbnormal = 2,
  kSlice = 3,
  kEnd = 4,  // The last item of a sliced output.
};

struct RecordHeader {
  std::int32_t version;  // 1 marks a name record.
  ItemKind kind;
  std::uint32_t index;
  std::uint32_t record_count;
  std::int32_t acl_type;
  std::uint32_t rank;
  std::uint32_t bytes_before_data;  // From the end of this header. Only the host fills it in.
  std::uint16_t slice_count;        // 0 if the item is not sliced.
  std::uint16_t slice_id;
  std::array<std::byte, 24> reserved;
  std::uint64_t data_bytes;
};
static_assert(sizeof(RecordHeader) == 64);

// Borrows its bytes. In a record that was read, the dimensions may be unaligned.
struct Record {
  ItemKind kind = ItemKind::kTensor;
  bool is_name = false;  // The data is the dataset's name, and the record yields no item.
  std::int32_t acl_type = -1;
  std::uint16_t slice_count = 0;
  std::uint16_t slice_id = 0;
  ByteView dims;  // 64-bit integers.
  ByteView data;

  static Record of_name(std::string_view name);
  static Record of_tensor(const TensorView& tensor);
};

enum class Layout : std::uint8_t { kPacked, kPadded };

// Lays out entries for a gathering write, without copying payloads.
class EntryWriter {
 public:
  // The pieces of the entry, in order and none empty. They are valid until the next call, and as
  // long as the records' payloads are.
  std::span<const ByteView> lay_out(std::span<const Record> records, Layout layout);

 private:
  std::vector<std::byte> headers_;
  std::vector<ByteView> pieces_;
};

// Replaces `records` by those of `entry`, and tells whether any had padding. Fails for a truncated
// entry. Bytes after the last record are ignored.
Result<Layout> parse_entry(ByteView entry, std::vector<Record>& records);

// The entries in which a device sends one output. With `slice_bytes` 0 that is a single entry.
// Otherwise each entry holds one slice, or one whole item that needs no slicing, and the last has
// the kind kEnd. The name goes in the first entry. Fails if an item needs over 65,535 slices.
Result<std::vector<std::vector<Record>>> split_output(std::string_view name,
                                                      std::span<const TensorView> items,
                                                      std::uint64_t slice_bytes);

}  // namespace npurig::tdt
