#include "scenarios/search/trial.h"

#include "scenarios/engine/bundle.h"
#include "system/base/text.h"

namespace npurig::search {

std::string without_numbers(std::string_view text) {
  std::string words;
  for (const char c : text) {
    const bool is_numeric =
        (c >= '0' && c <= '9') || (words.ends_with('#') && (c == '.' || c == ',' || c == ' '));
    if (!is_numeric || !words.ends_with('#')) words += is_numeric ? '#' : c;
  }
  return words;
}

std::string signature_of(const engine::Report& report) {
  const engine::Cause& cause = report.causes.at(0);
  // What follows a semicolon is background, such as a list of the files that were written.
  const std::string_view text = std::string_view(cause.text).substr(0, cause.text.find(';'));
  return fmt::format("{} {} {}", static_cast<int>(cause.kind), report.program_status,
                     without_numbers(text));
}

scenario::Scenario self_contained(const engine::Script& script, std::uint64_t seed) {
  scenario::Scenario scenario = script.scenario;
  scenario.clear_fault();
  for (const engine::FaultSpec& fault : script.faults) *scenario.add_fault() = fault.rule;
  scenario.set_seed(seed);
  return scenario;
}

std::size_t count_steps(const scenario::Scenario& scenario) {
  std::size_t count = 0;
  for (const scenario::Actor& actor : scenario.actor()) count += actor.step_size();
  return count;
}

engine::BatchOptions for_shrinking(engine::BatchOptions options, const engine::Report& failure) {
  if (!failure.digest.empty() && failure.wall_time_ns >= options.run.timeout.count()) {
    options.run.timeout = std::min(
        options.run.timeout,
        std::max<std::chrono::nanoseconds>(options.run.timeout / 10, std::chrono::seconds(1)));
  }
  return options;
}

Result<std::string> save(const std::string& text, const std::string& folder,
                         const std::string& stem) {
  NPURIG_ASSIGN(const Folder parent, Folder::create(folder));
  std::string name = stem + ".txtpb";
  for (int number = 2; parent.contains(name); ++number)
    name = fmt::format("{}_{}.txtpb", stem, number);
  NPURIG_ASSIGN(NewFile file, parent.new_file(name, 0644));
  NPURIG_TRY(file.write(bytes_of(text)).and_then([&] { return file.commit(); }));
  return fmt::format("{}/{}", folder, name);
}

Result<engine::Report> save_and_replay(const std::string& text, const std::string& origin,
                                       const std::string& folder, const std::string& stem,
                                       engine::BatchOptions options) {
  engine::Order order;
  NPURIG_ASSIGN(order.path, save(text, folder, stem));
  if (!origin.empty()) {
    NPURIG_ASSIGN(const auto script, parse_script(origin, text, {}, engine::Use::kEither));
    NPURIG_TRY(Folder::open(folder).and_then(
        [&](const Folder& target) { return copy_inputs(*script, target); }));
  }
  options.output_folder = folder;
  options.run.keeps_files = true;
  options.run.seed.reset();
  NPURIG_ASSIGN(std::vector reports, run_all({&order, 1}, options));
  if (reports[0].status == engine::Status::kPassed)
    return fail("{} failed once, and then passed when it was replayed", printable(order.path));
  if (reports[0].status == engine::Status::kInvalid) return fail("{}", reports[0].problems[0]);
  return std::move(reports[0]);
}

}  // namespace npurig::search
