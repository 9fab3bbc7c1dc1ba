#include <memory>
#include <utility>

#include "system/tdt/consumers.h"
#include "system/tensor/npy.h"

namespace npurig::tdt {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr unsigned kReadOnly = 0400;

void replace_all(std::string& text, std::string_view mark, std::string_view value) {
  for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos; at += value.size()) {
    text.replace(at, mark.size(), value);
  }
}

class TensorDump {
 public:
  TensorDump(Folder folder, TensorDumpOptions options)
      : folder_(std::move(folder)), options_(std::move(options)) {}

  Result<> take(const Output& output) {
    if (output.name == kNextStepName) {
      ++step_;
      return {};
    }
    if (output.name.empty()) return fail("the output has no name to make a file name from");
    if (output.has_string()) return fail("the output holds a string, which cannot be dumped");
    NPURIG_TRY(Folder::check_name(output.name));
    if (!options_.steps.contains(step_)) return {};
    const std::string stem = stem_of(output.name);
    for (const Tensor& tensor : output.items) NPURIG_TRY(write(stem, tensor));
    return {};
  }

 private:
  [[nodiscard]] std::string stem_of(std::string_view name) const {
    if (name.ends_with(kSuffix)) name.remove_suffix(kSuffix.size());
    std::string stem(name);
    replace_all(stem, "{step}", fmt::format("step{}", step_));
    replace_all(stem, "{rank}", fmt::format("rank{}", options_.rank));
    return stem;
  }

  Result<> write(std::string_view stem, const Tensor& tensor) {
    for (;; ++next_id_) {
      const std::string name =
          fmt::format("{}_{}_{}{}", stem, info(tensor.type).name, next_id_, kSuffix);
      if (folder_.contains(name)) continue;
      NPURIG_ASSIGN(NewFile file, folder_.new_file(name, kReadOnly));
      NPURIG_TRY(write_npy(tensor.view(), file));
      Result<> committed = file.commit();
      // Another process that dumps to this folder may have taken the name meanwhile.
      if (!committed && folder_.contains(name)) continue;
      if (committed) ++next_id_;
      return committed;
    }
  }

  Folder folder_;
  TensorDumpOptions options_;
  std::uint64_t step_ = 0;
  std::uint64_t next_id_ = 0;
};

}  // namespace

Consumer dump_to_npy(Folder folder, TensorDumpOptions options) {
  return [dump = std::make_shared<TensorDump>(std::move(folder), std::move(options))](
             const Output& output) { return dump->take(output); };
}

}  // namespace npurig::tdt
