#include "scenarios/replay/recording.h"

#include <google/protobuf/util/message_differencer.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <map>
#include <set>

#include "proto/abi/results.h"
#include "scenarios/engine/call_plan.h"
#include "scenarios/engine/step_traits.h"

namespace npurig::replay {
namespace {

using scenario::Argument;
using scenario::Call;
using scenario::Step;

const Argument& argument_named(const Call& call, std::string_view name) {
  const auto found = std::ranges::find(call.arg(), name, &Argument::name);
  return found == call.arg().end() ? Argument::default_instance() : *found;
}

// Of "0x1f" or "qid:3".
std::uint64_t value_of(std::string_view handle) {
  const bool is_address = handle.starts_with("0x");
  handle.remove_prefix(is_address ? 2 : handle.find(':') + 1);
  std::uint64_t value = 0;
  std::from_chars(std::to_address(handle.begin()), std::to_address(handle.end()), value,
                  is_address ? 16 : 10);
  return value;
}

bool has_failed(const Call& call) {
  return !call.returns().empty() || argument_named(call, "result").has_null();
}

bool blames_arguments(int code) {
  return code == ACL_ERROR_INVALID_PARAM || code == ACL_ERROR_RT_PARAM_INVALID;
}

// The program's folders are not there in a replay, which writes into its own.
void forget_folders(Call& call) {
  for (Argument& argument : *call.mutable_arg()) {
    if (call.function() == "aclprofInit" && argument.name() == "path" && argument.has_text())
      argument.set_text("profile");
    if (call.function() == "aclprofInit" && argument.name() == "length")
      argument.set_number(std::ssize(std::string_view("profile")));
    if (argument.name() != "config_path" ||
        std::ranges::count(argument.text(), '{') + std::ranges::count(argument.text(), '[') > 1000)
      continue;
    auto config =
        nlohmann::ordered_json::parse(argument.text(), nullptr, /*allow_exceptions=*/false);
    if (!config.contains("dump") || !config["dump"].contains("dump_path")) continue;
    config["dump"]["dump_path"] = ".";
    argument.set_text(config.dump());
  }
}

// "dataset" for the result of acltdtCreateDataset.
std::string noun_for(const Call& call, const Argument& argument) {
  if (argument.name() != "result") return argument.name();
  if (call.function().starts_with("acltdtCreateChannel")) return "channel";
  std::string noun = call.function().substr(std::min(
      call.function().find_last_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), call.function().size() - 1));
  noun[0] = static_cast<char>(std::tolower(noun[0]));
  return call.function().ends_with("FromItem") ? "data" : noun;
}

// Gives readable names to the handles of one recording.
class Handles {
 public:
  struct Handle {
    std::string name;
    std::uint64_t size_bytes = 1;  // More for memory.
    bool is_released = false;
    std::string channel;  // Its name, if it is one.
  };

  void add_process(int process, const std::string& actor) { actors_.emplace(process, actor); }

  [[nodiscard]] Handle* find(int process, const std::string& logged) {
    const auto found = handles_.find(key_of(process, logged));
    return found == handles_.end() ? nullptr : &found->second;
  }

  // Rewrites the inputs. Returns whether each handle among them was alive.
  bool resolve(int process, Call& call) {
    const abi::Function function = *abi::find_function(call.function());
    const std::vector<calls::Parameter> parameters = calls::parameters_of(function);
    bool are_alive = true;
    for (int i = 0; i < call.arg_size(); ++i) {
      Argument& argument = *call.mutable_arg(i);
      if (!argument.has_use()) continue;
      const auto parameter =
          std::ranges::find(parameters, argument.name(), &calls::Parameter::name);
      if (parameter != parameters.end() && parameter->role == calls::Role::kBuffer) {
        const bool is_device_memory = resolve_buffer(process, call, i);
        // Such a call fails through the program's fault, if it overruns that memory or comes late.
        are_alive &=
            !is_device_memory || call.returns().empty() || !blames_arguments(call.returns(0));
        i -= is_device_memory ? 0 : 1;
      } else {
        are_alive &=
            resolve_handle(process, argument, releases(abi::info(function)) && !has_failed(call));
      }
    }
    return are_alive;
  }

  void bind(int process, Call& call) {
    for (Argument& argument : *call.mutable_arg()) {
      if (argument.bind().empty()) continue;
      Handle& handle = handles_[key_of(process, argument.bind())];
      const std::string noun = noun_for(call, argument);
      if (handle.name.empty() || handle.is_released)
        handle = {.name = fmt::format("{}{}", noun, ++counts_[noun])};
      if (noun == "pointer") handle.size_bytes = argument_named(call, "size").number();
      if (noun == "channel") handle.channel = argument_named(call, "name").text();
      argument.set_bind(handle.name);
    }
  }

 private:
  using Key = std::pair<int, std::uint64_t>;

