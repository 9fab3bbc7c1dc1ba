#include "system/format/dump_file.h"

#include <algorithm>
#include <climits>

#include "proto/dump_data.pb.h"
#include "system/base/text.h"

namespace npurig::dump {
namespace {

using dump_file::DumpData;

constexpr std::string_view kVersion = "2.0";
constexpr std::string_view kNanoMagic = "ZZZZ";

// Calls `visit` on each part that has bytes in the file, in the file's order, until one fails. The
// error then names the part.
template <class Visit>
Result<> for_each_part(const DumpData& header, Visit visit) {
  const auto visit_all = [&](std::string_view role, const auto& parts) -> Result<> {
    for (int index = 0; index < parts.size(); ++index) {
      const Result<> result = visit(parts[index]);
      if (!result) return fail_in(fmt::format("{} {}", role, index), result.error());
    }
    return {};
  };
  NPURIG_TRY(visit_all("input", header.input()));
  NPURIG_TRY(visit_all("output", header.output()));
  NPURIG_TRY(visit_all("buffer", header.buffer()));
  return visit_all("space", header.space());
}

template <class Part>
constexpr bool kIsInput = std::is_same_v<Part, dump_file::OpInput>;
template <class Part>
constexpr bool kIsTensor = kIsInput<Part> || std::is_same_v<Part, dump_file::OpOutput>;

// Unlike check_size, allows padding after the elements.
Result<> check_entry(const TensorEntry& entry) {
  NPURIG_TRY(element_count(entry.shape));
  if (info(entry.type).bits == 0) return {};
  NPURIG_ASSIGN(const std::uint64_t needed, byte_size(entry.type, entry.shape));
  if (needed <= entry.size_bytes) return {};
  return fail("{} needs {}, but has {}", describe(entry.type, entry.shape),
              count_of(needed, "byte"), entry.size_bytes);
}

template <class Parts>
Result<> add_entries(std::string_view role, std::span<const TensorEntry> entries, Parts& parts) {
  for (const TensorEntry& entry : entries) {
    if (const Result<> checked = check_entry(entry); !checked) {
      return fail_in(fmt::format("{} {}", role, parts.size()), checked.error());
    }
    auto& part = *parts.Add();
    if (entry.type == DataType::kUndefined && entry.shape.empty() && entry.size_bytes == 0)
      continue;
    part.set_data_type(info(entry.type).dump_number);
    part.set_format(static_cast<int>(entry.format));
    part.mutable_shape()->mutable_dim()->Add(entry.shape.begin(), entry.shape.end());
    for (const std::int64_t size : entry.original_shape)
      part.mutable_original_shape()->add_dim(size);
    part.set_sub_format(entry.groups);
    part.set_size(entry.size_bytes);
    part.set_address(entry.address);
  }
  return {};
}

Result<std::vector<TensorEntry>> entries_of(std::string_view role,
                                            std::span<const TensorView> tensors) {
  std::vector<TensorEntry> entries;
  for (const TensorView& tensor : tensors) {
    if (const Result<> checked = check_size(tensor); !checked) {
      return fail_in(fmt::format("{} {}", role, entries.size()), checked.error());
    }
    const std::byte* start = tensor.data.empty() ? nullptr : tensor.data.data();
    if (start == nullptr && !tensor.data.empty()) {
      return fail("{} {}: it has {}, but no address", role, entries.size(),
                  count_of(tensor.data.size(), "byte"));
    }
    entries.push_back({.type = tensor.type,
                       .shape = {tensor.shape.begin(), tensor.shape.end()},
                       .size_bytes = tensor.data.size(),
                       .address = reinterpret_cast<std::uintptr_t>(start)});
  }
  return entries;
}

Result<> check_header_size(std::size_t size_bytes, std::size_t limit_bytes) {
  if (size_bytes >= 1 && size_bytes <= limit_bytes) return {};
  return fail("the header has {} bytes, and must have 1 to {}", size_bytes, limit_bytes);
}

Result<> check_path(std::string_view path) {
  if (path.empty()) return fail("the path is empty");
  if (path.find('\0') != std::string_view::npos) {
    return fail("the path {} holds a zero byte", quote(path));
  }
  return {};
}

Result<DumpData> parse_header(std::string_view text) {
  NPURIG_TRY(check_header_size(text.size(), INT_MAX));
  DumpData header;
  if (!header.ParseFromArray(text.data(), static_cast<int>(text.size()))) {
    return fail("the header is not a valid DumpData message");
  }
  return header;
}

Result<std::uint64_t> declared_bytes(const DumpData& header) {
  std::uint64_t total = 0;
  NPURIG_TRY(for_each_part(header, [&](const auto& part) -> Result<> {
    if (!__builtin_add_overflow(total, part.size(), &total)) return {};
    return fail("its {} bytes take the total past 2^64", part.size());
  }));
  return total;
}

Result<ByteView> take(ByteView& rest, std::uint64_t size_bytes) {
  if (size_bytes > rest.size()) {
    return fail("it needs {}, with only {} left", count_of(size_bytes, "byte"), rest.size());
  }
  const ByteView taken = rest.first(size_bytes);
  rest = rest.subspan(size_bytes);
  return taken;
}

// Takes a u64 length and that many bytes.
Result<std::string_view> take_counted(ByteView& rest, std::string_view name) {
  const Result<ByteView> length = take(rest, sizeof(std::uint64_t));
  if (!length) return fail_in(fmt::format("the length of the {}", name), length.error());
  const Result<ByteView> bytes = take(rest, load<std::uint64_t>(length->data()));
  if (!bytes) return fail_in(fmt::format("the {}", name), bytes.error());
  return text_of(*bytes);
}

void append_counted(std::string& buffer, std::string_view text) {
  const std::uint64_t length = text.size();
  buffer.append(text_of(object_bytes(length))).append(text);
}

Shape shape_of(const dump_file::Shape& shape) { return {shape.dim().begin(), shape.dim().end()}; }

template <class Part>
Result<StoredTensor> stored_tensor(const Part& part, ByteView data) {
  const std::optional<DataType> type = data_type_from_dump(part.data_type());
  if (!type) return fail("the data type {} is unknown", part.data_type());
  StoredTensor tensor{.type = *type,
                      .shape = shape_of(part.shape()),
                      .data = data,
                      .format = Format{part.format()},
                      .original_shape = shape_of(part.original_shape()),
                      .groups = part.sub_format()};
  if constexpr (!kIsInput<Part>) {
    if (part.has_original_op()) tensor.original_format = Format{part.original_op().format()};
  }
  const Result<std::uint64_t> needed = byte_size(tensor.type, tensor.shape);
  if (needed && *needed < data.size()) tensor.data = data.first(*needed);
  NPURIG_TRY(check_size(tensor.view()));
  return tensor;
}

}  // namespace

Result<std::string> encode_header(const Header& header) {
  DumpData message;
  message.set_version(std::string(kVersion));
  message.set_dump_time(header.time_us);
  message.set_op_name(header.op_name);
  NPURIG_TRY(add_entries("input", header.inputs, *message.mutable_input()));
  NPURIG_TRY(add_entries("output", header.outputs, *message.mutable_output()));
  NPURIG_TRY(check_header_size(message.ByteSizeLong(), kLargestHeaderBytes));
  return message.SerializeAsString();
}

Result<std::string> encode_udf_header(std::string_view op_name, std::uint64_t time_us,
                                      std::span<const TensorView> inputs,
                                      std::span<const TensorView> outputs) {
  Header header{.op_name = std::string(op_name), .time_us = time_us};
  NPURIG_ASSIGN(header.inputs, entries_of("input", inputs));
  NPURIG_ASSIGN(header.outputs, entries_of("output", outputs));
  return encode_header(header);
}

Result<std::string> encode_request(std::string_view op_name, std::uint64_t time_us,
                                   std::span<const TensorView> inputs,
                                   std::span<const TensorView> outputs, std::string_view path) {
  NPURIG_TRY(check_path(path));
  NPURIG_ASSIGN(const std::string header, encode_udf_header(op_name, time_us, inputs, outputs));
  std::string buffer;
  append_counted(buffer, header);
  append_counted(buffer, path);
  return buffer;
}

Result<ParsedRequest> parse_request(ByteView buffer) {
  // Only the copies are checked and used, because the sender can still change its buffer.
  ParsedRequest request;
  NPURIG_ASSIGN(request.header, take_counted(buffer, "header"));
  NPURIG_ASSIGN(request.path, take_counted(buffer, "path"));
  NPURIG_TRY(check_path(request.path));
  NPURIG_ASSIGN(const DumpData header, parse_header(request.header));
  NPURIG_TRY(for_each_part(header, [&]<class Part>(const Part& part) -> Result<> {
    std::uint64_t address = 0;
    if constexpr (kIsTensor<Part>) {
      address = part.address();
      request.extents.push_back({.address = address, .size_bytes = part.size()});
    }
    if (part.size() > 0 && address == 0) {
      return fail("it declares {}, but no address", count_of(part.size(), "byte"));
    }
    if (part.size() > UINT64_MAX - address) {
      return fail("{} at {:#x} would pass the end of memory", count_of(part.size(), "byte"),
                  address);
    }
    return {};
  }));
  NPURIG_TRY(declared_bytes(header));
  return request;
}

Result<> write_file(std::string_view header, std::span<const ByteView> payloads, NewFile& file) {
  NPURIG_ASSIGN(const std::uint64_t declared, parse_header(header).and_then(declared_bytes));
  std::uint64_t supplied = 0;
  for (const ByteView payload : payloads) supplied += payload.size();
  if (supplied != declared) {
    return fail("the header declares {}, but the payloads have {}", count_of(declared, "byte"),
                supplied);
  }
  std::string start;
  append_counted(start, header);
  NPURIG_TRY(file.write(bytes_of(start)));
  for (const ByteView payload : payloads) NPURIG_TRY(file.write(payload));
  return {};
}

bool starts_like_a_dump(ByteView content) {
  // Field 1, of 3 bytes, follows the length.
  const std::string_view header =
      text_of(content).substr(std::min(content.size(), sizeof(std::uint64_t)));
  return header.starts_with(fmt::format("\x0a\x03{}", kVersion));
}

Result<ParsedFile> parse_file(ByteView content) {
  if (text_of(content).starts_with(kNanoMagic)) {
    return fail("the file is in the nano dump format, which is not supported");
  }
  NPURIG_ASSIGN(const std::string_view text, take_counted(content, "header"));
  NPURIG_TRY(check_header_size(text.size(), kLargestHeaderBytes));
  NPURIG_ASSIGN(const DumpData header, parse_header(text));
  ParsedFile file{.op_name = header.op_name(), .time_us = header.dump_time()};
  NPURIG_TRY(for_each_part(header, [&]<class Part>(const Part& part) -> Result<> {
    NPURIG_ASSIGN(const ByteView data, take(content, part.size()));
    if constexpr (kIsTensor<Part>) {
      NPURIG_ASSIGN(StoredTensor tensor, stored_tensor(part, data));
      (kIsInput<Part> ? file.inputs : file.outputs).push_back(std::move(tensor));
    } else {
      (std::is_same_v<Part, dump_file::OpBuffer> ? file.buffers : file.spaces).push_back(data);
    }
    return {};
  }));
  for (const auto& attribute : header.attr()) {
    file.attributes.emplace_back(attribute.name(), attribute.value());
  }
  return file;
}

}  // namespace npurig::dump
