#include <algorithm>
#include <charconv>
#include <optional>

#include "system/base/text.h"
#include "system/tensor/elements.h"
#include "system/tensor/npy.h"
#include "system/tensor/npy_format.h"

namespace npurig {
namespace {

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
};

// Reads the part of Python's syntax that a header for plain numbers uses.
class HeaderReader {
 public:
  explicit HeaderReader(std::string_view text) : rest_(text), size_(text.size()) {}

  Result<Header> read() {
    Header header;
    if (!accept("{")) return expected("\"{\"");
    while (!accept("}")) {
      NPURIG_TRY(read_entry(header));
      if (!accept(",") && !rest_.starts_with('}')) return expected(R"("," or "}")");
    }
    skip_blanks();
    if (!rest_.empty()) return expected("nothing more");
    if (!header.descr) return fail("the header has no \"descr\"");
    if (!header.fortran_order) return fail("the header has no \"fortran_order\"");
    if (!header.shape) return fail("the header has no \"shape\"");
    return header;
  }

 private:
  Result<> read_entry(Header& header) {
    NPURIG_ASSIGN(const std::string_view key, read_string());
    if (!accept(":")) return expected("\":\"");
    if (key == "descr" && !header.descr) {
      if (accept("[")) return fail("the elements are records, and only numbers are supported");
      NPURIG_ASSIGN(header.descr, read_string());
    } else if (key == "fortran_order" && !header.fortran_order) {
      header.fortran_order = accept("True");
      if (!*header.fortran_order && !accept("False")) return expected("True or False");
    } else if (key == "shape" && !header.shape) {
      NPURIG_ASSIGN(header.shape, read_shape());
    } else {
      return fail("the header has the unknown or repeated key {}", quote(key));
    }
    return {};
  }

  Result<std::string_view> read_string() {
    skip_blanks();
    const bool quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = quoted ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) return expected("a quoted string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Result<Shape> read_shape() {
    Shape shape;
    if (!accept("(")) return expected("\"(\"");
    while (!accept(")")) {
      std::int64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error != std::errc() || size < 0) return expected("a dimension from 0 to 2^63-1");
      rest_.remove_prefix(end - rest_.data());
      shape.push_back(size);
      accept("L");  // Python 2 marks long integers.
      if (!accept(",") && !rest_.starts_with(')')) return expected("\",\" or \")\"");
    }
    return shape;
  }

  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  // Skips blanks, whether or not the token follows.
  bool accept(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  [[nodiscard]] Failure expected(std::string_view what) const {
    return fail("byte {} of the header: expected {}, found {}", size_ - rest_.size(), what,
                rest_.empty() ? "its end" : quote(rest_.substr(0, 20)));
  }

  std::string_view rest_;
  std::size_t size_;
};

// Returns the header's text, and leaves the elements in `content`.
Result<std::string_view> take_header(ByteView& content) {
  if (!text_of(content).starts_with(npy::kMagic)) {
    return fail("this is not a .npy file: it does not start with {}", quote(npy::kMagic));
  }
  content = content.subspan(npy::kMagic.size());
  if (content.size() < 2) return fail("the file ends inside its version");
  const auto major = std::to_integer<int>(content[0]);
  const auto minor = std::to_integer<int>(content[1]);
  if (major < 1 || major > 3 || minor != 0) {
    return fail("the version is {}.{}, and only 1.0, 2.0 and 3.0 are supported", major, minor);
  }
  content = content.subspan(2);
  const std::size_t length_bytes = major == 1 ? 2 : 4;
  if (content.size() < length_bytes) return fail("the file ends inside the length of its header");
  const std::size_t length =
      major == 1 ? load<std::uint16_t>(content.data()) : load<std::uint32_t>(content.data());
  content = content.subspan(length_bytes);
  if (length > content.size()) {
    return fail("the header declares {}, but the file has only {} more", count_of(length, "byte"),
                content.size());
  }
  const std::string_view text = text_of(content.first(length));
  content = content.subspan(length);
  return text;
}

Result<DataType> find_type(std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  if (code == "h2") return DataType::kBfloat16;  // MindSpore writes this, which NumPy cannot read.
  const auto* row = std::ranges::find(npy::kTypes, code, &npy::NamedType::code);
  if (row == npy::kTypes.end()) return fail("the element type {} is not supported", quote(descr));
  return row->type;
}

// Requires: the tensor is not empty.
void from_fortran_order(const StoredNpy& tensor, std::uint64_t first, std::span<std::byte> plain) {
  struct Axis {
    std::size_t size;
    std::size_t stride_bytes;
    std::size_t index = 0;
  };
  const std::size_t width = info(tensor.type).bits / 8;
  std::vector<Axis> axes;
  std::size_t stride_bytes = width;
  for (const std::size_t size : tensor.shape) {
    // Without this, a long run of ones in the shape would be walked once for each element.
    if (size > 1) axes.push_back({.size = size, .stride_bytes = stride_bytes});
    stride_bytes *= size;
  }
  std::ranges::reverse(axes);

  std::size_t source = 0;
  for (Axis& axis : axes) {
    axis.index = first % axis.size;
    first /= axis.size;
    source += axis.index * axis.stride_bytes;
  }
  for (std::size_t target = 0; target < plain.size(); target += width) {
    copy_bytes(tensor.data.subspan(source, width), &plain[target]);
    for (Axis& axis : axes) {
      source += axis.stride_bytes;
      if (++axis.index < axis.size) break;
      source -= axis.size * axis.stride_bytes;
      axis.index = 0;
    }
  }
}

}  // namespace

Result<StoredNpy> StoredNpy::parse(ByteView content) {
  NPURIG_ASSIGN(const std::string_view text, take_header(content));
  NPURIG_ASSIGN(Header header, HeaderReader(text).read());
  NPURIG_ASSIGN(const DataType type, find_type(*header.descr));
  NPURIG_TRY(check_size({.type = type, .shape = *header.shape, .data = content}));
  return StoredNpy{.type = type,
                   .shape = *std::move(header.shape),
                   .data = content,
                   .fortran_order = *header.fortran_order,
                   .big_endian = header.descr->starts_with('>')};
}

void StoredNpy::unpack(std::uint64_t first, std::span<std::byte> plain) const {
  if (plain.empty()) return;
  if (fortran_order) {
    from_fortran_order(*this, first, plain);
  } else {
    copy_bytes(data.subspan(first * (info(type).bits / 8), plain.size()), plain.data());
  }
  if (!big_endian) return;
  const std::size_t width = number_bytes(type);
  for (std::size_t offset = 0; offset < plain.size(); offset += width) {
    std::ranges::reverse(plain.subspan(offset, width));
  }
}

Result<Tensor> parse_npy(ByteView content) {
  NPURIG_ASSIGN(StoredNpy stored, StoredNpy::parse(content));
  Bytes data(stored.data.size());
  stored.unpack(0, data.span());
  return Tensor{.type = stored.type, .shape = std::move(stored.shape), .data = std::move(data)};
}

}  // namespace npurig
