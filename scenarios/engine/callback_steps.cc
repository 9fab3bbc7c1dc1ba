#include "scenarios/engine/callback_steps.h"

#include "system/base/text.h"
#include "system/profiling/command.h"

namespace npurig::engine {
namespace {

using scenario::OnCallback;

constexpr std::uint32_t kModule = 63;  // No part of the vendor's uses it.

}  // namespace

void CallbackSteps::Listener::hear(std::string text, const std::function<Result<>()>& keep) {
  Result<> result;
  for (const Action& call : calls) result = result.and_then(call);
  const std::scoped_lock lock(mutex);
  heard.push_back(std::move(text));
  outcome = outcome.and_then([&] { return result; }).and_then(keep);
}

std::int32_t CallbackSteps::on_command(std::uint32_t kind, void* data, std::uint32_t length) {
  Listener* listener = active[OnCallback::PROFILING];
  if (listener == nullptr || kind != PROF_CTRL_SWITCH) return 0;
  const Result<profiling::Command> command = profiling::parse_binary_command(data, length);
  listener->hear(command ? std::string(name_of(command->type)) : command.error().message,
                 [] { return Result<>(); });
  return 0;
}

std::int32_t CallbackSteps::on_chunk(const acldumpChunk* chunk, std::int32_t /*length*/) {
  Listener* listener = active[OnCallback::DUMP];
  if (listener == nullptr) return 0;
  listener->hear(
      fmt::format("{}{}", chunk->bufLen, chunk->isLastChunk != 0 ? " last" : ""),
      [&]() -> Result<> {
        const std::string name = chunk->fileName;
        Descriptor& file = listener->files[name];
        if (!file) {
          NPURIG_ASSIGN(file, listener->owner.actor_.stage().output.new_log(name));
        }
        NPURIG_TRY(write_all(file.get(),
                             std::as_bytes(std::span(&chunk->dataBuf[0], chunk->bufLen)), name));
        if (chunk->isLastChunk != 0) listener->files.erase(name);
        return {};
      });
  return 0;
}

Result<> CallbackSteps::listen(const OnCallback& step) {
  NPURIG_TRY(actor_.open_device());
  if (active[step.kind()] != nullptr) return fail("this process already has such a callback");
  Listener& listener = listeners_.emplace_back(*this, step);
  for (const scenario::Call& call : step.call()) listener.calls.push_back(calls_.prepare(call));
  active[step.kind()] = &listener;
  if (step.kind() == OnCallback::DUMP)
    return NPURIG_CALL(actor_.cann(), acldumpRegCallback, on_chunk, 0);
  return NPURIG_CALL(actor_.cann(), MsprofRegisterCallback, kModule, on_command);
}

Result<> CallbackSteps::finish() {
  for (Listener& listener : listeners_) {
    if (listener.step.kind() == OnCallback::DUMP) actor_.cann().acldumpUnregCallback();
    active[listener.step.kind()] = nullptr;
    const std::scoped_lock lock(listener.mutex);
    if (!listener.outcome) return fail_in("in its callback", listener.outcome.error());
    if (!listener.calls.empty() && listener.heard.empty())
      return fail("its callback was never called, so its calls were not made");
    const auto& expected = listener.step.hears();
    const auto [wanted, got] = std::ranges::mismatch(expected, listener.heard);
    if (expected.empty() || (wanted == expected.end() && got == listener.heard.end())) continue;
    return fail("expected its callback to hear {} in call {}, but got {}",
                wanted == expected.end() ? "nothing" : quote(*wanted),
                got - listener.heard.begin() + 1,
                got == listener.heard.end() ? "nothing" : quote(*got));
  }
  return {};
}

}  // namespace npurig::engine
