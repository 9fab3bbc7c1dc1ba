// npudump convert: each tensor to a .npy file, under the name that the vendor's converter gives it.
#include <fmt/format.h>
#include <md5.h>

#include <algorithm>
#include <array>

#include "system/base/text.h"
#include "system/format/dump_folder.h"
#include "system/format/dump_overflow.h"
#include "system/tensor/npy.h"
#include "system/tools/tensor_stream.h"

namespace npurig::tools {
namespace {

// Above this size it pays to see that a name is free before writing the file.
constexpr std::size_t kLargeFileBytes = 1 << 20;

// The UUID of version 3 for a name in the DNS name space (RFC 4122), as 32 hexadecimal digits.
std::string uuid_of(std::string_view name) {
  constexpr std::array<std::uint8_t, 16> kDns = {0x6b, 0xa7, 0xb8, 0x10, 0x9d, 0xad, 0x11, 0xd1,
                                                 0x80, 0xb4, 0x00, 0xc0, 0x4f, 0xd4, 0x30, 0xc8};
  MD5_CTX context;
  MD5Init(&context);
  MD5Update(&context, kDns.data(), kDns.size());
  MD5Update(&context, reinterpret_cast<const std::uint8_t*>(name.data()), name.size());
  std::array<std::uint8_t, MD5_DIGEST_LENGTH> digest{};
  MD5Final(digest.data(), &context);
  digest[6] = (digest[6] & 0x0F) | 0x30;
  digest[8] = (digest[8] & 0x3F) | 0x80;
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

// The vendor's converter shortens a name that would just fit, too.
bool fits(std::string_view name) { return name.size() < dump::kLongestNameBytes; }

// Converts the parts of one file. A part that fails does not stop the others.
class Conversion {
 public:
  Conversion(Job& job, const Folder& out, std::optional<Format> format)
      : job_(job), out_(out), format_(format) {}

  void run() {
    for (const Slot& slot : job_.slots()) {
      job_.check(slot.name(), job_.holds_overflow(slot) ? save_overflow(slot) : save_tensor(slot));
    }
    save_raw("l1buffer", job_.file.buffers);
    save_raw("space", job_.file.spaces);
  }

 private:
  // Writes the file that is named after the dump, with `suffix` added.
  Result<> save(std::string_view suffix, const std::function<Result<>(NewFile&)>& write) const {
    const dump::DumpPath& path = job_.path;
    const std::string full_name = fmt::format("{}{}", path.full_name, suffix);
    std::string name = fits(full_name) ? full_name : fmt::format("{}{}", path.name, suffix);
    if (!fits(name)) name = fmt::format("{}{}", uuid_of(name), suffix.substr(suffix.rfind('.')));
    if (job_.input.content().size() > kLargeFileBytes && out_.contains(path.folder + name)) {
      return fail("cannot create {}: File exists",
                  printable(fmt::format("{}/{}{}", out_.path(), path.folder, name)));
    }
    NPURIG_ASSIGN(dump::NewDumpFile made,
                  name == full_name
                      ? dump::NewDumpFile::create(out_, path.folder + name)
                      : dump::NewDumpFile::create_as(out_, path.folder + full_name, name));
    NPURIG_TRY(write(made.file()));
    return made.commit();
  }

  Result<> save_tensor(const Slot& slot) const {
    NPURIG_ASSIGN(const TensorStream stream, TensorStream::create(*slot.tensor, format_));
    std::string suffix = fmt::format(".{}.{}", slot.role, slot.index);
    if (format_) {
      const Shape shape = stream.shape().empty() ? Shape{1} : stream.shape();
      suffix += fmt::format(".{}", fmt::join(shape, "x"));
    }
    return save(suffix + ".npy", [&](NewFile& file) -> Result<> {
      NPURIG_TRY(write_npy_header(stream.type(), stream.shape(), file));
      return stream.read(
          job_, [&](ByteView piece) { return write_npy_elements(stream.type(), piece, file); });
    });
  }

  Result<> save_overflow(const Slot& slot) const {
    NPURIG_ASSIGN(const std::string json, dump::overflow_to_json(slot.tensor->data));
    return save(fmt::format(".output.{}.json", slot.index),
                [&](NewFile& file) { return file.write(bytes_of(json)); });
  }

  void save_raw(std::string_view role, std::span<const ByteView> parts) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const Result<> saved = save(fmt::format(".{}.{}.bin", role, i), [&](NewFile& file) {
        return stream_bytes(job_, parts[i], [&](ByteView piece) { return file.write(piece); });
      });
      job_.check(fmt::format("{} {}", role, i), saved);
    }
  }

  Job& job_;
  const Folder& out_;
  std::optional<Format> format_;
};

Result<std::optional<Format>> wanted_format(const Arguments& arguments) {
  const auto given = arguments.find("--format");
  if (given == arguments.end()) return std::nullopt;
  const auto is_offered = [](Format format) {
    return format == Format::kNd || is_blocked(format) || !axes_of(format).empty();
  };
  const std::optional<Format> format = format_from_name(given->second);
  if (format && is_offered(*format)) return format;
  std::vector<std::string_view> offered;
  for (const FormatInfo& row : formats()) {
    if (is_offered(Format{row.number})) offered.push_back(row.name);
  }
  return fail("--format: cannot convert to {}{}", quote(given->second),
              suggest(given->second, offered));
}

Result<int> convert(const Arguments& arguments) {
  const std::string& out_path = arguments.at("--out");
  NPURIG_ASSIGN(const std::optional<Format> format, wanted_format(arguments));
  NPURIG_ASSIGN(const Batch batch, Batch::plan(arguments, out_path));
  NPURIG_ASSIGN(const Folder out, Folder::create(out_path));
  return batch.run([&](Job& job) { Conversion(job, out, format).run(); });
}

}  // namespace

Subcommand convert_subcommand() {
  return {.name = "convert",
          .summary = "Write each tensor as a .npy file, and each overflow record as JSON",
          .options = {path_option(),
                      {.name = "--out",
                       .value_name = "DIR",
                       .help = "Where the files go; none is ever replaced",
                       .required = true},
                      {.name = "--format",
                       .value_name = "NAME",
                       .help = "Undo the device's layouts: ND gives each tensor its original "
                               "shape, and NCHW, NHWC, HWCN, NCDHW, NDHWC or DHWCN that order"},
                      jobs_option()},
          .examples =
              {"npudump convert dump --out npy --format ND",
               "npudump convert dump/0/Conv2D.conv1.8.2.1700000000000000 --out npy --format NHWC"},
          .run = convert};
}

}  // namespace npurig::tools
