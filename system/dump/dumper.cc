#include "system/dump/dumper.h"

#include <algorithm>
#include <mutex>

#include "system/base/text.h"
#include "system/format/dump_folder.h"

namespace npurig::dump {
namespace {

// The host accepts a dump before it writes it, so what it could not write has to be refused here.
constexpr std::size_t kLongestPathBytes = 4095;

}  // namespace

Dumper::Dumper(Scheduler& scheduler, Settings settings)
    : scheduler_(scheduler),
      settings_(std::move(settings)),
      mutex_(scheduler, "its turn to dump") {}

Result<std::string> Dumper::dump(Request request) {
  const std::scoped_lock lock(mutex_);
  scheduler_.hold_point("dump.submit", request.op_name);
  Result<std::string> path = request.inputs.empty() && request.outputs.empty()
                                 ? fail("there are no inputs and no outputs")
                                 : deliver(request);
  if (path) return path;
  return fail_in(fmt::format("dump of {} at step {}", quote(request.op_name), request.step),
                 path.error());
}

Result<Dumper::Destination> Dumper::next_destination(const Request& request) {
  if (settings_.folder.empty()) return fail("no dump folder is set");
  if (request.op_name.empty()) return fail("the op name is empty");
  if (request.op_name.size() > kLongestNameBytes) {
    return fail("the op name has {} bytes, and a folder's name can have at most {}",
                request.op_name.size(), kLongestNameBytes);
  }
  const std::string op = flatten(request.op_name);

  // The host appends to a file that exists, and the clock may stand still or go back.
  const auto now_us = static_cast<std::uint64_t>(scheduler_.time_since_1970().count());
  Destination next{.time_us = std::max(now_us, last_time_us_ + 1)};
  next.name = fmt::format("{}/{}/0/{}/{}.{}", settings_.physical_device.value_or(settings_.device),
                          op, request.step, op, next.time_us);
  next.path = fmt::format("{}{}{}", settings_.folder, settings_.folder.ends_with('/') ? "" : "/",
                          next.name);
  if (next.path.size() > kLongestPathBytes) {
    return fail("the path has {} bytes, and the host takes at most {}", next.path.size(),
                kLongestPathBytes);
  }
  last_time_us_ = next.time_us;
  return next;
}

}  // namespace npurig::dump
