#include "emulator/device/routes.h"

#include <algorithm>
#include <map>
#include <set>

#include "emulator/device/events.h"
#include "emulator/device/findings.h"
#include "emulator/device/mbuf_records.h"
#include "emulator/device/tables.h"

namespace npurig::device {
namespace {

// Each source with its targets. Keyed by id, so that the order owes nothing to the reuse of rows.
using Graph =
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::pair<Index, std::vector<Index>>>;

Graph graph_of(const State& state) {
  Graph graph;
  for_each_in(state.routes, state.live_routes, [&](const Route& route) {
    const Queue& source = state.queues[route.source];
    auto& [index, targets] = graph[{source.device, source.id}];
    index = route.source;
    targets.push_back(route.target);
  });
  return graph;
}

bool reaches(const State& state, Index from, Index to) {
  const Graph graph = graph_of(state);
  std::set<Index> seen{from};
  for (std::vector<Index> open{from}; !open.empty();) {
    const Queue& queue = state.queues[open.back()];
    open.pop_back();
    const auto found = graph.find({queue.device, queue.id});
    if (found == graph.end()) continue;
    std::ranges::copy_if(found->second.second, std::back_inserter(open),
                         [&](Index next) { return seen.insert(next).second; });
  }
  return seen.contains(to);
}

Index find_route(const State& state, Index source, Index target) {
  return find_in(state.routes, state.live_routes, [&](const Route& route) {
    return route.source == source && route.target == target;
  });
}

void remove_route(Txn& txn, Index route) {
  State& state = txn.state();
  txn.subtract(state.queues[state.routes[route].source].route_count, 1);
  txn.subtract(state.queues[state.routes[route].target].route_count, 1);
  unlink(txn, state.routes, state.live_routes, route);
  release(txn, state.routes, route);
  txn.notify(state.routing_bell);
  txn.commit();
}

// Every target but the last gets a new reference to the payload.
void forward_one(Txn& txn, Index source, const std::vector<Index>& targets) {
  const Index entry = pop_entry(txn, source);
  take_ownership(txn, entry);
  for (const Index target : targets) {
    const bool has_record = strike(txn, Point::kRouteForward,
                                   {.device = txn.state().queues[target].device, .queue = target})
                                .with(kExhaust) == nullptr;
    const Index passed = !has_record                ? 0
                         : target == targets.back() ? entry
                                                    : copy_chain(txn, entry);
    if (passed == 0) {
      report(txn, Severity::kWarning, "entry not forwarded", txn.state().queues[source].made,
             fmt::format("there was no memory to pass an entry on to {}",
                         describe(txn.state().queues[target])));
      if (target == targets.back()) free_owned(txn, entry);
      continue;
    }
    disown(txn, passed);
    push_entry(txn, target, passed);
    txn.commit();
  }
}

}  // namespace

bool bind_route(Caller& caller, std::uint32_t device, RouteEnds ends) {
  Txn txn(caller);
  State& state = txn.state();
  const Index source = find_queue(txn, {device, ends.source}).index;
  const Index target = find_queue(txn, {device, ends.target}).index;
  if (source == 0 || target == 0 ||
      state.queues[source].local != state.queues[target].local.get() ||
      reaches(state, target, source)) {
    return false;
  }
  if (find_route(state, source, target) != 0) return true;
  if (!state.has_router && !request_service(txn, Service::kRoutes, {})) return false;
  txn.set(state.has_router, true);
  const Index index = acquire(txn, state.routes);
  if (index == 0) return false;
  state.routes[index].source.initialize(source);
  state.routes[index].target.initialize(target);
  push_back(txn, state.routes, state.live_routes, index);
  txn.add(state.queues[source].route_count, 1);
  txn.add(state.queues[target].route_count, 1);
  txn.notify(state.routing_bell);
  return true;
}

void unbind_route(Caller& caller, std::uint32_t device, RouteEnds ends) {
  Txn txn(caller);
  const Index source = find_queue(txn, {device, ends.source}).index;
  const Index target = find_queue(txn, {device, ends.target}).index;
  if (const Index route = find_route(txn.state(), source, target)) remove_route(txn, route);
}

std::vector<RouteEnds> list_routes(Caller& caller, std::uint32_t device) {
  Txn txn(caller);
  const State& state = txn.state();
  std::vector<RouteEnds> routes;
  for_each_in(state.routes, state.live_routes, [&](const Route& route) {
    const RouteEnds ends{state.queues[route.source].id, state.queues[route.target].id};
    if (find_queue(txn, {device, ends.source}).index == route.source) routes.push_back(ends);
  });
  return routes;
}

bool forward_entries(Txn& txn) {
  const State& state = txn.state();
  bool moved = false;
  for (const auto& [key, links] : graph_of(state)) {
    const auto& [source, targets] = links;
    if (state.queues[source].entries.size == 0 ||
        std::ranges::any_of(targets, [&](Index target) { return is_full(state.queues[target]); })) {
      continue;
    }
    drop_expired(txn, source);
    forward_one(txn, source, targets);
    moved = true;
  }
  // With nothing moved the lock is kept, so that the caller's wait misses no change.
  if (!moved) return false;
  empty_trash(txn, txn.caller().process);
  txn.end_step();
  return true;
}

void remove_routes_of(Txn& txn, Index queue) {
  const State& state = txn.state();
  const auto touches_it = [&](const Route& route) {
    return route.source == queue || route.target == queue;
  };
  while (state.queues[queue].route_count != 0)
    remove_route(txn, find_in(state.routes, state.live_routes, touches_it));
}

}  // namespace npurig::device
