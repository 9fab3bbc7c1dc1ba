#include <algorithm>
#include <array>

#include "system/driver/cann.h"
#include "system/profiling/control.h"
#include "system/profiling/step_collector.h"
#include "tests/support/checks.h"

namespace npurig::test {
namespace {

using profiling::Control;
using testing::_;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Return;

constexpr std::uint32_t kInit = 0;
constexpr std::uint32_t kStart = 1;
constexpr std::uint32_t kStop = 2;
constexpr std::uint32_t kFinalize = 3;
constexpr std::uint32_t kDevices = 3;

MsprofCommandHandle command(std::uint32_t type, std::uint64_t mask = 0,
                            const std::vector<std::uint32_t>& devices = {}) {
  MsprofCommandHandle made{
      .profSwitch = mask, .devNums = static_cast<std::uint32_t>(devices.size()), .type = type};
  std::ranges::copy(devices, made.devIdList);
  return made;
}

class Runtime : public Cann {
 public:
  rtProfCtrlHandle callback = nullptr;

  MOCK_METHOD(rtError_t, rtGetDeviceCount, (std::int32_t*), (override));
  MOCK_METHOD(rtError_t, rtProfRegisterCtrlCallback, (std::uint32_t, rtProfCtrlHandle), (override));
  MOCK_METHOD(rtError_t, rtProfilerTraceEx,
              (std::uint64_t, std::uint64_t, std::uint16_t, rtStream_t), (override));

  Runtime() {
    ON_CALL(*this, rtGetDeviceCount).WillByDefault([](std::int32_t* count) {
      *count = kDevices;
      return 0;
    });
    ON_CALL(*this, rtProfRegisterCtrlCallback(45, _))
        .WillByDefault([this](std::uint32_t /*module*/, rtProfCtrlHandle given) {
          callback = given;
          return 0;
        });
  }
};

class ProfilingTest : public testing::Test {
 protected:
  Result<std::unique_ptr<Control>> attach() {
    return Control::attach(runtime, Scheduler::real(),
                           [this](const Error& error) { refusal = error.message; });
  }
  void SetUp() override { control = must(attach()); }

  int send(MsprofCommandHandle sent) { return runtime.callback(1, &sent, sizeof sent); }

  std::string refusal_of(std::uint32_t kind, void* data, std::uint32_t length) {
    refusal.clear();
    EXPECT_EQ(runtime.callback(kind, data, length), -1);
    return refusal;
  }
  std::string refusal_of(MsprofCommandHandle sent) { return refusal_of(1, &sent, sizeof sent); }

  [[nodiscard]] std::array<std::uint64_t, kDevices> switches() const {
    return {control->switches(0), control->switches(1), control->switches(2)};
  }

