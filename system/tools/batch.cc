#include "system/tools/batch.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <mutex>

#include "system/base/parallel.h"
#include "system/base/scheduler.h"
#include "system/base/text.h"
#include "system/format/dump_overflow.h"

namespace npurig::tools {
namespace {

constexpr std::size_t kMostThreads = 512;
// More threads than this mostly wait for the locks of the output's folders.
constexpr std::size_t kMostDefaultThreads = 16;
constexpr std::chrono::milliseconds kProgressPeriod{100};

void print(std::FILE* stream, std::string_view text) {
  if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stream);
}

std::string message_line(std::string_view text) { return fmt::format("npudump: {}\n", text); }

struct Report {
  std::string out;
  std::string errors;
};

// Both output streams, and the progress line. Thread-safe.
class Console {
 public:
  explicit Console(std::size_t files) : files_(files) {}

  // Prints the report once those of all earlier files are printed.
  void finish(std::size_t index, Report report) {
    const std::scoped_lock lock(mutex_);
    bad_files_ += report.errors.empty() ? 0 : 1;
    waiting_.emplace(index, std::move(report));
    while (const auto next = waiting_.extract(printed_)) {
      const auto& [out, errors] = next.mapped();
      if (!errors.empty() || (!out.empty() && out_is_terminal_)) erase_progress();
      print(stdout, out);
      if (!errors.empty()) std::fflush(stdout);
      print(stderr, errors);
      ++printed_;
    }
  }

  void show_progress(std::uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    print(stderr, fmt::format("\r{} of {}, {} MiB\x1b[K", printed_ + waiting_.size(),
                              count_of(files_, "file"), bytes >> 20));
    shows_progress_ = true;
  }

  // Returns the number of bad files.
  std::size_t close() {
    const std::scoped_lock lock(mutex_);
    erase_progress();
    return bad_files_;
  }

 private:
  void erase_progress() {
    if (std::exchange(shows_progress_, false)) print(stderr, "\r\x1b[K");
  }

  const std::size_t files_;
  const bool out_is_terminal_ = isatty(STDOUT_FILENO) != 0;
  std::mutex mutex_;  // Guards all that follows.
  std::map<std::size_t, Report> waiting_;
  std::size_t printed_ = 0;
  std::size_t bad_files_ = 0;
  bool shows_progress_ = false;
};

Report run_job(const dump::DumpPath& path, const std::function<void(Job&)>& work,
               std::atomic<std::uint64_t>& progress_bytes) {
  Report report;
  const auto note = [&](std::string_view error) {
    report.errors += message_line(fmt::format("{}: {}", printable(path.path), error));
  };
  const auto attempt = [&]() -> Result<> {
    NPURIG_ASSIGN(const InputFile input, InputFile::open(path.path));
    NPURIG_ASSIGN(const dump::ParsedFile file, dump::parse_file(input.content()));
    Job job{.path = path, .input = input, .file = file, .progress_bytes = progress_bytes};
    work(job);
    report.out = std::move(job.out);
    std::ranges::for_each(job.errors, note);
    return {};
  };
  try {
    if (const Result<> result = attempt(); !result) note(result.error().message);
  } catch (const std::bad_alloc&) {
    note("there is not enough memory");
  }
  return report;
}

}  // namespace

std::vector<Slot> Job::slots() const {
  std::vector<Slot> all;
  all.reserve(file.inputs.size() + file.outputs.size());
  for (std::size_t i = 0; i < file.inputs.size(); ++i) all.push_back({"input", i, &file.inputs[i]});
  for (std::size_t i = 0; i < file.outputs.size(); ++i)
    all.push_back({"output", i, &file.outputs[i]});
  return all;
}

std::string Job::title() const {
  return printable(path.name == path.full_name ? path.path
                                               : fmt::format("{} ({})", path.path, path.full_name));
}

bool Job::holds_overflow(const Slot& slot) const {
  return slot.role == "output" && path.full_name.starts_with(dump::kOverflowFilePrefix);
}

void Job::check(std::string_view part, const Result<>& result) {
  if (!result) errors.push_back(fmt::format("{}: {}", part, result.error().message));
}

Option path_option() {
  return {
      .name = "PATH", .help = "A dump file, or a folder with some at any depth", .required = true};
}

Option jobs_option() {
  return {.name = "--jobs",
          .value_name = "N",
          .help = fmt::format("Files at a time (default: one for each core, up to {})",
                              kMostDefaultThreads)};
}

Result<Batch> Batch::plan(const Arguments& arguments, const std::string& ignored_folder) {
  Batch batch;
  NPURIG_ASSIGN(batch.threads, thread_count(arguments));
  NPURIG_ASSIGN(batch.tree, dump::find_dumps(arguments.at("PATH"), {.ignored = ignored_folder}));
  return batch;
}

int Batch::run(const std::function<void(Job&)>& work) const {
  std::signal(SIGXFSZ, SIG_IGN);  // The write then fails, and its file is removed.
  for (const std::string& notice : tree.notices) print(stderr, message_line(notice));
  for (const std::string& error : tree.errors) print(stderr, message_line(error));

  const std::size_t count = tree.files.size();
  Console console(count);
  std::atomic<std::uint64_t> progress_bytes = 0;
  Scheduler& scheduler = Scheduler::real();
  Thread workers(scheduler, "npudump", [&] {
    in_parallel(count, threads, [&](std::size_t i) {
      console.finish(i, run_job(tree.files[i], work, progress_bytes));
    });
  });
  const bool has_terminal = isatty(STDERR_FILENO) != 0;
  do {
    if (has_terminal) console.show_progress(progress_bytes);
  } while (!workers.join(has_terminal ? scheduler.now() + kProgressPeriod : kNever));
  const std::size_t bad_files = console.close();
  const bool out_is_whole = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
  if (!out_is_whole) print(stderr, message_line("cannot write to standard output"));
  if (bad_files > 0 && count > 1) {
    print(stderr, message_line(fmt::format("{} of {} files failed", bad_files, count)));
  }
  return bad_files == 0 && tree.errors.empty() && out_is_whole ? 0 : kBadFile;
}

Result<std::size_t> thread_count(const Arguments& arguments) {
  const auto given = arguments.find("--jobs");
  if (given == arguments.end()) return std::min(usable_cores().size(), kMostDefaultThreads);
  const std::string& text = given->second;
  if (const std::size_t count = number_in<std::size_t>(text).value_or(0);
      count >= 1 && count <= kMostThreads)
    return count;
  return fail("--jobs: {} is not a number from 1 to {}", quote(text), kMostThreads);
}

}  // namespace npurig::tools
