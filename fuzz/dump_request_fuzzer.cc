// Any bytes as a dump request. A file made of an accepted header and of as many bytes as its
// extents have must not be short of any.
#include <cstdint>
#include <cstdlib>

#include "system/format/dump_file.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace npurig;
  const Result<dump::ParsedRequest> request =
      dump::parse_request(std::as_bytes(std::span(data, size)));
  if (!request) return 0;
  if (request->path.empty() || request->header.size() + request->path.size() + 16 > size) {
    std::abort();
  }

  std::uint64_t total_bytes = 0;
  for (const dump::Extent& extent : request->extents) {
    if (extent.size_bytes > 0 && extent.address == 0) std::abort();
    if (extent.size_bytes > UINT64_MAX - extent.address) std::abort();
    if (__builtin_add_overflow(total_bytes, extent.size_bytes, &total_bytes)) std::abort();
  }
  if (total_bytes > 65'536) return 0;

  const std::uint64_t header_bytes = request->header.size();
  std::string content(text_of(object_bytes(header_bytes)));
  content.append(request->header).append(total_bytes, '\0');
  const Result<dump::ParsedFile> file = dump::parse_file(bytes_of(content));
  // A request's types and shapes are not checked, so the file may be refused for those.
  if (!file && file.error().message.ends_with(" left")) std::abort();
  if (file && file->inputs.size() + file->outputs.size() != request->extents.size()) std::abort();
  return 0;
}
