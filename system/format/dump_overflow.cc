#include "system/format/dump_overflow.h"

#include <algorithm>
#include <array>
#include <vector>

#include "system/base/text.h"

namespace npurig::dump {
namespace {

using Names = std::span<const std::string_view>;
using Members = std::vector<std::string>;  // Of a JSON object or array, each as text.

constexpr std::uint32_t kMagic = 0x5A5A5A5A;
constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

// The start of the new form. Words follow it: those of kTaskWords, the processor's, the status.
struct Preamble {
  std::uint32_t magic = kMagic;
  std::uint32_t version = 0;
  std::uint32_t valid = 1;
  std::uint32_t processor = 0;  // A row of kProcessors.
  std::uint32_t reserved = 0;
  std::uint32_t data_bytes = 0;
};

constexpr auto kTaskWords =
    std::to_array<std::string_view>({"model_id", "stream_id", "task_id", "task_type"});
constexpr auto kCoreWords = std::to_array<std::string_view>(
    {"context_id", "thread_id", "pc_start", "para_base", "core_id", "block_id"});
constexpr auto kCpuWords = std::to_array<std::string_view>({"context_id", "cpu_id", "thread_id"});
constexpr auto kDmaWords = std::to_array<std::string_view>(
    {"context_id", "thread_id", "src_addr", "dst_addr", "channel_id"});
constexpr auto kWordsInHex = std::to_array<std::string_view>(
    {"pc_start", "para_base", "src_addr", "dst_addr", "kernel_code"});

struct Processor {
  std::string_view name;
  Names words;
  bool is_core;  // In version 1, a core has four words of status.
};

constexpr auto kProcessors = std::to_array<Processor>({{"AIC", kCoreWords, true},
                                                       {"AIV", kCoreWords, true},
                                                       {"AICPU", kCpuWords, false},
                                                       {"SDMA", kDmaWords, false}});

// One member a line, indented by four spaces.
std::string enclose(char open, const Members& members, char close) {
  std::string text(1, open);
  for (const std::string& member : members) {
    text += text.size() == 1 ? "\n    " : ",\n    ";
    for (const char c : member) text += c == '\n' ? "\n    " : std::string_view(&c, 1);
  }
  return text + '\n' + close;
}

std::string member(std::string_view name, std::string_view value) {
  return fmt::format("\"{}\": {}", name, value);
}

// Takes one word for each name from the front of `rest`, which must have them.
void take_words(ByteView& rest, Names names, Members& members) {
  for (const std::string_view name : names) {
    const auto word = load<std::uint64_t>(rest.data());
    const bool in_hex = std::ranges::find(kWordsInHex, name) != kWordsInHex.end();
    members.push_back(member(name, in_hex ? fmt::format("\"{:#x}\"", word) : std::to_string(word)));
    rest = rest.subspan(kWordBytes);
  }
}

Result<> check_length(ByteView payload, std::size_t needed_bytes) {
  if (payload.size() >= needed_bytes) return {};
  return fail("the overflow record needs {} bytes, but has {}", needed_bytes, payload.size());
}

Result<std::string> old_form_to_json(ByteView payload) {
  NPURIG_TRY(check_length(payload, kOverflowBytes));
  const auto unit = [&](std::string_view name, std::size_t task_offset, std::size_t status_offset,
                        Names status_words) {
    Members members;
    ByteView task = payload.subspan(task_offset);
    take_words(task, kTaskWords, members);
    take_words(task, std::to_array<std::string_view>({"pc_start", "para_base"}), members);
    ByteView status = payload.subspan(status_offset);
    take_words(status, status_words, members);
    return member(name, enclose('{', members, '}'));
  };
  const auto words = std::to_array<std::string_view>({"kernel_code", "block_idx", "status"});
  return enclose(
      '{',
      {unit("DHA Atomic Add", 0, 512, Names(words).last(1)),
       unit("L2 Atomic Add", 128, 768, Names(words).last(1)), unit("AI Core", 256, 1024, words)},
      '}');
}

Result<std::string> new_form_to_json(ByteView payload) {
  NPURIG_TRY(check_length(payload, sizeof(Preamble)));
  const auto preamble = load<Preamble>(payload.data());
  if (preamble.processor >= kProcessors.size()) {
    return fail("the overflow record has the unknown acc_type {}", preamble.processor);
  }
  const Processor& processor = kProcessors[preamble.processor];
  const std::size_t status_words = processor.is_core && preamble.version == 1 ? 4 : 1;
  const std::size_t words = kTaskWords.size() + processor.words.size() + status_words;
  NPURIG_TRY(check_length(payload, sizeof preamble + (words * kWordBytes)));

  ByteView rest = payload.subspan(sizeof preamble);
  Members data;
  take_words(rest, kTaskWords, data);
  take_words(rest, processor.words, data);
  Members status;
  for (std::size_t i = 0; i < status_words; ++i) {
    status.push_back(std::to_string(load<std::uint64_t>(&rest[i * kWordBytes])));
  }
  data.push_back(member("status", status_words == 1 ? status[0] : enclose('[', status, ']')));

  const Members record = {member("valid", std::to_string(preamble.valid)),
                          member("acc_type", quote(processor.name)),
                          member("rsv", std::to_string(preamble.reserved)),
                          member("data_len", std::to_string(preamble.data_bytes)),
                          member("data", enclose('{', data, '}'))};
  return enclose('{',
                 {member("magic", fmt::format("\"{:#x}\"", kMagic)),
                  member("version", std::to_string(preamble.version)),
                  member("acc_list", enclose('{', record, '}'))},
                 '}');
}

}  // namespace

Bytes encode_overflow(const CoreOverflow& overflow) {
  const std::array words = {overflow.model_id,  overflow.stream_id,  overflow.task_id,
                            overflow.task_type, overflow.context_id, overflow.thread_id,
                            overflow.pc_start,  overflow.para_base,  overflow.core_id,
                            overflow.block_id,  overflow.status};
  Bytes payload(kOverflowBytes);
  std::ranges::fill(payload.span(), std::byte{0});
  store(payload.data(),
        Preamble{.processor = overflow.vector_core ? 1U : 0U, .data_bytes = sizeof words});
  store(payload.data() + sizeof(Preamble), words);
  return payload;
}

std::optional<TaskId> overflowed_task(ByteView payload) {
  using Words = std::array<std::uint64_t, kTaskWords.size()>;
  if (payload.size() < sizeof(Preamble) + sizeof(Words)) return std::nullopt;
  if (load<Preamble>(payload.data()).magic != kMagic) return std::nullopt;
  const auto words = load<Words>(&payload[sizeof(Preamble)]);
  return TaskId{.task = words[2], .stream = words[1]};
}

std::optional<TaskId> overflowed_task_in_json(std::string_view json) {
  const auto word = [&](std::string_view name) -> std::optional<std::uint64_t> {
    const std::string start = member(name, "");
    const std::size_t at = json.find(start, json.find("\"acc_list\""));
    if (at == std::string_view::npos) return std::nullopt;
    const std::string_view rest = json.substr(at + start.size());
    return number_in<std::uint64_t>(rest.substr(0, rest.find(',')));
  };
  const std::optional task = word("task_id");
  const std::optional stream = word("stream_id");
  return task && stream ? std::optional(TaskId{.task = *task, .stream = *stream}) : std::nullopt;
}

Result<std::string> overflow_to_json(ByteView payload) {
  const bool is_new =
      payload.size() >= sizeof kMagic && load<std::uint32_t>(payload.data()) == kMagic;
  return is_new ? new_form_to_json(payload) : old_form_to_json(payload);
}

}  // namespace npurig::dump
