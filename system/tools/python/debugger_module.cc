// npurig._debugger: the Debugger in plain tuples, which dbg_services.py gives MindSpore's shapes.
// _debugger.pyi says what the tuples hold.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <mutex>
#include <shared_mutex>

#include "system/base/text.h"
#include "system/debugger/debugger.h"

namespace npurig::python {
namespace {

namespace py = pybind11;
using namespace debugger;
using Ids = std::optional<std::vector<std::uint32_t>>;
using NodeTuple = std::tuple<std::string, Ids, Ids, bool>;
using ParameterTuple = std::tuple<std::string, bool, double>;
using IdTuple =
    std::tuple<std::string, std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t, bool>;

template <class Exception, class T>
T value_or_raise(Result<T> result) {
  if (!result) throw Exception(printable(result.error().message));
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

py::tuple tuple_of(const Hit& hit) {
  py::list parameters;
  for (const Parameter& each : hit.parameters) {
    parameters.append(py::make_tuple(each.name, each.disabled, each.value, each.hit,
                                     each.actual_value.value_or(0)));
  }
  const TensorId& id = hit.tensor;
  return py::make_tuple(printable(id.node_name), id.slot, static_cast<int>(hit.condition),
                        hit.watchpoint_id, parameters, hit.error_code, id.rank_id, id.graph_id);
}

py::tuple tuple_of(const TensorFacts& facts) {
  const Statistics found = facts.statistics.value_or(Statistics{});
  const auto narrow = [](std::optional<long double> value) {
    return value ? std::optional(static_cast<double>(*value)) : std::nullopt;
  };
  return py::make_tuple(
      info(facts.type).name, facts.size_bytes, facts.shape, py::bytes(text_of(facts.data.view())),
      py::make_tuple(narrow(found.max), narrow(found.min), found.mean, found.count, found.negative,
                     found.positive, found.nan, found.negative_infinity, found.positive_infinity,
                     found.zero));
}

// Its lock is taken only while the interpreter's is released.
class Session {
 public:
  Session(const std::string& root, const std::string& net_name, std::uint64_t memory_limit_mib)
      : debugger_(value_or_raise<py::value_error>(
            Debugger::open(root, {.net_name = net_name, .memory_limit_mib = memory_limit_mib}))) {}

  void add_watchpoint(std::uint32_t id, int condition, const std::vector<NodeTuple>& nodes,
                      const std::vector<ParameterTuple>& parameters) {
    Watchpoint watchpoint{.condition = static_cast<Condition>(condition)};
    for (const auto& [name, ranks, graphs, is_output] : nodes) {
      watchpoint.nodes.push_back({name, ranks, graphs, is_output});
    }
    for (const auto& [name, disabled, value] : parameters) {
      watchpoint.parameters.push_back({name, disabled, value});
    }
    const py::gil_scoped_release released;
    const std::scoped_lock lock(watchpoints_);
    value_or_raise<py::value_error>(debugger_.add_watchpoint(id, std::move(watchpoint)));
  }

  void remove_watchpoint(std::uint32_t id) {
    const py::gil_scoped_release released;
    const std::scoped_lock lock(watchpoints_);
    debugger_.remove_watchpoint(id);
  }

  py::tuple check(std::uint32_t iteration, bool error_on_no_value) {
    const Report report = [&] {
      const py::gil_scoped_release released;
      const std::shared_lock lock(watchpoints_);
      return value_or_raise<std::runtime_error>(debugger_.check(iteration, error_on_no_value));
    }();
    py::list hits;
    for (const Hit& hit : report.hits) hits.append(tuple_of(hit));
    return py::make_tuple(hits, report.errors);
  }

  [[nodiscard]] double progress() const { return debugger_.progress(); }

  [[nodiscard]] py::list read(const std::string& what, const std::vector<IdTuple>& wanted) const {
    std::vector<TensorId> ids;
    ids.reserve(wanted.size());
    for (const auto& [name, slot, iteration, rank, graph, is_output] : wanted) {
      ids.push_back({name, slot, iteration, rank, graph, is_output});
    }
    std::vector<TensorAnswer> answers = [&] {
      const py::gil_scoped_release released;
      return what == "data"   ? debugger_.read_tensors(ids)
             : what == "base" ? debugger_.read_base(ids)
                              : debugger_.read_statistics(ids);
    }();
    py::list tensors;
    for (TensorAnswer& answer : answers) {
      // Each copy is freed as soon as Python has its own.
      const std::optional facts = value_or_raise<std::runtime_error>(std::move(answer));
      tensors.append(facts ? py::object(tuple_of(*facts)) : py::none());
    }
    return tensors;
  }

 private:
  Debugger debugger_;
  std::shared_mutex watchpoints_;
};

}  // namespace

// NOLINTNEXTLINE: the macro's own code.
PYBIND11_MODULE(_debugger, module) {
  py::class_<Session>(module, "Session")
      .def(py::init<const std::string&, const std::string&, std::uint64_t>())
      .def("add_watchpoint", &Session::add_watchpoint)
      .def("remove_watchpoint", &Session::remove_watchpoint)
      .def("check", &Session::check)
      .def("progress", &Session::progress)
      .def("read", &Session::read);
}

}  // namespace npurig::python
