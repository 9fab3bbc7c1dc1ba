#include "scenarios/engine/models.h"

#include <algorithm>
#include <map>
#include <set>

#include "proto/device_script.pb.h"
#include "scenarios/engine/field_checks.h"
#include "scenarios/engine/tensors.h"
#include "system/base/text.h"
#include "system/tensor/layout.h"

namespace npurig::engine {
namespace {

using DeviceTensors = google::protobuf::RepeatedPtrField<device_script::Tensor>;

constexpr std::uint64_t kMostTensorBytes = std::uint64_t{1} << 30;

Result<> check_op(const scenario::Op& op, const std::string& folder, const Place& place,
                  TensorRoom& room) {
  if (op.name().empty()) return place.fail("an op needs a name");
  NPURIG_TRY(check_range(place, "duration_us", op.duration_us(), 0, kLongestTimeMs * 1000));
  if (!op.format().empty() && !format_from_name(op.format())) {
    return place.at("format").fail("{} is no format{}", quote(op.format()),
                                   suggest(op.format(), names_in(formats(), &FormatInfo::name)));
  }
  NPURIG_TRY(check_tensors(op.input(), folder, place, "input", &room));
  NPURIG_TRY(check_tensors(op.output(), folder, place, "output", &room));
  if (!op.has_get_next()) return {};
  const Place get_next = place.at("get_next");
  for (int i = 0; i < op.get_next().batch_size(); ++i) {
    NPURIG_TRY(check_tensors(op.get_next().batch(i).tensor(), folder, get_next.at("batch", i),
                             "tensor", &room));
  }
  return check_channel_name(op.get_next().channel(), get_next);
}

// The order in which a scenario gives the shape of a tensor that is stored in a blocked format.
Format plain_format_of(Format stored) {
  if (stored == Format::kFractalNz) return Format::kNd;
  return stored == Format::kNdc1hwc0 || stored == Format::kFractalZ3d ? Format::kNcdhw
                                                                      : Format::kNchw;
}

class Compiler {
 public:
  explicit Compiler(const std::string& folder) : folder_(folder) {}

  Result<> compile(const scenario::Op& spec, device_script::Op& op) {
    op.set_name(spec.name());
    op.set_type(spec.has_get_next() ? "GetNext" : spec.name());
    if (!spec.type().empty()) op.set_type(spec.type());
    op.set_duration_us(spec.duration_us());
    op.set_overflows(spec.overflows());
    op.set_channel(spec.get_next().channel());
    for (const auto& batch : spec.get_next().batch()) {
      NPURIG_TRY(compile(batch.tensor(), Format::kNd, *op.add_expected()->mutable_tensor()));
    }
    const Format format = format_from_name(spec.format()).value_or(Format::kNd);
    NPURIG_TRY(compile(spec.input(), format, *op.mutable_input()));
    return compile(spec.output(), format, *op.mutable_output());
  }

 private:
  Result<> compile(const TensorSpecs& specs, Format format, DeviceTensors& tensors) {
    for (const scenario::Tensor& spec : specs) {
      NPURIG_ASSIGN(Tensor plain, make_tensor(spec, folder_));
      device_script::Tensor& tensor = *tensors.Add();
      tensor.set_type(static_cast<std::uint32_t>(plain.type));
      tensor.set_format(static_cast<std::int32_t>(format));
      tensor.mutable_original_shape()->Assign(plain.shape.begin(), plain.shape.end());
      *tensor.mutable_shape() = tensor.original_shape();
      if (is_blocked(format)) {
        NPURIG_ASSIGN(const Layout layout, Layout::create({.type = plain.type,
                                                           .stored = format,
                                                           .plain = plain_format_of(format),
                                                           .shape = plain.shape}));
        tensor.mutable_shape()->Assign(layout.stored_shape().begin(), layout.stored_shape().end());
        plain.data = layout.pack(plain.data.view());
      }
      total_bytes_ += plain.data.size();
      if (total_bytes_ > kMostTensorBytes)
        return fail("the tensors of all models have more than 1 GiB with their padding");
      tensor.set_data(std::string(text_of(plain.data.view())));
    }
    return {};
  }