  testing::NiceMock<Runtime> runtime;
  std::string refusal;
  std::unique_ptr<Control> control;
};

TEST_F(ProfilingTest, EachDeviceHasItsOwnSwitches) {
  EXPECT_EQ(send(command(kInit, 0x40, {0})), 0);
  EXPECT_THAT(switches(), ElementsAre(0, 0, 0));
  EXPECT_EQ(send(command(kStart, 0x8000'0000'0000'0200, {0, 1})), 0);
  EXPECT_EQ(send(command(kStart, 0x2, {1})), 0);
  EXPECT_EQ(send(command(kStop, 0x8000'0000'0000'0200, {0, 2})), 0);
  EXPECT_THAT(switches(), ElementsAre(0, 0x8000'0000'0000'0202, 0));
  EXPECT_EQ(control->switches(65), 0);
  EXPECT_EQ(control->switches(UINT32_MAX), 0);
  EXPECT_EQ(send(command(kFinalize)), 0);
  EXPECT_THAT(switches(), ElementsAre(0, 0, 0));
  EXPECT_EQ(refusal, "");
}

TEST_F(ProfilingTest, RefusalsSayWhyAndChangeNothing) {
  send(command(kStart, 0x1, {0}));
  EXPECT_EQ(refusal_of(command(kStart, 0x2, {1, 3})),
            "profiling command START: it lists device 3, but the machine has 3 devices");
  EXPECT_EQ(refusal_of(command(kStop, 0x1, {0, 0})),
            "profiling command STOP: it lists device 0 more than once");
  EXPECT_THAT(refusal_of(command(kStart, 0x2, {1, 0x8000'0000})), HasSubstr("device 2147483648"));
  EXPECT_THAT(refusal_of(command(kStart, 0x2, {0, 1, 2, 3})), HasSubstr("it lists 4 devices"));
  EXPECT_THAT(refusal_of(command(kStart, 0x2)), HasSubstr("must list 1 to 64"));
  EXPECT_THAT(refusal_of({.devNums = 65, .type = kStart}), HasSubstr("must list 1 to 64"));
  EXPECT_THAT(refusal_of(command(4)), HasSubstr("MODEL_SUBSCRIBE: model 0 is not loaded"));
  EXPECT_THAT(refusal_of(command(5)), HasSubstr("UNSUBSCRIBE: model 0 has no subscription"));
  EXPECT_THAT(refusal_of(command(6)), HasSubstr("the type 6 is unknown"));

  MsprofCommandHandle finalize = command(kFinalize);
  EXPECT_THAT(refusal_of(1, &finalize, 5423), HasSubstr("5423 bytes instead of 5424"));
  EXPECT_THAT(refusal_of(1, nullptr, 5424), HasSubstr("command: it is null"));
  EXPECT_THAT(refusal_of(0, &finalize, 5424), HasSubstr("the kind 0 is unknown"));
  EXPECT_THAT(refusal_of(2, nullptr, 8), HasSubstr("reporter: it is null"));
  EXPECT_THAT(refusal_of(3, nullptr, 24), HasSubstr("step: it is null"));

  EXPECT_CALL(runtime, rtGetDeviceCount).WillOnce(Return(507899));
  EXPECT_THAT(refusal_of(command(kStop, 0x1, {0})), HasSubstr("rtGetDeviceCount returned 507899"));
  EXPECT_THAT(switches(), ElementsAre(0x1, 0, 0));
}

TEST_F(ProfilingTest, HearsACommandDuringRegistration) {
  control.reset();
  EXPECT_CALL(runtime, rtProfRegisterCtrlCallback(45, nullptr));
  EXPECT_CALL(runtime, rtProfRegisterCtrlCallback(45, testing::NotNull()))
      .WillOnce([](std::uint32_t /*module*/, rtProfCtrlHandle callback) {
        MsprofCommandHandle last = command(kStart, 0x800, {2});
        return callback(1, &last, sizeof last);
      });
  control = must(attach());
  EXPECT_THAT(switches(), ElementsAre(0, 0, 0x800));
}

TEST_F(ProfilingTest, OnlyOneIsAttachedAtATime) {
  EXPECT_THAT(error_of(attach()), HasSubstr("already has a profiling callback"));
  ASSERT_NE(runtime.callback, nullptr);
  EXPECT_EQ(send(command(kInit)), 0);

  const rtProfCtrlHandle stale = runtime.callback;
  control.reset();
  EXPECT_EQ(runtime.callback, nullptr);
  MsprofCommandHandle init = command(kInit);
  EXPECT_EQ(stale(1, &init, sizeof init), -1);

  EXPECT_CALL(runtime, rtProfRegisterCtrlCallback)
      .WillOnce(Return(107000))
      .WillRepeatedly(testing::DoDefault());
  EXPECT_THAT(error_of(attach()), HasSubstr("rtProfRegisterCtrlCallback returned 107000"));
  control = must(Control::attach(runtime, Scheduler::real(), nullptr));
  EXPECT_EQ(send(command(6)), -1);
}

// Real threads, and a flag that goes up when one of them starts to wait.
class WatchedScheduler final : public Scheduler {
 public:
  std::atomic<bool> waited = false;
  Signal changed{real()};

  bool wait(const std::atomic<std::uint32_t>& word, std::uint32_t seen, Nanos deadline,
            std::string_view reason) override {
    waited = true;
    changed.notify();
    return real().wait(word, seen, deadline, reason);
  }
  void wake(const std::atomic<std::uint32_t>& word) override { real().wake(word); }
  Nanos now() override { return real().now(); }
  std::chrono::microseconds time_since_1970() override { return real().time_since_1970(); }
  std::function<void()> enlist(std::string_view /*name*/, std::function<void()> body) override {
    return body;
  }
  void hold_point(std::string_view /*name*/, std::string_view /*subject*/) override {}
};

TEST_F(ProfilingTest, DestructionWaitsForARunningCallback) {
  WatchedScheduler scheduler;
  std::atomic<bool> entered = false;
  std::atomic<bool> destroyed = false;
  control.reset();
  control = must(Control::attach(runtime, scheduler, [&](const Error& /*error*/) {
    entered = true;
    scheduler.changed.notify();
    scheduler.changed.wait_until([&] { return scheduler.waited || destroyed; }, "the destructor");
    EXPECT_FALSE(destroyed);
  }));
  const Thread sender(Scheduler::real(), "sender", [&] { EXPECT_EQ(send(command(6)), -1); });
  scheduler.changed.wait_until([&] { return entered.load(); }, "the callback");
  control.reset();
  destroyed = true;
  scheduler.changed.notify();
}

class StepCollectorTest : public ProfilingTest {
 protected:
  void expect_mark(std::uint64_t step, std::uint16_t tag, rtError_t code = 0) {
    EXPECT_CALL(runtime, rtProfilerTraceEx(step, 9, tag, nullptr)).WillOnce(Return(code));
  }

  testing::InSequence in_order;
};

TEST_F(StepCollectorTest, DecidesAtTheBeginningOfAStep) {
  expect_mark(2, 0);
  expect_mark(2, 1);
  profiling::StepCollector steps(runtime, *control, 1, 9);
  send(command(kStart, 0x2, {0}));

  must(steps.begin_step());
  send(command(kStart, 0x2, {1}));
  must(steps.end_step());

  must(steps.begin_step());
  send(command(kStop, 0x2, {1}));
  must(steps.end_step());

  must(steps.begin_step());
  must(steps.end_step());
}

TEST_F(StepCollectorTest, AFailedMarkLeavesNoStrayEndAndNoNumberUsedTwice) {
  expect_mark(1, 0);
  expect_mark(1, 1, 107002);
  expect_mark(2, 0, 107002);
  expect_mark(3, 0, 107002);
  expect_mark(3, 0);
  profiling::StepCollector steps(runtime, *control, 1, 9);
  send(command(kStart, 0x2, {1}));

  must(steps.begin_step());
  EXPECT_THAT(error_of(steps.end_step()),
              HasSubstr("the end of step 1 of model 9: rtProfilerTraceEx returned 107002"));
  EXPECT_THAT(error_of(steps.begin_step()), HasSubstr("the beginning of step 2"));
  must(steps.end_step());
  EXPECT_FALSE(steps.begin_step());
  must(steps.begin_step());
}

TEST_F(StepCollectorTest, RefusesCallsOutOfOrder) {
  profiling::StepCollector steps(runtime, *control, 1, 9);
  EXPECT_EQ(error_of(steps.end_step()), "step 1 of model 9 has not begun");
  must(steps.begin_step());
  EXPECT_EQ(error_of(steps.begin_step()), "step 1 of model 9 has not ended");
}

}  // namespace
}  // namespace npurig::test
