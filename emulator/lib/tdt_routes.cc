// ACL calls for routes between queues, and for the objects that describe them.
#include "emulator/device/routes.h"
#include "emulator/lib/tdt_queue_mode.h"

namespace npurig::emulator {
namespace {

// Returns `use(device, list)`.
template <class Use>
aclError on_route_list(Client& client, const acltdtQueueRouteList* handle, Use use) {
  std::vector<Route>* list = client.session.route_lists.find(client, handle);
  if (list == nullptr) return ACL_ERROR_INVALID_PARAM;
  std::int32_t device = 0;
  const aclError error = find_queue_device(client, device);
  return error != ACL_SUCCESS ? error : use(static_cast<std::uint32_t>(device), *list);
}

}  // namespace

aclError Behaviour::acltdtBindQueueRoutes(acltdtQueueRouteList* routes) {
  return on_route_list(client_, routes, [&](std::uint32_t device, std::vector<Route>& list) {
    aclError result = ACL_SUCCESS;
    for (Route& route : list) {
      const bool bound = bind_route(client_, device, {route.source, route.target});
      route.status = bound ? ACL_TDT_QUEUE_ROUTE_BIND : ACL_TDT_QUEUE_ROUTE_UNBIND;
      if (bound) continue;
      result = ACL_ERROR_FAILURE;
      client_.failure_cause =
          fmt::format("the route from {} to {} names no queue of this process, or closes a loop",
                      route.source, route.target);
    }
    return result;
  });
}

aclError Behaviour::acltdtUnbindQueueRoutes(acltdtQueueRouteList* routes) {
  return on_route_list(client_, routes, [&](std::uint32_t device, std::vector<Route>& list) {
    for (Route& route : list) {
      unbind_route(client_, device, {route.source, route.target});
      route.status = ACL_TDT_QUEUE_ROUTE_UNBIND;
    }
    return ACL_SUCCESS;
  });
}

aclError Behaviour::acltdtQueryQueueRoutes(const acltdtQueueRouteQueryInfo* query,
                                           acltdtQueueRouteList* routes) {
  const RouteQuery* wish = session_.route_queries.find(client_, query);
  if (wish == nullptr) return ACL_ERROR_INVALID_PARAM;
  return on_route_list(client_, routes, [&](std::uint32_t device, std::vector<Route>& list) {
    list.clear();
    if (wish->mode == ACL_TDT_QUEUE_ROUTE_QUERY_ABNORMAL) return ACL_SUCCESS;
    const bool by_source = wish->mode != ACL_TDT_QUEUE_ROUTE_QUERY_DST;
    const bool by_target = wish->mode != ACL_TDT_QUEUE_ROUTE_QUERY_SRC;
    if (!wish->mode || *wish->mode > ACL_TDT_QUEUE_ROUTE_QUERY_SRC_AND_DST ||
        (by_source && !wish->source) || (by_target && !wish->target)) {
      return ACL_ERROR_INVALID_PARAM;
    }
    for (const auto [source, target] : list_routes(client_, device)) {
      if ((by_source && wish->source != source) || (by_target && wish->target != target)) continue;
      list.push_back({source, target, ACL_TDT_QUEUE_ROUTE_BIND});
    }
    return ACL_SUCCESS;
  });
}

acltdtQueueRoute* Behaviour::acltdtCreateQueueRoute(uint32_t source, uint32_t target) {
  const auto [handle, route] = session_.routes.make(client_);
  route = {.source = source, .target = target};
  return handle;
}

aclError Behaviour::acltdtDestroyQueueRoute(const acltdtQueueRoute* route) {
  return session_.routes.destroy(client_, route);
}

aclError Behaviour::acltdtGetQueueRouteParam(const acltdtQueueRoute* route,
                                             acltdtQueueRouteParamType type, size_t size,
                                             size_t* written, void* value) {
  const Route* found = session_.routes.find(client_, route);
  if (found == nullptr) return ACL_ERROR_INVALID_PARAM;
  switch (type) {
    case ACL_TDT_QUEUE_ROUTE_SRC_UINT32: return write_value(found->source, size, written, value);
    case ACL_TDT_QUEUE_ROUTE_DST_UINT32: return write_value(found->target, size, written, value);
    case ACL_TDT_QUEUE_ROUTE_STATUS_INT32: return write_value(found->status, size, written, value);
  }
  return ACL_ERROR_INVALID_PARAM;
}

acltdtQueueRouteList* Behaviour::acltdtCreateQueueRouteList() {
  const auto [handle, list] = session_.route_lists.make(client_);
  list.clear();
  return handle;
}

aclError Behaviour::acltdtDestroyQueueRouteList(const acltdtQueueRouteList* routes) {
  return session_.route_lists.destroy(client_, routes);
}

aclError Behaviour::acltdtAddQueueRoute(acltdtQueueRouteList* routes,
                                        const acltdtQueueRoute* route) {
  std::vector<Route>* list = session_.route_lists.find(client_, routes);
  const Route* found = session_.routes.find(client_, route);
  if (list == nullptr || found == nullptr) return ACL_ERROR_INVALID_PARAM;
  list->push_back(*found);
  return ACL_SUCCESS;
}

aclError Behaviour::acltdtGetQueueRoute(const acltdtQueueRouteList* routes, size_t index,
                                        acltdtQueueRoute* route) {
  const std::vector<Route>* list = session_.route_lists.find(client_, routes);
  Route* found = session_.routes.find(client_, route);
  if (list == nullptr || found == nullptr || index >= list->size()) return ACL_ERROR_INVALID_PARAM;
  *found = (*list)[index];
  return ACL_SUCCESS;
}

size_t Behaviour::acltdtGetQueueRouteNum(const acltdtQueueRouteList* routes) {
  const std::vector<Route>* list = session_.route_lists.find(client_, routes);
  return list == nullptr ? 0 : list->size();
}

acltdtQueueRouteQueryInfo* Behaviour::acltdtCreateQueueRouteQueryInfo() {
  const auto [handle, query] = session_.route_queries.make(client_);
  query = {};
  return handle;
}

aclError Behaviour::acltdtDestroyQueueRouteQueryInfo(const acltdtQueueRouteQueryInfo* query) {
  return session_.route_queries.destroy(client_, query);
}

aclError Behaviour::acltdtSetQueueRouteQueryInfo(acltdtQueueRouteQueryInfo* query,
                                                 acltdtQueueRouteQueryInfoParamType type,
                                                 size_t size, const void* value) {
  RouteQuery* found = session_.route_queries.find(client_, query);
  std::uint32_t number = 0;
  if (found == nullptr || type > ACL_TDT_QUEUE_ROUTE_QUERY_DST_ID_UINT32 ||
      read_value(value, size, number) != ACL_SUCCESS) {
    return ACL_ERROR_INVALID_PARAM;
  }
  *std::array{&found->mode, &found->source, &found->target}[type] = number;
  return ACL_SUCCESS;
}

}  // namespace npurig::emulator
