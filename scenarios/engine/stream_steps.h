// Steps of a host that feeds datasets to the device and runs models on a stream.
#pragma once

#include <map>

#include "scenarios/engine/actor.h"

namespace npurig::engine {

class StreamSteps {
 public:
  explicit StreamSteps(Actor& actor) : actor_(actor) {}

  Result<Action> prepare_send(const scenario::TdtSend& step);
  Result<> run_model(const scenario::RunModel& step);
  Result<> synchronize(const scenario::Synchronize& step);
  Result<> set_dump(const std::string& json);

  // So that the error of a model that no step waited for is not lost.
  Result<> synchronize_if_needed();

  // Destroys the stream and the channels.
  Result<> finish();

 private:
  Result<> open_stream();
  Result<acltdtChannelHandle*> channel_for(const scenario::TdtSend& step);

  Actor& actor_;
  aclrtStream stream_ = nullptr;
  bool has_work_ = false;
  std::map<std::string, acltdtChannelHandle*> channels_;
};

}  // namespace npurig::engine
