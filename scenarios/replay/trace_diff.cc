#include "scenarios/replay/trace_diff.h"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "proto/abi/functions.h"
#include "proto/abi/results.h"
#include "system/base/files.h"
#include "system/base/text.h"

namespace npurig::replay {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::uint64_t kLargestTraceBytes = std::uint64_t{1} << 31;
constexpr int kDeepestNesting = 8;

// A program's threads have its process id and their own in their names.
std::string without_ids(std::string name) {
  const std::size_t open = name.find('[');
  const std::size_t close = name.find(']', open);
  if (close != std::string::npos) name.erase(open, close - open + 1);
  constexpr std::string_view kThread = "/thread";
  const std::size_t thread = name.rfind(kThread);
  return thread == std::string::npos ? name : name.erase(thread + kThread.size());
}

void add_call(const Json& event, std::vector<TracedCall>& calls) {
  const Json& arguments = event.at("args");
  const int code = arguments.value("result", 0);
  if (arguments.at("depth") != 0 || code == ACL_ERROR_RT_QUEUE_EMPTY ||
      code == DRV_ERROR_QUEUE_EMPTY)
    return;
  TracedCall call{.function = event.at("name"),
                  .result = !arguments.contains("result") ? "no return" : abi::describe_code(code),
                  .data = arguments.value("data", "")};
  if (arguments.contains("injected")) call.result += ", injected";
  // Each driver numbers its queues in its own way, and a time-out may be what is left of a limit.
  static const std::set<std::string> kNoArguments = {"depth", "result", "injected",
                                                     "data",  "qid",    "timeout_ms"};
  for (const auto& [name, value] : arguments.items()) {
    if (!kNoArguments.contains(name))
      call.arguments +=
          fmt::format("{}{}={}", call.arguments.empty() ? "" : ", ", name, value.dump());
  }
  if (code == 0 || calls.empty() || calls.back() != call) calls.push_back(std::move(call));
}

Result<Trace> trace_of(const Json& json) {
  const Json& about = json.at("otherData");
  if (about.at("npurig_trace") != 1) return fail("it is from a later version of npurig");
  if (about.at("is_whole") != true)
    return fail("the run made more calls than a trace holds, so its start is lost");
  if (about.at("has_data") != true) return fail("its run hashed no data; repeat that with --out");
  Trace trace{.target = about.at("target")};
  std::map<std::int64_t, std::vector<TracedCall>*> lanes;
  std::map<std::string, int> namesakes;
  for (const Json& event : json.at("traceEvents")) {
    if (event.at("name") == "thread_name" && event.at("ph") == "M" &&
        event.at("args").at("side") == "host") {
      const std::string name = without_ids(event.at("args").at("name"));
      const int number = ++namesakes[name];
      lanes[event.at("tid")] =
          &trace.lanes[number == 1 ? name : fmt::format("{} #{}", name, number)];
    } else if (event.value("cat", "") == "call" && lanes.contains(event.at("tid"))) {
      add_call(event, *lanes.at(event.at("tid")));
    }
  }
  return trace;
}

std::string describe(const TracedCall* call) {
  if (call == nullptr) return "no more calls";
  return fmt::format("{}({}) = {}{}", call->function, call->arguments, call->result,
                     call->data.empty() ? "" : ", data " + call->data);
}

std::string_view kind_of(const TracedCall* first, const TracedCall* second) {
  if (first == nullptr || second == nullptr || first->function != second->function) return "order";
  if (first->arguments != second->arguments) return "arguments";
  return first->result != second->result ? "code" : "data";
}

}  // namespace

Result<Trace> parse_trace(std::string_view text) {
  try {
    return trace_of(Json::parse(
        text, [](int depth, Json::parse_event_t, const Json&) { return depth < kDeepestNesting; }));
  } catch (const Json::exception& error) {
    return fail("it is no trace.json of npurig: {}", printable(error.what()));
  }
}

Result<Trace> read_trace(const std::string& path) {
  std::error_code ignored;
  const std::string file =
      std::filesystem::is_directory(path, ignored) ? path + "/trace.json" : path;
  NPURIG_ASSIGN(const Bytes content, read_file(file, kLargestTraceBytes));
  Result<Trace> trace = parse_trace(text_of(content.view()));
  return trace ? trace : fail_in(printable(file), trace.error());
}

std::vector<Difference> differences(const Trace& first, const Trace& second) {
  std::map<std::string, std::array<std::span<const TracedCall>, 2>> lanes;
  for (const auto& [name, calls] : first.lanes) lanes[name][0] = calls;
  for (const auto& [name, calls] : second.lanes) lanes[name][1] = calls;
  std::vector<Difference> found;
  for (const auto& [name, calls] : lanes) {
    const auto [left, right] = std::ranges::mismatch(calls[0], calls[1]);
    const TracedCall* one = left == calls[0].end() ? nullptr : &*left;
    const TracedCall* other = right == calls[1].end() ? nullptr : &*right;
    if (one == nullptr && other == nullptr) continue;
    found.push_back({name, kind_of(one, other),
                     static_cast<std::size_t>(left - calls[0].begin()) + 1, describe(one),
                     describe(other)});
  }
  return found;
}

}  // namespace npurig::replay
