// An event whose sender waits for a reply, which is itself an ordinary event.
#pragma once

#include "emulator/device/events.h"

namespace npurig::device {

// Writes the return address over the first 8 bytes of the message, submits it and waits. Success
// says only that a reply came. Requires: a valid event with a message of at least 8 bytes.
drvError_t submit_and_wait(Caller& caller, std::uint32_t device, event_summary& event,
                           int timeout_ms, event_reply& reply);

// The event that answers `request`, with `body` as its message. Requires: the request's message has
// at least 8 bytes.
event_summary reply_to(const event_info& request, event_proc_result& body);

}  // namespace npurig::device
