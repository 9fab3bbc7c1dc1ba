// The step that registers a callback, which may make calls of its own.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "scenarios/engine/call_step.h"

namespace npurig::engine {

// A process has at most one callback of each kind.
class CallbackSteps {
 public:
  explicit CallbackSteps(Actor& actor) : actor_(actor), calls_(actor) {}
  CallbackSteps(const CallbackSteps&) = delete;
  CallbackSteps& operator=(const CallbackSteps&) = delete;

  Result<> listen(const scenario::OnCallback& step);
  // Ends the callbacks. Fails if one of their calls did, or they did not hear what they should.
  Result<> finish();

 private:
  struct Listener {
    Listener(CallbackSteps& steps, const scenario::OnCallback& spec) : owner(steps), step(spec) {}

    CallbackSteps& owner;
    const scenario::OnCallback& step;
    std::vector<Action> calls;
    std::mutex mutex;  // Guards what follows. It is never held across a call.
    std::vector<std::string> heard;
    std::map<std::string, Descriptor> files;
    Result<> outcome;

    void hear(std::string text, const std::function<Result<>()>& keep);
  };

  static std::int32_t on_command(std::uint32_t kind, void* data, std::uint32_t length);
  static std::int32_t on_chunk(const acldumpChunk* chunk, std::int32_t length);

  // The callbacks get no context, so they look here, by their kind.
  static inline std::array<std::atomic<Listener*>, 3> active{};

  Actor& actor_;
  CallSteps calls_;
  std::list<Listener> listeners_;
};

}  // namespace npurig::engine