  // The ids of queues are the same in all processes.
  static Key key_of(int process, const std::string& logged) {
    return {logged.starts_with("0x") ? process : -1, value_of(logged)};
  }

  bool resolve_handle(int process, Argument& argument, bool is_released_now) {
    const std::string logged = argument.use();
    Handle* handle = logged.starts_with("pid:") ? nullptr : find(process, logged);
    if (handle != nullptr) {
      argument.set_use(handle->name);
      return !std::exchange(handle->is_released, handle->is_released || is_released_now);
    }
    if (logged.starts_with("0x")) {
      argument.set_wild(true);
      return false;
    }
    const auto actor = logged.starts_with("pid:") ? actors_.find(static_cast<int>(value_of(logged)))
                                                  : actors_.end();
    actor != actors_.end() ? argument.set_use(engine::pid_name(actor->second))
                           : argument.set_number(static_cast<std::int64_t>(value_of(logged)));
    return true;
  }

  // A buffer has its address, and perhaps then its content. One of the two goes: the address stays
  // if it lies in memory of the device, and this returns whether it does.
  bool resolve_buffer(int process, Call& call, int at) {
    const Key key = key_of(process, call.arg(at).use());
    auto block = handles_.upper_bound(key);
    const bool is_device_memory = block != handles_.begin() && (--block)->first.first == process &&
                                  (!block->second.is_released || has_failed(call)) &&
                                  key.second - block->first.second < block->second.size_bytes &&
                                  block->second.name.starts_with("pointer");
    if (!is_device_memory) {
      call.mutable_arg()->DeleteSubrange(at, 1);
      return false;
    }
    const std::uint64_t offset = key.second - block->first.second;
    call.mutable_arg(at)->set_use(offset == 0 ? block->second.name
                                              : fmt::format("{}+{}", block->second.name, offset));
    if (at + 1 < call.arg_size() && call.arg(at + 1).name() == call.arg(at).name())
      call.mutable_arg()->DeleteSubrange(at + 1, 1);
    return true;
  }

  std::map<Key, Handle> handles_;
  std::map<std::string, int> counts_;
  std::map<int, std::string> actors_;
};

class Writer {
 public:
  explicit Writer(const std::vector<LoggedStep>& steps) {
    std::map<int, std::pair<std::string, int>> processes;  // Each with its count of threads.
    for (const LoggedStep& logged : steps) {
      const Call& call = logged.step.call();
      if (call.function() == "acltdtSendTensor")
        fed_channels_.emplace(logged.process, argument_named(call, "channel").use());
      if (call.function() == "acltdtReceiveTensor")
        read_channels_.emplace(logged.process, argument_named(call, "channel").use());
      const auto [place, is_new] =
          lanes_by_thread_.try_emplace({logged.process, logged.thread}, lanes_.size());
      if (!is_new) continue;
      auto& [name, threads] = processes[logged.process];
      if (name.empty())
        name = processes.size() == 1 ? "main" : fmt::format("process{}", processes.size());
      handles_.add_process(logged.process, name);
      scenario::Actor& actor = lanes_.emplace_back().actor;
      actor.set_name(++threads == 1 ? name : fmt::format("{}_thread{}", name, threads));
      if (threads > 1) actor.set_thread_of(name);
    }
  }

  // Requires: they come in the order in which they ended.
  void add(LoggedStep logged) {
    Lane& lane = lanes_[lanes_by_thread_.at({logged.process, logged.thread})];
    if (logged.step.has_tdt_emit_entry()) return add_entry(lane, std::move(logged));
    Call& call = *logged.step.mutable_call();
    const std::string channel = argument_named(call, "channel").use();
    const bool is_sound = handles_.resolve(logged.process, call);
    handles_.bind(logged.process, call);
    forget_folders(call);
    if (has_failed(call)) is_sound ? call.set_inject(true) : logged.step.set_may_fail(true);
    note_device(lane, call);
    const Handles::Handle* handle = handles_.find(logged.process, channel);
    const bool device_takes_it = call.function() == "acltdtSendTensor" && !has_failed(call) &&
                                 handle != nullptr && logged.ended_ns != INT64_MAX &&
                                 !read_channels_.contains({logged.process, channel});
    append(lane, logged);
    if (!device_takes_it) return;
    logged.step.Clear();
    logged.step.set_tdt_take(handle->channel);
    append(lane, logged);
  }

  // The thread whose call failed last is the one that knows why.
  void add_exit(int status) {
    Step step;
    step.set_exit(status);
    append(last_failure_ != nullptr ? *last_failure_ : lanes_[0],
           {.began_ns = INT64_MAX, .ended_ns = INT64_MAX, .step = step});
  }

  scenario::Scenario finish() && {
    scenario::Scenario scenario;
    if (device_count_ > 1) scenario.mutable_device()->set_count(device_count_);
    for (Lane& lane : lanes_) {
      for (Item& item : lane.items) {
        for (const std::string& mark : item.waits) lane.actor.add_step()->set_wait_for(mark);
        add_folded(lane.actor, std::move(item.step));
        if (!item.mark.empty()) lane.actor.add_step()->set_mark(item.mark);
      }
      *scenario.add_actor() = std::move(lane.actor);
    }
    return scenario;
  }

