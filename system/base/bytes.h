// Raw memory: an owning buffer, and reads and writes at any alignment.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace npurig {

static_assert(std::endian::native == std::endian::little, "All vendor formats are little-endian");

using ByteView = std::span<const std::byte>;

// Sole owner of a block that starts out uninitialised. Pages cost memory only once written.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::size_t size);  // Throws std::bad_alloc.
  explicit Bytes(ByteView source);
  Bytes(Bytes&& other) noexcept;  // Leaves `other` empty.
  Bytes& operator=(Bytes&& other) noexcept;
  ~Bytes() = default;

  [[nodiscard]] std::byte* data() { return data_.get(); }
  [[nodiscard]] const std::byte* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<std::byte> span() { return {data(), size_}; }
  [[nodiscard]] ByteView view() const { return {data(), size_}; }

 private:
  struct Free {
    void operator()(std::byte* block) const { std::free(block); }
  };
  std::unique_ptr<std::byte, Free> data_;
  std::size_t size_ = 0;
};

inline ByteView bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

inline std::string_view text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <class T>
ByteView object_bytes(const T& object) {
  return std::as_bytes(std::span(&object, 1));
}

template <class T>
T load(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));  // NOLINT(bugprone-sizeof-expression): T may point.
  return value;
}

template <class T>
void store(void* address, const T& value) {
  std::memcpy(address, &value, sizeof value);
}

// Like memcpy, but an empty source may be null. Returns the end of the copy.
inline std::byte* copy_bytes(ByteView source, std::byte* target) {
  if (!source.empty()) std::memcpy(target, source.data(), source.size());
  return target + source.size();
}

}  // namespace npurig
