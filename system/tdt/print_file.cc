#include <unistd.h>

#include <limits>
#include <memory>
#include <utility>

#include "proto/print.pb.h"
#include "system/base/text.h"
#include "system/tdt/consumers.h"
#include "system/tdt/tensor_text.h"

namespace npurig::tdt {
namespace {

using print_file::Print;
using print_file::TensorProto;

constexpr std::uint64_t kMaxMessageBytes = std::numeric_limits<std::int32_t>::max();
constexpr unsigned kReadOnly = 0400;

// The key and the length of a length-delimited field. Requires: the field number is below 16.
std::string field_start(int field, std::uint64_t length) {
  constexpr int kLengthDelimited = 2;
  std::string bytes(1, static_cast<char>((field << 3) | kLengthDelimited));
  for (; length >= 0x80; length >>= 7) bytes += static_cast<char>(length | 0x80);
  return bytes + static_cast<char>(length);
}

// One element of Print.value, up to the item's bytes, which end it. Putting those bytes into a
// message object and serialising that would hold a large tensor three times over.
std::string value_start(const Tensor& item) {
  const std::uint64_t size = item.data.size();
  std::string value;
  if (item.type == DataType::kString) {
    value = field_start(Print::Value::kDescFieldNumber, size);
  } else {
    TensorProto form;
    form.mutable_dims()->Add(item.shape.begin(), item.shape.end());
    form.set_tensor_type(mindspore_type_name(item.type));
    const std::string tensor =
        form.SerializeAsString() + field_start(TensorProto::kTensorContentFieldNumber, size);
    value = field_start(Print::Value::kTensorFieldNumber, tensor.size() + size) + tensor;
  }
  return field_start(Print::kValueFieldNumber, value.size() + size) + value;
}

class PrintFile {
 public:
  PrintFile(Descriptor file, std::string shown_name)
      : file_(std::move(file)), shown_name_(std::move(shown_name)) {}

  Result<> append(const Output& output) {
    std::vector<std::string> starts;
    std::uint64_t message_bytes = 0;
    for (const Tensor& item : output.items) {
      message_bytes += starts.emplace_back(value_start(item)).size() + item.data.size();
    }
    if (message_bytes > kMaxMessageBytes) {
      return fail("the output makes a message of {} bytes, and protobuf's limit is {}",
                  message_bytes, kMaxMessageBytes);
    }
    if (auto written = write(output, starts); !written) {
      // Half a message would make all that follows it unreadable.
      if (ftruncate(file_.get(), size_) != 0 || lseek(file_.get(), size_, SEEK_SET) < 0) {
        return fail_errno(fmt::format("{}, nor cut it back", written.error().message));
      }
      return written;
    }
    size_ += static_cast<off_t>(message_bytes);
    return {};
  }

 private:
  Result<> write(const Output& output, std::span<const std::string> starts) {
    for (std::size_t i = 0; i < starts.size(); ++i) {
      NPURIG_TRY(write_all(file_.get(), bytes_of(starts[i]), shown_name_));
      NPURIG_TRY(write_all(file_.get(), output.items[i].data.view(), shown_name_));
    }
    return {};
  }

  Descriptor file_;
  std::string shown_name_;
  off_t size_ = 0;  // Of the whole messages in the file.
};

}  // namespace

Result<Consumer> print_to_file(const Folder& folder, std::string_view name) {
  NPURIG_ASSIGN(Descriptor descriptor, folder.new_log(name, kReadOnly));
  auto file = std::make_shared<PrintFile>(std::move(descriptor),
                                          fmt::format("the print file {}", quote(name)));
  return Consumer([file](const Output& output) { return file->append(output); });
}

}  // namespace npurig::tdt