  const std::string& folder_;
  std::uint64_t total_bytes_ = 0;
};

}  // namespace

Result<> check_model_name(const scenario::Scenario& scenario, const std::string& name,
                          const Place& block) {
  if (std::cmp_less(model_number(scenario, name), scenario.model_size())) return {};
  return block.at("model").fail("no model is named {}{}", quote(name),
                                suggest(name, names_in(scenario.model(), &scenario::Model::name)));
}

Result<> check_models(const Script& script) {
  const scenario::Scenario& scenario = script.scenario;
  std::set<std::string_view> names;
  TensorRoom room{.owner = "all models", .limit_gib = kMostTensorBytes >> 30};
  for (int i = 0; i < scenario.model_size(); ++i) {
    const scenario::Model& model = scenario.model(i);
    const Place place = script.root->at("model", i);
    if (model.name().empty() || !names.insert(model.name()).second) {
      return place.at("name").fail("a model needs a name that no other has");
    }
    if (model.op().empty()) return place.fail("a model needs an op");
    for (int j = 0; j < model.op_size(); ++j)
      NPURIG_TRY(check_op(model.op(j), script.folder, place.at("op", j), room));
  }
  std::size_t launches = 0;
  for (int i = 0; i < scenario.program_stream_size(); ++i) {
    const Place stream = script.root->at("program_stream", i);
    if (scenario.program_stream(i).launch().empty()) return stream.fail("give a launch");
    for (int j = 0; j < scenario.program_stream(i).launch_size(); ++j) {
      const auto& launch = scenario.program_stream(i).launch(j);
      const Place place = stream.at("launch", j);
      if (++launches > device::kMaxScriptedLaunches)
        return place.fail("there are more than {} launches; use repeat",
                          device::kMaxScriptedLaunches);
      NPURIG_TRY(check_model_name(scenario, launch.model(), place));
      NPURIG_TRY(check_range(place, "steps", steps_of(launch), 1, kMostRepeats));
      if (launch.has_repeat())
        NPURIG_TRY(check_range(place, "repeat", launch.repeat(), 1, kMostRepeats));
    }
  }
  return {};
}

Result<> check_models_are_run(const Script& script) {
  std::map<std::string_view, double> steps;
  const auto count = [&](const auto& launch, std::uint64_t repeat) {
    steps[launch.model()] +=
        static_cast<double>(steps_of(launch) * std::max<std::uint64_t>(repeat, 1));
  };
  for (const scenario::Actor& actor : script.scenario.actor()) {
    for (const scenario::Step& step : actor.step()) count(step.run_model(), step.repeat());
  }
  for (const scenario::ProgramStream& stream : script.scenario.program_stream()) {
    for (const auto& launch : stream.launch()) count(launch, launch.repeat());
  }
  for (int i = 0; i < script.scenario.model_size(); ++i) {
    const scenario::Model& model = script.scenario.model(i);
    if (!steps.contains(model.name()))
      return script.root->at("model", i).fail("no run_model or launch runs this model");
    for (int j = 0; j < model.op_size(); ++j) {
      if (model.op(j).get_next().batch_size() <= steps[model.name()]) continue;
      return script.root->at("model", i)
          .at("op", j)
          .fail("it expects more batches than the model runs steps");
    }
  }
  return {};
}

std::uint32_t model_number(const scenario::Scenario& scenario, const std::string& name) {
  return static_cast<std::uint32_t>(
      std::ranges::find(scenario.model(), name, &scenario::Model::name) - scenario.model().begin());
}

Result<std::string> compile_models(const Script& script) {
  device_script::Script compiled;
  Compiler compiler(script.folder);
  for (int i = 0; i < script.scenario.model_size(); ++i) {
    const scenario::Model& spec = script.scenario.model(i);
    device_script::Model& model = *compiled.add_model();
    model.set_name(spec.name());
    model.set_id(spec.id());
    for (int j = 0; j < spec.op_size(); ++j) {
      if (const Result<> done = compiler.compile(spec.op(j), *model.add_op()); !done) {
        return script.root->at("model", i).at("op", j).fail("{}", done.error().message);
      }
    }
  }
  return compiled.SerializeAsString();
}

void add_scripted_launches(const scenario::Scenario& scenario, device::State& state) {
  for (const scenario::ProgramStream& stream : scenario.program_stream()) {
    for (const auto& spec : stream.launch()) {
      device::ScriptedLaunch& launch = state.scripted_launches.at(state.scripted_launch_count++);
      launch.stream = stream.stream();
      launch.model = model_number(scenario, spec.model());
      launch.steps = steps_of(spec);
      // Without data to wait for, it would race with the program's setting up.
      launch.on_demand = std::ranges::none_of(scenario.model(static_cast<int>(launch.model)).op(),
                                              &scenario::Op::has_get_next);
      launch.count = std::max<std::uint64_t>(spec.repeat(), 1);
    }
  }
}

device::Nanos time_of_models(const scenario::Scenario& scenario) {
  constexpr double kTimeoutWithDumpS = 1091;
  constexpr double kLongestS = 1e9;
  double seconds = 0;
  for (const scenario::Actor& actor : scenario.actor()) {
    for (const scenario::Step& step : actor.step()) {
      if (step.has_set_dump()) seconds += kTimeoutWithDumpS;
      if (!step.has_run_model()) continue;
      const scenario::RunModel& run = step.run_model();
      double round_s = run.op_timeout_ms() / 1e3;
      for (const scenario::Op& op :
           scenario.model(static_cast<int>(model_number(scenario, run.model()))).op()) {
        round_s += static_cast<double>(op.duration_us()) / 1e6 * static_cast<double>(steps_of(run));
      }
      seconds += round_s * static_cast<double>(std::max<std::uint64_t>(step.repeat(), 1));
    }
  }
  return std::chrono::ceil<device::Nanos>(
      std::chrono::duration<double>(std::min(seconds, kLongestS)));
}

}  // namespace npurig::engine
