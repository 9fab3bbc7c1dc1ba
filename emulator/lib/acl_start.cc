// aclInit and aclFinalize.
#include <nlohmann/json.hpp>

#include "emulator/lib/layers.h"
#include "system/base/text.h"

namespace npurig::emulator {
namespace {

constexpr std::uint64_t kLargestConfigBytes = 10 << 20;

aclError read_config(Client& client, const char* path) {
  const Result<Bytes> content = read_file(path, kLargestConfigBytes);
  if (!content) return ACL_ERROR_INVALID_FILE;
  if (content->size() == 0) return ACL_SUCCESS;
  const auto config = nlohmann::json::parse(text_of(content->view()), nullptr, false);
  if (!config.is_object()) return ACL_ERROR_PARSE_FILE;
  for (const auto& [key, value] : config.items()) {
    if (value.empty()) continue;
    report(client, device::Severity::kWarning, "not modelled",
           fmt::format("the setting {} in {} has no effect here", quote(key), printable(path)));
  }
  return ACL_SUCCESS;
}

}  // namespace

aclError Behaviour::aclInit(const char* config_path) {
  const std::scoped_lock lock(session_.mutex);
  if (session_.acl_initialized) return ACL_ERROR_REPEAT_INITIALIZE;
  if (config_path != nullptr && *config_path != '\0') {
    if (const aclError error = read_config(client_, config_path)) return error;
  }
  session_.acl_initialized = true;
  session_.acl_finalized = false;
  return ACL_SUCCESS;
}

aclError Behaviour::aclFinalize() {
  const std::scoped_lock lock(session_.mutex);
  if (session_.acl_finalized) return ACL_ERROR_REPEAT_FINALIZE;
  session_.acl_initialized = false;
  session_.acl_finalized = true;
  return ACL_SUCCESS;
}

}  // namespace npurig::emulator
