#include "scenarios/search/edits.h"

#include <map>
#include <set>

#include "scenarios/engine/script.h"

namespace npurig::search {
namespace {

using engine::for_each_message;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using scenario::Scenario;

// The pairs grow with the square of this.
constexpr std::size_t kMostStepsForPairs = 24;

// The names that tie a block to others: of outputs, channels, ops, marks and handles.
std::set<std::string> names_in(const Message& block) {
  static const std::set<std::string> kFields = {
      "name",  "channel", "op",         "mark",     "wait_for", "bind", "use",
      "after", "until",   "hold_until", "tdt_take", "model",    "join"};
  std::set<std::string> names;
  for_each_message(const_cast<Message&>(block), [&](const Message& message) {
    std::vector<const FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    for (const FieldDescriptor* field : fields) {
      const bool is_parameter = field->full_name() == "npurig.scenario.Argument.name";
      if (field->type() != FieldDescriptor::TYPE_STRING || field->is_repeated() || is_parameter ||
          !kFields.contains(field->name()))
        continue;
      names.insert(message.GetReflection()->GetString(message, field));
    }
  });
  return names;
}

template <class Blocks>
void erase_naming(Blocks& blocks, const std::string& name) {
  blocks.erase(std::remove_if(blocks.begin(), blocks.end(),
                              [&](const Message& block) { return names_in(block).contains(name); }),
               blocks.end());
}

// Runs of halves, quarters and so on, from the end, since later steps need earlier ones.
template <class Take>
void add_removals(std::vector<Edit>& edits, int count, int size, Take take) {
  for (int end = count; end > 0 && size <= count; end -= size) {
    const int start = std::max(end - size, 0);
    edits.emplace_back(
        [=](Scenario& scenario) { take(scenario)->DeleteSubrange(start, end - start); });
  }
}

void add_block_removals(std::vector<Edit>& edits, const Scenario& scenario) {
  add_removals(edits, scenario.actor_size(), 1, [](Scenario& s) { return s.mutable_actor(); });
  for (int size = 1 << 20; size > 0; size /= 2) {
    for (int i = 0; i < scenario.actor_size(); ++i) {
      add_removals(edits, scenario.actor(i).step_size(), size,
                   [i](Scenario& s) { return s.mutable_actor(i)->mutable_step(); });
    }
    add_removals(edits, scenario.fault_size(), size, [](Scenario& s) { return s.mutable_fault(); });
    add_removals(edits, scenario.expect_size(), size,
                 [](Scenario& s) { return s.mutable_expect(); });
  }
  add_removals(edits, scenario.model_size(), 1, [](Scenario& s) { return s.mutable_model(); });
  for (int i = 0; i < scenario.model_size(); ++i) {
    add_removals(edits, scenario.model(i).op_size(), 1,
                 [i](Scenario& s) { return s.mutable_model(i)->mutable_op(); });
  }
  add_removals(edits, scenario.env_size(), 1, [](Scenario& s) { return s.mutable_env(); });
  edits.emplace_back([](Scenario& s) { s.clear_device(); });
}

// Steps that can only go together, such as an output and its expectation, or a handle's two ends.
void add_linked_removals(std::vector<Edit>& edits, const Scenario& scenario) {
  std::set<std::string> names;
  std::vector<std::pair<int, int>> steps;
  for (int actor = 0; actor < scenario.actor_size(); ++actor) {
    for (int step = 0; step < scenario.actor(actor).step_size(); ++step) {
      names.merge(names_in(scenario.actor(actor).step(step)));
      steps.emplace_back(actor, step);
    }
  }
  for (const std::string& name : names) {
    edits.emplace_back([name](Scenario& s) {
      for (scenario::Actor& actor : *s.mutable_actor()) erase_naming(*actor.mutable_step(), name);
      erase_naming(*s.mutable_fault(), name);
      erase_naming(*s.mutable_expect(), name);
    });
  }
  for (std::size_t later = 1; later < steps.size() && steps.size() <= kMostStepsForPairs; ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      edits.emplace_back([pair = std::array{steps[later], steps[earlier]}](Scenario& s) {
        for (const auto& [actor, step] : pair)
          s.mutable_actor(actor)->mutable_step()->DeleteSubrange(step, 1);
      });
    }
  }
}

// Equal tensors, and equal counts of repeats, shrink together.
void add_reductions(std::vector<Edit>& edits, Scenario scenario) {
  std::map<std::string, int> tensors;  // With their ranks.
  std::set<std::uint64_t> repeats;
  for_each_message(scenario, [&](const Message& message) {
    const auto* tensor = dynamic_cast<const scenario::Tensor*>(&message);
    if (tensor != nullptr) tensors.emplace(tensor->SerializeAsString(), tensor->shape_size());
    const auto* step = dynamic_cast<const scenario::Step*>(&message);
    if (step != nullptr && step->repeat() > 1) repeats.insert(step->repeat());
  });
  for (const std::uint64_t count : repeats) {
    for (const std::uint64_t fewer : {std::uint64_t{1}, count / 2, count - 1}) {
      edits.emplace_back([=](Scenario& s) {
        for_each_message(s, [&](Message& message) {
          auto* step = dynamic_cast<scenario::Step*>(&message);
          if (step != nullptr && step->repeat() == count)
            fewer == 1 ? step->clear_repeat() : step->set_repeat(fewer);
        });
      });
    }
  }
  for (const auto& [encoded, rank] : tensors) {
    for (int choice = 0; choice < 2 * rank; ++choice) {
      edits.emplace_back([choice, wanted = encoded](Scenario& s) {
        for_each_message(s, [&](Message& message) {
          auto* tensor = dynamic_cast<scenario::Tensor*>(&message);
          if (tensor == nullptr || tensor->SerializeAsString() != wanted ||
              tensor->shape(choice / 2) < 2)
            return;
          tensor->set_shape(choice / 2, choice % 2 == 0 ? 1 : tensor->shape(choice / 2) / 2);
        });
      });
    }
  }
}

}  // namespace

std::vector<Edit> edits_of(const Scenario& scenario) {
  std::vector<Edit> edits;
  add_block_removals(edits, scenario);
  add_linked_removals(edits, scenario);
  add_reductions(edits, scenario);
  return edits;
}

}  // namespace npurig::search
