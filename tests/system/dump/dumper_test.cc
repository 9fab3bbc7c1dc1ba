// Both dumpers, and the options and calls above them.
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <list>
#include <map>
#include <set>

#include "aicpu_sched/aicpu_schedule/aicpusd_info.h"
#include "proto/dump_data.pb.h"
#include "system/dump/device_dumper.h"
#include "system/dump/function_dump.h"
#include "system/dump/host_dumper.h"
#include "system/format/dump_file.h"
#include "system/format/dump_folder.h"
#include "system/tensor/elements.h"
#include "tests/support/checks.h"
#include "tests/support/scratch_folder.h"

namespace npurig::test {
namespace {

using namespace std::chrono_literals;
using testing::_;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Return;

constexpr int kHostPid = 400;
constexpr int kServicePid = 500;

// Real threads, and a calendar that stands still.
class StillClock final : public Scheduler {
 public:
  std::chrono::microseconds time = 1000us;

  std::chrono::microseconds time_since_1970() override { return time; }
  Nanos now() override { return real().now(); }
  bool wait(const std::atomic<std::uint32_t>& word, std::uint32_t seen, Nanos deadline,
            std::string_view reason) override {
    return real().wait(word, seen, deadline, reason);
  }
  void wake(const std::atomic<std::uint32_t>& word) override { real().wake(word); }
  std::function<void()> enlist(std::string_view /*name*/, std::function<void()> body) override {
    return body;
  }
  void hold_point(std::string_view /*name*/, std::string_view /*subject*/) override {}
};

struct Answer {
  drvError_t code = DRV_ERROR_NONE;
  int verdict = 0;
  unsigned length_bytes = 40;
};

// Checks the form of each event, and leaves the answers to the mocked functions.
class Driver : public Cann {
 public:
  std::map<void*, Bytes> mbufs;
  std::vector<dump::ParsedRequest> requests;
  int dump_timeout_ms = 3'600'000;

  MOCK_METHOD(drvError_t, halQueryDevpid, (halQueryDevpidInfo, pid_t*), (override));
  MOCK_METHOD(int, on_allocate, ());
  MOCK_METHOD(Answer, on_start, ());
  MOCK_METHOD(Answer, on_dump, ());

  Driver() {
    ON_CALL(*this, halQueryDevpid).WillByDefault([](halQueryDevpidInfo query, pid_t* pid) {
      EXPECT_EQ(std::tuple(query.hostpid, query.devid, query.vfid, +query.proc_type),
                std::tuple(kHostPid, 3U, 0U, 0));
      *pid = kServicePid;
      return DRV_ERROR_NONE;
    });
  }

  int halMbufAllocEx(std::uint64_t size, unsigned alignment, unsigned long flags, int /*group*/,
                     Mbuf** mbuf) override {
    EXPECT_EQ(alignment, 64);
    EXPECT_EQ(flags, 0x3'0000'0005);
    if (const int code = on_allocate()) return code;
    Bytes block(size);
    *mbuf = reinterpret_cast<Mbuf*>(block.data());
    mbufs[*mbuf] = std::move(block);
    return 0;
  }

  int halMbufGetBuffAddr(Mbuf* mbuf, void** data) override {
    *data = mbufs.at(mbuf).data();
    return 0;
  }

  int halMbufFree(Mbuf* mbuf) override {
    EXPECT_EQ(mbufs.erase(mbuf), 1);
    return 0;
  }

