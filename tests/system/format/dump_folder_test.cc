// Names in a dump folder, and the payload of overflow files.
#include "system/format/dump_folder.h"

#include <filesystem>
#include <thread>

#include "system/format/dump_file.h"
#include "system/format/dump_overflow.h"
#include "tests/support/checks.h"
#include "tests/support/scratch_folder.h"

namespace npurig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Returns the name on disk.
Result<std::string> put(const ScratchFolder& scratch, const std::string& name) {
  NPURIG_ASSIGN(dump::NewDumpFile made, dump::NewDumpFile::create(scratch.open(), name));
  NPURIG_TRY(made.file().write(bytes_of(name)));
  NPURIG_TRY(made.commit());
  return made.name();
}

TEST(DumpFolder, OnlyANameOver255BytesIsShortened) {
  const ScratchFolder scratch;
  const std::string fits(255, 'a');
  const std::string over(256, 'a');
  EXPECT_EQ(must(put(scratch, "d/" + fits)), "d/" + fits);
  const std::string stored = must(put(scratch, "d/" + over));
  EXPECT_THAT(stored, testing::MatchesRegex("d/[0-9]+"));
  EXPECT_THAT(scratch.files(), ElementsAre(stored, "d/" + fits, "d/mapping.csv"));
  EXPECT_EQ(scratch.read(stored), "d/" + over);
  EXPECT_EQ(scratch.read("d/mapping.csv"), fmt::format("{},{}\n", stored.substr(2), over));
}

TEST(DumpFolder, ARowIsWrittenOnlyForAFile) {
  const ScratchFolder scratch;
  const std::string name(300, 'a');
  must(dump::NewDumpFile::create(scratch.open(), name));
  EXPECT_THAT(scratch.files(), ElementsAre());

  scratch.write("mapping.csv", "1,cut sho");
  const std::string stored = must(put(scratch, name));
  const std::string rows = fmt::format("1,cut sho\n{},{}\n", stored, name);
  EXPECT_THAT(error_of(put(scratch, name)), HasSubstr("File exists"));
  EXPECT_EQ(scratch.read("mapping.csv"), rows);
  // A file that is stored again repeats its row, which readers accept.
  EXPECT_EQ(must(dump::parse_mapping(fmt::format("{0},{1}\n{0},{1}\n", stored, name))).size(), 1U);

  scratch.write("mapping.csv", "");
  EXPECT_THAT(error_of(put(scratch, name)), HasSubstr("File exists"));
  EXPECT_EQ(scratch.read("mapping.csv"), "");
}

TEST(DumpFolder, WritersAtTheSameTimeShareTheMapping) {
  const ScratchFolder scratch;
  std::atomic<int> written = 0;
  {
    const auto put_all = [&] {
      for (int i = 0; i < 50; ++i) written += put(scratch, fmt::format("{:0300}", i)) ? 1 : 0;
    };
    const std::array threads = {std::jthread(put_all), std::jthread(put_all)};
  }
  const std::string rows = scratch.read("mapping.csv");
  EXPECT_EQ(written, 50);
  EXPECT_EQ(std::ranges::count(rows, '\n'), 50);
  EXPECT_EQ(must(dump::parse_mapping(rows)).size(), 50);
}

TEST(DumpFolder, ALinkIsNotTakenForTheMapping) {
  const ScratchFolder scratch;
  std::filesystem::create_symlink(scratch.write("other", "kept"), scratch.path("mapping.csv"));
  EXPECT_THAT(error_of(put(scratch, std::string(300, 'a'))), HasSubstr("mapping.csv"));
  EXPECT_EQ(scratch.read("other"), "kept");
}

TEST(DumpMapping, NamesStayText) {
  EXPECT_EQ(dump::mapping_row("1", "a,\"b\""), "1,\"a,\"\"b\"\"\"\n");
  EXPECT_EQ(dump::mapping_row("1", "=1+1"), "1,'=1+1\n");
  for (const char* name : {"'", "'=", "''@", "'a", "\"", "a\r\nb", "-,", "\"\"a"}) {
    EXPECT_EQ(must(dump::parse_mapping(dump::mapping_row("1", name) + "2,b\n")),
              (dump::NameMap{{"1", name}, {"2", "b"}}));
  }
}

TEST(DumpMapping, TakesTheVendorsRowsAndNamesABadOne) {
  EXPECT_EQ(must(dump::parse_mapping("1,a,b\r\n\n1,a,b\n2,c\"d")),
            (dump::NameMap{{"1", "a,b"}, {"2", "c\"d"}}));
  EXPECT_THAT(error_of(dump::parse_mapping("1,a\n2\n")), HasSubstr("row 2 is not"));
  EXPECT_EQ(error_of(dump::parse_mapping("1,a\n1,b")), "row 2 gives \"1\" a second full name");
}

std::string compact_json(ByteView payload) {
  std::string text = must(dump::overflow_to_json(payload));
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n' || c == '"'; });
  return text;
}

TEST(DumpOverflow, EachProcessorHasItsOwnWords) {
  Bytes payload = dump::encode_overflow({false, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  const std::string task = "data:{model_id:1,stream_id:2,task_id:3,task_type:4,context_id:5,";
  const std::string core = task + "thread_id:6,pc_start:0x7,para_base:0x8,core_id:9,block_id:10,";
  EXPECT_EQ(compact_json(payload.view()),
            "{magic:0x5a5a5a5a,version:0,acc_list:{valid:1,acc_type:AIC,rsv:0,data_len:88," + core +
                "status:11}}}");
  store(payload.data() + 4, 1U);
  EXPECT_THAT(compact_json(payload.view()), HasSubstr(core + "status:[11,0,0,0]}"));
  EXPECT_THAT(error_of(dump::overflow_to_json(payload.view().first(135))), HasSubstr("needs 136"));
  store(payload.data() + 12, 2U);
  EXPECT_THAT(compact_json(payload.view()), HasSubstr(task + "cpu_id:6,thread_id:7,status:8}"));
  store(payload.data() + 12, 3U);
  EXPECT_THAT(compact_json(payload.view()),
              HasSubstr(task + "thread_id:6,src_addr:0x7,dst_addr:0x8,channel_id:9,status:10}"));
  store(payload.data() + 12, 4U);
  EXPECT_THAT(error_of(dump::overflow_to_json(payload.view())), HasSubstr("unknown acc_type 4"));
  EXPECT_THAT(error_of(dump::overflow_to_json(bytes_of("old"))), HasSubstr("needs 2048"));
}

TEST(DumpOverflow, IsEncodedAsInTheSample) {
  const std::string path = test_data("dump/generated/Opdebug.Node_OpDebug.12.2.1700000000000016");
  if (path.empty()) GTEST_SKIP() << "NPURIG_TEST_DATA is not set";
  const Bytes content = must(read_file(path, 1 << 20));
  const Bytes payload = dump::encode_overflow({.vector_core = true,
                                               .model_id = 1,
                                               .stream_id = 2,
                                               .task_id = 33,
                                               .pc_start = 0x1240000a000,
                                               .para_base = 0x1240000b000,
                                               .core_id = 5,
                                               .block_id = 3,
                                               .status = 32});
  EXPECT_EQ(text_of(payload.view()),
            text_of(must(dump::parse_file(content.view())).outputs[0].data));
}

}  // namespace
}  // namespace npurig::test
