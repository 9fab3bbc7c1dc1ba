#include <utility>

#include "system/tdt/consumers.h"

namespace npurig::tdt {

Consumer report(std::function<Result<>()> callback) {
  return [callback = std::move(callback)](const Output& /*output*/) { return callback(); };
}

}  // namespace npurig::tdt