  drvError_t halEschedSubmitEventSync(unsigned device, event_summary* event, int timeout_ms,
                                      event_reply* reply) override {
    EXPECT_EQ(std::tuple(device, event->pid, +event->event_id, event->dst_engine, +event->policy),
              std::tuple(3U, kServicePid, 19, 2U, 0));
    const auto form = std::tuple(event->grp_id, event->subevent_id, event->msg_len, timeout_ms);
    if (event->grp_id == 30) {
      EXPECT_EQ(form, std::tuple(30U, 42U, 128U, 28'000));
      EXPECT_EQ(std::string(event->msg, event->msg_len), std::string(128, '\0'));
    } else {
      EXPECT_EQ(form, std::tuple(31U, 15U, 48U, dump_timeout_ms));
      const auto message = npurig::load<AICPUDumpUdfInfo>(event->msg + 8);
      const Bytes& buffer = mbufs.at(reinterpret_cast<void*>(message.udfInfo));
      EXPECT_EQ(message.length, buffer.size());
      EXPECT_EQ(message.udfPid, getpid());
      requests.push_back(must(dump::parse_request(buffer.view())));
    }
    const Answer answer = event->grp_id == 30 ? on_start() : on_dump();
    EXPECT_EQ(reply->buf_len, 40);
    store(reply->buf, event_proc_result{.ret = answer.verdict});
    reply->reply_len = answer.length_bytes;
    return answer.code;
  }
};

class DeviceDumperTest : public testing::Test {
 protected:
  void open(const std::string& folder) {
    dumper.emplace(driver, clock,
                   dump::Settings{.folder = folder, .device = 3, .host_pid = kHostPid});
  }
  void SetUp() override { open("out"); }

  static dump::Request request(std::string op_name = "op") {
    const auto value = std::make_shared<std::uint16_t>(7);
    return {.op_name = std::move(op_name),
            .step = 5,
            .inputs = {{.type = DataType::kBfloat16, .data = object_bytes(*value)}},
            .memory = value};
  }

  // Makes a dump that gets `answer`, and returns a watch on its memory.
  std::weak_ptr<const void> dump_with(Answer answer) {
    EXPECT_CALL(driver, on_dump).WillOnce(Return(answer)).RetiresOnSaturation();
    dump::Request made = request();
    std::weak_ptr<const void> memory = made.memory;
    last = dumper->dump(std::move(made));
    return memory;
  }

  testing::NiceMock<Driver> driver;
  StillClock clock;
  std::optional<dump::DeviceDumper> dumper;
  Result<std::string> last;
};

// A test whose name starts with "Defect" shows that one of the upstream defects that docs/dump.md
// numbers is absent.
TEST_F(DeviceDumperTest, Defect7SendsInputsAndOutputsInOneRequest) {
  dump::Request made = request("a.b");
  made.outputs = {{}, {.type = DataType::kString, .data = bytes_of("text")}};
  EXPECT_EQ(must(dumper->dump(made)), "out/3/a_b/0/5/a_b.1000");
  ASSERT_EQ(driver.requests.size(), 1);
  EXPECT_EQ(driver.requests[0].path, "out/3/a_b/0/5/a_b.1000");
  dump_file::DumpData header;
  ASSERT_TRUE(header.ParseFromString(driver.requests[0].header));
  EXPECT_EQ(header.op_name(), "a.b");
  EXPECT_EQ(header.dump_time(), 1000);
  ASSERT_EQ(std::pair(header.input_size(), header.output_size()), std::pair(1, 2));
  EXPECT_EQ(header.input(0).address(), reinterpret_cast<std::uintptr_t>(made.memory.get()));
  EXPECT_EQ(header.input(0).data_type(), 27);
  EXPECT_EQ(header.output(1).data_type(), 13);
  EXPECT_TRUE(driver.mbufs.empty());
}

TEST_F(DeviceDumperTest, Defect8MakesSafeAndDistinctPaths) {
  open("/out/");
  EXPECT_EQ(must(dumper->dump(request("../a b\\\n\x7fé"))),
            "/out/3/___a_b___é/0/5/___a_b___é.1000");
  EXPECT_EQ(must(dumper->dump(request())), "/out/3/op/0/5/op.1001");
  clock.time = 10us;
  EXPECT_EQ(must(dumper->dump(request())), "/out/3/op/0/5/op.1002");
  clock.time = 2000us;
  EXPECT_EQ(must(dumper->dump(request())), "/out/3/op/0/5/op.2000");
}

TEST_F(DeviceDumperTest, RefusesBadRequestsBeforeCallingTheDriver) {
  EXPECT_CALL(driver, halQueryDevpid).Times(0);
  EXPECT_CALL(driver, on_allocate).Times(0);
  EXPECT_EQ(error_of(dumper->dump(request(""))), R"(dump of "" at step 5: the op name is empty)");
  EXPECT_THAT(error_of(dumper->dump(request(std::string(256, 'x')))), HasSubstr("at most 255"));
  EXPECT_THAT(error_of(dumper->dump({.op_name = "op"})), HasSubstr("no inputs and no outputs"));
  dump::Request made = request();
  made.inputs[0].type = DataType::kInt32;
  EXPECT_THAT(error_of(dumper->dump(made)), HasSubstr("input 0: int32[] needs 4 bytes, but has 2"));
  open("");
  EXPECT_THAT(error_of(dumper->dump(request())), HasSubstr("no dump folder"));
  open(std::string(4090, 'x'));
  EXPECT_THAT(error_of(dumper->dump(request())), HasSubstr("at most 4095"));
}

TEST_F(DeviceDumperTest, Defect4RetriesTheStartUntilItWorks) {
  EXPECT_CALL(driver, halQueryDevpid(_, _))
      .WillOnce(Return(DRV_ERROR_NO_PROCESS))
      .WillOnce(Return(DRV_ERROR_NONE))
      .WillRepeatedly(testing::DoDefault());
  EXPECT_CALL(driver, on_start)
      .WillOnce(Return(Answer{.code = DRV_ERROR_WAIT_TIMEOUT}))
      .WillOnce(Return(Answer{.verdict = 21002}))
      .WillOnce(Return(Answer{}));
  for (const char* cause :
       {"halQueryDevpid returned 62", "halQueryDevpid gave 0",
        "halEschedSubmitEventSync returned 16", "the AICPU scheduler answered"}) {
    EXPECT_THAT(error_of(dumper->dump(request())),
                HasSubstr(fmt::format("cannot start the dump thread: {}", cause)));
  }
  EXPECT_TRUE(driver.requests.empty());
  must(dumper->dump(request()));
  must(dumper->dump(request()));
  EXPECT_EQ(driver.requests.size(), 2);
}

TEST_F(DeviceDumperTest, Defect1ChecksTheVerdictAndTheLengthOfTheReply) {
  EXPECT_TRUE(dump_with({.verdict = 21002}).expired());
  ASSERT_EQ(error_of(last), R"(dump of "op" at step 5: the AICPU scheduler answered 21002)");
  EXPECT_EQ(last.error().code, 21002);
  dump_with({.length_bytes = 4});
  EXPECT_THAT(error_of(last), HasSubstr("reply has 4 bytes instead of 40"));
  EXPECT_TRUE(driver.mbufs.empty());
}

TEST_F(DeviceDumperTest, Defect2HoldsMemoryFromATimeOutUntilALaterAnswer) {
  const auto first = dump_with({.code = DRV_ERROR_WAIT_TIMEOUT});
  ASSERT_FALSE(last);
  EXPECT_EQ(last.error().code, 16);
  const auto second = dump_with({.code = DRV_ERROR_INNER_ERR});
  EXPECT_TRUE(dump_with({.code = DRV_ERROR_QUEUE_FULL}).expired());
  EXPECT_FALSE(first.expired() || second.expired());
  EXPECT_EQ(driver.mbufs.size(), 2);

  dump_with({.verdict = 21002});
  EXPECT_TRUE(first.expired() && second.expired());
  EXPECT_TRUE(driver.mbufs.empty());

  const auto third = dump_with({.code = DRV_ERROR_WAIT_TIMEOUT});
  dumper.reset();
  EXPECT_TRUE(third.expired());
  EXPECT_TRUE(driver.mbufs.empty());
}

TEST_F(DeviceDumperTest, StartsAgainOnceTheSchedulerIsGone) {
  EXPECT_CALL(driver, on_start).Times(2);
  dump_with({.code = DRV_ERROR_NO_PROCESS});
  EXPECT_FALSE(last);
  dump_with({});
  EXPECT_TRUE(last);
}

TEST_F(DeviceDumperTest, ReportsAFailedAllocation) {
  EXPECT_CALL(driver, on_allocate).WillOnce(Return(6));
  EXPECT_THAT(error_of(dumper->dump(request())), HasSubstr("halMbufAllocEx returned 6"));
  EXPECT_TRUE(driver.requests.empty());
}

TEST_F(DeviceDumperTest, ServesThreadsOneAtATime) {
  EXPECT_CALL(driver, on_start).Times(1);
  EXPECT_CALL(driver, on_dump).WillRepeatedly([&] {
    std::this_thread::yield();
    EXPECT_EQ(driver.mbufs.size(), 1);
    return Answer{};
  });
  {
    std::list<Thread> threads;
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back(clock, "udf", [&] {
        for (int round = 0; round < 25; ++round) EXPECT_TRUE(dumper->dump(request()));
      });
    }
  }
  std::set<std::string> paths;
  for (const dump::ParsedRequest& sent : driver.requests) paths.insert(sent.path);
  EXPECT_EQ(paths.size(), 100);
}

TEST_F(DeviceDumperTest, Defect3TheWaitForASilentSchedulerCanBeShortened) {
  driver.dump_timeout_ms = 250;
  dumper.emplace(
      driver, clock,
      dump::Settings{.folder = "out", .device = 3, .host_pid = kHostPid, .timeout = 250ms});
  dump_with({.code = DRV_ERROR_WAIT_TIMEOUT});
  EXPECT_THAT(error_of(last), HasSubstr("halEschedSubmitEventSync returned 16"));
}

TEST_F(DeviceDumperTest, ThePathHasThePhysicalDeviceAndTheDriverTheLogicalOne) {
  dumper.emplace(
      driver, clock,
      dump::Settings{.folder = "out", .device = 3, .host_pid = kHostPid, .physical_device = 7});
  EXPECT_EQ(must(dumper->dump(request())), "out/7/op/0/5/op.1000");
}

class HostDumperTest : public DeviceDumperTest {
 protected:
  using Values = std::map<std::string, std::string>;

