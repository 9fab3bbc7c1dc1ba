#include "scenarios/engine/tdt_host_steps.h"

#include <sstream>

#include "scenarios/engine/tensors.h"
#include "system/base/text.h"
#include "system/tdt/consumers.h"

namespace npurig::engine {
namespace {

constexpr std::size_t kItemsDescribed = 4;

std::string describe(const tdt::Output& output) {
  std::string items;
  for (std::size_t i = 0; i < std::min(output.items.size(), kItemsDescribed); ++i) {
    const Tensor& item = output.items[i];
    items += i == 0 ? " with " : ", ";
    items += item.type == DataType::kString ? quote(text_of(item.data.view()))
                                            : npurig::describe(item.type, item.shape);
  }
  return fmt::format("the output {}{}{}", quote(output.name), items,
                     output.items.size() > kItemsDescribed ? ", ..." : "");
}

std::string describe(const tdt::Problem& problem) {
  return fmt::format(
      "a problem{}: {}",
      problem.output_name.empty() ? "" : " with the output " + quote(problem.output_name),
      problem.error.message);
}

std::string describe(const tl::expected<tdt::Output, tdt::Problem>& delivery) {
  return delivery ? describe(*delivery) : describe(delivery.error());
}

Result<tdt::Consumer> print_to_text_file(const Folder& folder, const std::string& name) {
  NPURIG_ASSIGN(Descriptor opened, folder.new_log(name));
  return [file = std::make_shared<Descriptor>(std::move(opened)),
          name](tdt::Output output) -> Result<> {
    std::ostringstream text;
    NPURIG_TRY(tdt::print_to_stream(text)(std::move(output)));
    return write_all(file->get(), bytes_of(text.view()), name);
  };
}

Result<> compare_total(std::string_view name, bool is_given, std::uint64_t expected,
                       std::uint64_t actual) {
  if (!is_given || expected == actual) return {};
  return fail("expected {}: {}, but got {}", name, expected, actual);
}

}  // namespace

TdtHostSteps::TdtHostSteps(Actor& actor)
    : actor_(actor),
      arrival_(actor.scheduler()),
      receiver_(actor.cann(), actor.scheduler(), [this](const tdt::Problem& problem) {
        deliver(problem.channel, tl::unexpected(problem));
      }) {}

void TdtHostSteps::deliver(const std::string& channel, Delivery delivery) {
  {
    const std::scoped_lock lock(mutex_);
    if (!delivery && delivery.error().kind == tdt::Problem::Kind::kReceiveFailed &&
        inboxes_[channel].ignores_failed_calls)
      return;
    inboxes_[channel].deliveries.push_back(std::move(delivery));
  }
  arrival_.notify();
}

Result<TdtHostSteps::Delivery> TdtHostSteps::take(const std::string& channel) {
  const auto is_settled = [&] {
    const std::scoped_lock lock(mutex_);
    return !inboxes_[channel].deliveries.empty() || !inboxes_[channel].open;
  };
  arrival_.wait_until(is_settled, fmt::format("an output on the channel {}", quote(channel)));
  const std::scoped_lock lock(mutex_);
  std::deque<Delivery>& deliveries = inboxes_[channel].deliveries;
  if (deliveries.empty())
    return fail("the channel {} is not open, and delivered nothing more", quote(channel));
  Result<Delivery> delivery(tl::in_place, std::move(deliveries.front()));
  deliveries.pop_front();
  return delivery;
}

Result<tdt::Consumer> TdtHostSteps::make_consumer(const scenario::TdtListen& step) {
  const Folder& files = actor_.stage().output;
  auto keep = [this, channel = step.channel()](tdt::Output output) -> Result<> {
    deliver(channel, std::move(output));
    return {};
  };
  switch (step.consumer_case()) {
    case scenario::TdtListen::kDump: {
      NPURIG_ASSIGN(Folder folder,
                    files.subfolder(step.dump().folder().empty() ? "." : step.dump().folder()));
      NPURIG_ASSIGN(StepList steps, StepList::parse(step.dump().steps()));
      return tdt::dump_to_npy(std::move(folder),
                              {.rank = step.dump().rank(), .steps = std::move(steps)});
    }
    case scenario::TdtListen::kPrintText: return print_to_text_file(files, step.print_text());
    case scenario::TdtListen::kPrintFile: return tdt::print_to_file(files, step.print_file());
    case scenario::TdtListen::kSummary:
      return tdt::summarize(*tdt::summary_kind_of(step.channel()),
                            [keep](std::string tag, Tensor tensor) {
                              tdt::Output output{.name = std::move(tag)};
                              output.items.push_back(std::move(tensor));
                              return keep(std::move(output));
                            });
    case scenario::TdtListen::kReport:
      return tdt::report([keep] { return keep({.name = "report"}); });
    case scenario::TdtListen::CONSUMER_NOT_SET: break;
  }
  return keep;
}

Result<> TdtHostSteps::listen(const scenario::TdtListen& step) {
  NPURIG_TRY(actor_.open_device());
  tdt::ChannelOptions options{.name = step.channel(), .device = actor_.device()};
  if (step.has_capacity()) options.capacity = step.capacity();
  if (step.has_max_output_bytes()) options.max_output_bytes = step.max_output_bytes();
  NPURIG_ASSIGN(tdt::Consumer consumer, make_consumer(step));
  {
    const std::scoped_lock lock(mutex_);
    inboxes_[step.channel()].ignores_failed_calls = step.ignore_failed_calls();
  }
  NPURIG_TRY(receiver_.open(options, std::move(consumer)));
  const std::scoped_lock lock(mutex_);
  inboxes_[step.channel()].open = true;
  return {};
}

Result<Action> TdtHostSteps::prepare_expect(const scenario::TdtExpect& step) {
  NPURIG_ASSIGN(auto tensors, make_tensors(step.tensor(), actor_.stage().script.folder));
  return [this, &step,
          expected = std::make_shared<std::vector<Tensor>>(std::move(tensors))]() -> Result<> {
    NPURIG_ASSIGN(const Delivery output, take(step.channel()));
    if (!output || (step.has_name() && output->name != step.name())) {
      return fail("expected {}, but got {}",
                  step.has_name() ? "the output " + quote(step.name()) : "an output",
                  describe(output));
    }
    if (expected->empty()) return {};
    const Result<> compared = compare_tensors("item", views_of(*expected), views_of(output->items));
    if (!compared)
      return fail_in(fmt::format("the output {}", quote(output->name)), compared.error());
    return {};
  };
}

Result<> TdtHostSteps::expect_problem(const scenario::TdtExpectProblem& step) {
  NPURIG_ASSIGN(const Delivery delivery, take(step.channel()));
  const std::string text = describe(delivery);
  if (!delivery && text.find(step.contains()) != std::string::npos) {
    return {};
  }
  return fail("expected a problem that mentions {}, but got {}", quote(step.contains()), text);
}

Result<> TdtHostSteps::stop(const scenario::TdtStop& step) {
  const Nanos limit =
      step.has_drain_ms() ? std::chrono::milliseconds(step.drain_ms()) : tdt::kDefaultDrainLimit;
  NPURIG_ASSIGN(const tdt::ChannelTotals totals, receiver_.stop(step.channel(), limit));
  {
    const std::scoped_lock lock(mutex_);
    inboxes_[step.channel()].open = false;
  }
  NPURIG_TRY(compare_total("delivered", step.has_delivered(), step.delivered(), totals.delivered));
  NPURIG_TRY(compare_total("dropped", step.has_dropped(), step.dropped(), totals.dropped));
  NPURIG_TRY(compare_total("entries_lost", step.has_entries_lost(), step.entries_lost(),
                           totals.entries_lost));
  return compare_total("ends_of_sequence", step.has_ends_of_sequence(), step.ends_of_sequence(),
                       totals.ends_of_sequence);
}

Result<> TdtHostSteps::finish() {
  receiver_.stop_all();
  for (const auto& [channel, inbox] : inboxes_) {
    if (inbox.deliveries.empty()) continue;
    return fail(
        "the channel {} delivered {} that no step expected; the first is {} (add a {} step)",
        quote(channel), count_of(inbox.deliveries.size(), "thing"),
        describe(inbox.deliveries.front()),
        inbox.deliveries.front() ? "tdt_expect" : "tdt_expect_problem");
  }
  return {};
}

}  // namespace npurig::engine
