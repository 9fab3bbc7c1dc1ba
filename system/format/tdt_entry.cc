#include "system/format/tdt_entry.h"

#include <algorithm>
#include <limits>

namespace npurig::tdt {
namespace {

constexpr std::int32_t kNameVersion = 1;
constexpr std::size_t kPayloadAlignment = 64;

std::size_t host_padding(std::size_t dims_bytes, std::size_t previous_data_bytes) {
  return (0 - (dims_bytes + previous_data_bytes)) % kPayloadAlignment;
}

}  // namespace

Record Record::of_name(std::string_view name) {
  return {.is_name = true, .acl_type = acl_number(DataType::kString), .data = bytes_of(name)};
}

Record Record::of_tensor(const TensorView& tensor) {
  return {.acl_type = acl_number(tensor.type),
          .dims = std::as_bytes(tensor.shape),
          .data = tensor.data};
}

std::span<const ByteView> EntryWriter::lay_out(std::span<const Record> records, Layout layout) {
  std::size_t most_header_bytes = 0;
  for (const Record& record : records) {
    most_header_bytes += sizeof(RecordHeader) + record.dims.size() + kPayloadAlignment;
  }
  headers_.assign(most_header_bytes, std::byte{0});
  pieces_.clear();

  std::byte* next = headers_.data();
  std::size_t previous_data_bytes = 0;
  std::uint32_t index = 0;
  for (const Record& record : records) {
    const bool padded = layout == Layout::kPadded;
    const std::size_t bytes_before_data =
        record.dims.size() + (padded ? host_padding(record.dims.size(), previous_data_bytes) : 0);
    store(next, RecordHeader{
                    .version = record.is_name ? kNameVersion : 0,
                    .kind = record.kind,
                    .index = index++,
                    .record_count = static_cast<std::uint32_t>(records.size()),
                    .acl_type = record.acl_type,
                    .rank = static_cast<std::uint32_t>(record.dims.size() / sizeof(std::int64_t)),
                    .bytes_before_data = padded ? static_cast<std::uint32_t>(bytes_before_data) : 0,
                    .slice_count = record.slice_count,
                    .slice_id = record.slice_id,
                    .reserved = {},
                    .data_bytes = record.data.size()});
    copy_bytes(record.dims, next + sizeof(RecordHeader));
    pieces_.emplace_back(next, sizeof(RecordHeader) + bytes_before_data);
    next += pieces_.back().size();
    if (!record.data.empty()) pieces_.push_back(record.data);
    previous_data_bytes = record.data.size();
  }
  return pieces_;
}

Result<Layout> parse_entry(ByteView entry, std::vector<Record>& records) {
  records.clear();
  Layout layout = Layout::kPacked;
  std::uint32_t record_count = 1;
  std::size_t previous_data_bytes = 0;
  for (std::uint32_t index = 0; index < record_count; ++index) {
    if (entry.size() < sizeof(RecordHeader)) return fail("record {} has no whole header", index);
    const auto header = load<RecordHeader>(entry.data());
    entry = entry.subspan(sizeof(RecordHeader));
    if (index == 0) record_count = header.record_count;
    if (record_count == 0) break;

    const std::size_t dims_bytes = std::size_t{header.rank} * sizeof(std::int64_t);
    std::size_t data_offset = dims_bytes + host_padding(dims_bytes, previous_data_bytes);
    // Only the exact padding of a host is honoured: a device may leave anything in this field.
    if (header.bytes_before_data != data_offset) data_offset = dims_bytes;
    if (data_offset != dims_bytes) layout = Layout::kPadded;
    if (data_offset > entry.size() || header.data_bytes > entry.size() - data_offset) {
      return fail("record {} declares rank {} and {} bytes of data, but only {} bytes follow",
                  index, header.rank, header.data_bytes, entry.size());
    }
    const bool may_name = header.kind == ItemKind::kTensor || header.kind == ItemKind::kSlice ||
                          header.kind == ItemKind::kEnd;
    records.push_back({.kind = header.kind,
                       .is_name = header.version == kNameVersion && may_name,
                       .acl_type = header.acl_type,
                       .slice_count = header.slice_count,
                       .slice_id = header.slice_id,
                       .dims = entry.first(dims_bytes),
                       .data = entry.subspan(data_offset, header.data_bytes)});
    entry = entry.subspan(data_offset + header.data_bytes);
    previous_data_bytes = header.data_bytes;
  }
  return layout;
}

Result<std::vector<std::vector<Record>>> split_output(std::string_view name,
                                                      std::span<const TensorView> items,
                                                      std::uint64_t slice_bytes) {
  std::vector<std::vector<Record>> entries(1);
  if (!name.empty()) entries[0].push_back(Record::of_name(name));
  if (slice_bytes == 0) {
    for (const TensorView& item : items) entries[0].push_back(Record::of_tensor(item));
    return entries;
  }
  for (const TensorView& item : items) {
    const std::uint64_t count = item.data.empty() ? 1 : ((item.data.size() - 1) / slice_bytes) + 1;
    if (count > std::numeric_limits<std::uint16_t>::max()) {
      return fail("{} bytes in slices of {} make {} slices, and a record counts at most 65535",
                  item.data.size(), slice_bytes, count);
    }
    for (std::uint64_t id = 0; id < count; ++id) {
      Record record = Record::of_tensor(item);
      record.kind = ItemKind::kSlice;
      record.slice_count = static_cast<std::uint16_t>(count == 1 ? 0 : count);
      record.slice_id = static_cast<std::uint16_t>(id);
      record.data = item.data.subspan(id * slice_bytes);
      record.data = record.data.first(std::min<std::size_t>(record.data.size(), slice_bytes));
      entries.back().push_back(record);
      entries.emplace_back();
    }
  }
  if (!items.empty()) {
    entries.pop_back();
    entries.back().back().kind = ItemKind::kEnd;
  }
  return entries;
}

}  // namespace npurig::tdt