 private:
  struct Item {
    std::int64_t ended_ns;
    Step step;
    std::vector<std::string> waits;
    std::string mark;
  };
  struct Lane {
    scenario::Actor actor;
    std::deque<Item> items;
    std::map<const Lane*, std::size_t> awaited;  // How many items of each other lane.
  };

  static void add_folded(scenario::Actor& actor, Step step) {
    Step* last = actor.step().empty() ? nullptr : actor.mutable_step(actor.step_size() - 1);
    if (last != nullptr && last->has_repeat()) step.set_repeat(last->repeat());
    if (last != nullptr && google::protobuf::util::MessageDifferencer::Equals(*last, step)) {
      return last->set_repeat(std::max<std::uint64_t>(last->repeat(), 1) + 1);
    }
    step.clear_repeat();
    *actor.add_step() = std::move(step);
  }

  void note_device(Lane& lane, const Call& call) {
    const std::int64_t device = argument_named(call, "device").number();
    if (has_failed(call) || device < 0 || device >= 64) return;
    device_count_ = std::max(device_count_, static_cast<std::uint32_t>(device) + 1);
    if (call.function().starts_with("acltdtCreateChannel"))
      channel_devices_[argument_named(call, "name").text()] = static_cast<std::uint32_t>(device);
    if (call.function().ends_with("SetDevice"))
      lane.actor.set_device(static_cast<std::uint32_t>(device));
  }

  void add_entry(Lane& lane, LoggedStep logged) {
    scenario::TdtEmitEntry& entry = *logged.step.mutable_tdt_emit_entry();
    const Handles::Handle* handle = handles_.find(logged.process, entry.channel());
    if (handle == nullptr || fed_channels_.contains({logged.process, entry.channel()})) return;
    entry.set_channel(handle->channel);
    append(lane, logged);
  }

  void append(Lane& lane, const LoggedStep& logged) {
    Item item{.ended_ns = logged.ended_ns, .step = logged.step};
    const std::string_view channel = engine::device_channel(item.step);
    if (!channel.empty()) lane.actor.set_device(channel_devices_[std::string(channel)]);
    for (Lane& other : lanes_) {
      const auto count = static_cast<std::size_t>(
          std::ranges::lower_bound(other.items, logged.began_ns, {}, &Item::ended_ns) -
          other.items.begin());
      if (&other == &lane ||
          count <= std::exchange(lane.awaited[&other], std::max(lane.awaited[&other], count)))
        continue;
      item.waits.push_back(other.items[count - 1].mark =
                               fmt::format("{}.{}", other.actor.name(), count));
    }
    if (has_failed(item.step.call())) last_failure_ = &lane;
    lane.items.push_back(std::move(item));
  }

  Handles handles_;
  std::deque<Lane> lanes_;
  std::map<std::pair<int, int>, std::size_t> lanes_by_thread_;
  std::set<std::pair<int, std::string>> fed_channels_;
  std::set<std::pair<int, std::string>> read_channels_;
  std::map<std::string, std::uint32_t> channel_devices_;
  std::uint32_t device_count_ = 1;
  Lane* last_failure_ = nullptr;
};

}  // namespace

scenario::Scenario to_scenario(std::vector<LoggedStep> steps, const Outcome& outcome) {
  // The message that aclGetRecentErrMsg gives is not there after a failure that was only injected.
  std::erase_if(steps, [&](const LoggedStep& logged) {
    return (logged.ended_ns == 0 && !outcome.has_hung) ||
           logged.step.call().function() == "aclGetRecentErrMsg";
  });
  if (steps.empty()) return {};
  for (LoggedStep& logged : steps) {
    const std::optional function = abi::find_function(logged.step.call().function());
    if (logged.ended_ns == 0) {
      logged.ended_ns = INT64_MAX;
    } else if (function && releases(abi::info(*function)) && !has_failed(logged.step.call())) {
      // Another thread may be given the same address before this call has returned.
      logged.ended_ns = logged.began_ns;
    }
  }
  // An entry comes before the call that received it.
  std::ranges::sort(steps, {}, [](const LoggedStep& logged) {
    return std::pair(logged.ended_ns, logged.step.has_call());
  });
  Writer writer(steps);
  for (LoggedStep& logged : steps) writer.add(std::move(logged));
  if (outcome.exit_status != 0 && !outcome.has_hung) writer.add_exit(outcome.exit_status);
  scenario::Scenario scenario = std::move(writer).finish();
  if (!outcome.leaks_fail) {
    scenario::Finding& leaks = *scenario.add_expect()->mutable_finding();
    leaks.set_contains("leak");
    leaks.set_any_count(true);
  }
  return scenario;
}

}  // namespace npurig::replay