  dump::FunctionDump function(Values values = {}) {
    values.emplace("ge.exec.enableDump", "1");
    return {host, must(dump::Options::parse(values)), "f", "p"};
  }

  // What the file holds, such as "absent int8[] ->", or "none" if none was made.
  static std::string slots_of(const dump::FunctionDump::Outcome& outcome) {
    if (!must(outcome)) return "none";
    const Bytes content = must(read_file(**outcome, 1 << 20));
    const dump::ParsedFile file = must(dump::parse_file(content.view()));
    const auto shown = [](const dump::StoredTensor& tensor) {
      return tensor.is_placeholder() ? "absent" : describe(tensor.type, tensor.shape);
    };
    std::string text;
    for (const auto& tensor : file.inputs) text += shown(tensor) + " ";
    text += "->";
    for (const auto& tensor : file.outputs) text += " " + shown(tensor);
    return text;
  }

  const ScratchFolder scratch;
  const dump::Settings settings{.folder = scratch.path("out"), .device = 3};
  dump::HostDumper host{clock, settings};
  const TensorView byte{.type = DataType::kInt8, .data = bytes_of("x")};
  const std::vector<std::optional<TensorView>> inputs = {std::nullopt, byte};
};

TEST_F(HostDumperTest, Defect5BothTasksGiveTheSameFileAndKeepEveryType) {
  const Shape shape = {3, 5};
  std::list<Bytes> memory;
  dump::Request made{.op_name = "a/b", .step = 9, .inputs = {{}}, .outputs = {{}, byte}};
  for (const DataTypeInfo& row : data_types()) {
    Bytes& data = memory.emplace_back(byte_size(row.type, shape).value_or(7));
    fill_random(row.type, 1, data.span());
    made.inputs.push_back({.type = row.type, .shape = shape, .data = data.view()});
  }
  open(settings.folder);
  const std::string path = must(dumper->dump(made));
  EXPECT_EQ(must(host.dump(made)), path);

  const dump::ParsedRequest& sent = driver.requests.at(0);
  std::string expected(text_of(object_bytes(std::uint64_t{sent.header.size()})));
  expected += sent.header;
  for (const auto [address, size] : sent.extents) {
    expected += std::string_view(reinterpret_cast<const char*>(address), size);
  }
  const std::string content = scratch.read(path);
  EXPECT_EQ(content, expected);
  const dump::ParsedFile file = must(dump::parse_file(bytes_of(content)));
  ASSERT_EQ(file.inputs.size(), made.inputs.size());
  for (std::size_t i = 0; i < made.inputs.size(); ++i) {
    EXPECT_EQ(first_difference(made.inputs[i], file.inputs[i].view()), std::nullopt);
  }
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(path).permissions(), perms::owner_read | perms::owner_write);
}

TEST_F(HostDumperTest, Defect6OutputsHavePlaceholdersUpToALimitAndMayBeAbsent) {
  EXPECT_EQ(slots_of(function().dump_output(0, 2, byte, {})), "-> absent absent int8[]");
  EXPECT_EQ(slots_of(function().dump_output(0, 2, std::nullopt, {})), "none");
  EXPECT_EQ(error_of(function().dump_output(0, UINT32_MAX, byte, {})),
            R"(dump of "f_p" at step 0: the output index is 4294967295, and must be below 65536)");
  EXPECT_THAT(scratch.files(), ElementsAre("out/3/f_p/0/0/f_p.1000"));
}

TEST_F(HostDumperTest, Defect8TwoProcessesInOneMicrosecondMakeTwoFiles) {
  must(host.dump(request("a b")));
  must(dump::HostDumper(clock, settings).dump(request("a b")));
  EXPECT_THAT(scratch.files(), ElementsAre("out/3/a_b/0/5/a_b.1000", "out/3/a_b/0/5/a_b.1001"));
}

TEST_F(HostDumperTest, Defect9StepListsWorkInBothSpellings) {
  for (const char* steps : {"0|5|10-11", "0_5_10-11"}) {
    const dump::FunctionDump dumps = function({{"ge.exec.dumpStep", steps}});
    std::vector<std::uint32_t> dumped;
    for (std::uint32_t step = 0; step < 13; ++step) {
      if (must(dumps.dump_inputs(step, inputs, {}))) dumped.push_back(step);
      if (must(dumps.dump_output(step, 0, byte, {}))) dumped.push_back(step);
    }
    EXPECT_THAT(dumped, ElementsAre(0, 0, 5, 5, 10, 10, 11, 11));
  }
}

// With its length cut to 32 bits, or with a short write taken for a whole one, this would succeed.
TEST_F(HostDumperTest, Defect10AWriteThatFallsShortIsAnErrorAndLeavesNoFile) {
  const Shape shape = {(std::int64_t{1} << 32) + 16};
  void* zeros = mmap(nullptr, shape[0], PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(zeros, MAP_FAILED);
  const ByteView data(static_cast<const std::byte*>(zeros), shape[0]);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{.rlim_cur = 4096, .rlim_max = usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  last = host.dump({.op_name = "op", .inputs = {{DataType::kUint8, shape, data}}});
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  munmap(zeros, shape[0]);
  EXPECT_THAT(error_of(last), HasSubstr("op.1000: File too large"));
  EXPECT_THAT(scratch.files(), ElementsAre());
}

TEST_F(HostDumperTest, Defect13BytesWithoutAnAddressAreRefused) {
  dump::Request made = request();
  made.outputs = {{.type = DataType::kInt8, .data = {static_cast<const std::byte*>(nullptr), 1}}};
  EXPECT_THAT(error_of(host.dump(made)), HasSubstr("output 0: it has 1 byte, but no address"));
  EXPECT_EQ(error_of(dumper->dump(made)), error_of(host.dump(made)));
  EXPECT_THAT(scratch.files(), ElementsAre());
}

TEST_F(HostDumperTest, ALongNameGoesThroughTheMapping) {
  const std::string op(255, 'x');
  must(host.dump(request(op)));
  const std::string folder = fmt::format("out/3/{}/0/5/", op);
  const dump::NameMap names = must(dump::parse_mapping(scratch.read(folder + "mapping.csv")));
  ASSERT_EQ(names.size(), 1);
  EXPECT_EQ(names.begin()->second, op + ".1000");
  EXPECT_THAT(scratch.files(), ElementsAre(folder + names.begin()->first, folder + "mapping.csv"));
}

TEST_F(HostDumperTest, TheSwitchAndTheModeChooseWhatIsDumped) {
  const auto dumped = [&](const char* key, const char* value) {
    const dump::FunctionDump dumps = function({{key, value}});
    return slots_of(dumps.dump_inputs(0, inputs, {})) + ", " +
           slots_of(dumps.dump_output(0, 0, byte, {}));
  };
  EXPECT_EQ(dumped("ge.exec.dumpMode", ""), "absent int8[] ->, -> int8[]");
  EXPECT_EQ(dumped("ge.exec.dumpMode", "all"), "absent int8[] ->, -> int8[]");
  EXPECT_EQ(dumped("ge.exec.dumpMode", "input"), "absent int8[] ->, none");
  EXPECT_EQ(dumped("ge.exec.dumpMode", "output"), "none, -> int8[]");
  EXPECT_EQ(dumped("ge.exec.enableDump", "0"), "none, none");
  EXPECT_EQ(slots_of(function().dump_inputs(0, {}, {})), "none");
}

TEST(DumpOptions, HaveDefaultsAndNameABadValue) {
  const auto parse = [](const char* key, const std::string& value) {
    return dump::Options::parse({{key, value}, {"ge.exec.enableDump", "1"}});
  };
  EXPECT_FALSE(must(dump::Options::parse({{"ge.exec.dumpMode", "?"}})).enabled);
  EXPECT_EQ(must(parse("other", "")).folder, fmt::format("/var/log/npu/dump/udf/udf{}", getpid()));
  EXPECT_EQ(must(parse("ge.exec.dumpPath", "a/b")).folder, "a/b");
  for (const char* key :
       {"ge.exec.enableDump", "ge.exec.dumpMode", "ge.exec.dumpPath", "ge.exec.dumpStep"}) {
    EXPECT_THAT(error_of(parse(key, {"a\0", 2})),
                testing::StartsWith(key + std::string(": \"a\\x00\"")));
  }
  EXPECT_EQ(must(dump::host_pid_from(nullptr)), getpid());
  EXPECT_EQ(must(dump::host_pid_from("12")), 12);
  for (const char* text : {"0", "-1", "12x", "4294967308"}) EXPECT_FALSE(dump::host_pid_from(text));
}

}  // namespace
}  // namespace npurig::test
