// The dump file, and the request from which the AICPU scheduler writes one.
//
// A file is a u64 header length, a DumpData header, and then the bytes of all inputs, outputs,
// buffers and spaces. A request is a u64 length and a header, then a u64 length and a path.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "system/base/bytes.h"
#include "system/base/files.h"
#include "system/base/result.h"
#include "system/tensor/format.h"
#include "system/tensor/tensor.h"

namespace npurig::dump {

// A file's header is refused above this size, since parsing it takes a multiple of that in memory.
constexpr std::size_t kLargestHeaderBytes = 2 << 20;

// What a header says of one tensor. With no type, shape or bytes it is a placeholder, which keeps
// the slot of an absent tensor.
struct TensorEntry {
  DataType type = DataType::kUndefined;
  Format format = Format::kNd;
  Shape shape;              // As stored.
  Shape original_shape;     // As the model sees it. Left out of the header if empty.
  std::int32_t groups = 0;  // The header's sub_format: the groups of a convolution's filter.
  std::uint64_t size_bytes = 0;
  std::uint64_t address = 0;
};

struct Header {
  std::string op_name;
  std::uint64_t time_us = 0;
  std::vector<TensorEntry> inputs;
  std::vector<TensorEntry> outputs;
};

// Serialised, for write_file. Fails for a tensor with fewer bytes than its shape needs.
Result<std::string> encode_header(const Header& header);

// The header that encode_request makes: every tensor is ND, and has its address.
Result<std::string> encode_udf_header(std::string_view op_name, std::uint64_t time_us,
                                      std::span<const TensorView> inputs,
                                      std::span<const TensorView> outputs);

// Where a request says that the bytes of one tensor are.
struct Extent {
  std::uint64_t address = 0;
  std::uint64_t size_bytes = 0;
};

// The request buffer for one file. A view of type kUndefined with no shape and no bytes is a
// placeholder, which keeps the slot of an absent tensor. Fails for a tensor whose bytes do not
// match its shape, and for a path that parse_request would refuse.
Result<std::string> encode_request(std::string_view op_name, std::uint64_t time_us,
                                   std::span<const TensorView> inputs,
                                   std::span<const TensorView> outputs, std::string_view path);

struct ParsedRequest {
  std::string header;  // Serialised, as it goes into the file.
  std::string path;
  std::vector<Extent> extents;  // Inputs, then outputs: one for each slot, empty ones too.
};

// Checks every length against the buffer before using it. Refuses a header that declares bytes
// which no extent supplies, since the file would not match it, and a path that is empty or holds
// a zero byte. Whether the addresses may be read and the path written is for the caller to check.
Result<ParsedRequest> parse_request(ByteView buffer);

// Writes a whole file without committing it. `payloads` are the bytes of the header's extents.
// Writes nothing unless they add up to the size that the header declares.
Result<> write_file(std::string_view header, std::span<const ByteView> payloads, NewFile& file);

struct StoredTensor {
  DataType type = DataType::kUndefined;
  Shape shape;
  ByteView data;  // Borrowed from the file's content.
  Format format = Format::kNd;
  Shape original_shape;                   // Empty if the header has none. Not checked.
  std::optional<Format> original_format;  // Only an output can have one.
  std::int32_t groups = 0;

  [[nodiscard]] bool is_placeholder() const {
    return type == DataType::kUndefined && shape.empty() && data.empty();
  }
  [[nodiscard]] TensorView view() const { return {.type = type, .shape = shape, .data = data}; }
};

struct ParsedFile {
  std::string op_name;
  std::uint64_t time_us = 0;
  std::vector<StoredTensor> inputs;
  std::vector<StoredTensor> outputs;
  std::vector<ByteView> buffers;  // Of the L1 cache.
  std::vector<ByteView> spaces;
  std::vector<std::pair<std::string, std::string>> attributes;
};

// Whether a header's version stands where it would in a dump file. The format has no magic number.
bool starts_like_a_dump(ByteView content);

// Refuses a truncated file, or a header that declares more than the file holds. Also refuses
// an unknown data type, and a tensor with fewer bytes than its shape needs. Padding after a
// tensor's elements and bytes after the last part are skipped, as the vendor's converter skips
// them.
Result<ParsedFile> parse_file(ByteView content);

}  // namespace npurig::dump
