#include "scenarios/engine/stream_steps.h"

#include "emulator/device/dump_config.h"
#include "emulator/device/streams.h"
#include "scenarios/engine/children.h"
#include "scenarios/engine/models.h"
#include "scenarios/engine/tensors.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

constexpr std::uint32_t kDefaultCapacity = 128;

template <class Step>
std::int32_t timeout_of(const Step& step) {
  return step.has_timeout_ms() ? static_cast<std::int32_t>(step.timeout_ms()) : -1;
}

// Its items borrow the bytes of the tensors.
class Dataset {
 public:
  explicit Dataset(Cann& cann) : cann_(cann), handle_(cann.acltdtCreateDataset()) {}
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;
  ~Dataset() {
    for (acltdtDataItem* item : items_) cann_.acltdtDestroyDataItem(item);
    if (handle_ != nullptr) cann_.acltdtDestroyDataset(handle_);
  }

  Result<> add(acltdtTensorType kind, const TensorView& tensor) {
    acltdtDataItem* item = cann_.acltdtCreateDataItem(
        kind, tensor.shape.empty() ? nullptr : tensor.shape.data(), tensor.shape.size(),
        kind == ACL_TENSOR_DATA_TENSOR ? static_cast<aclDataType>(acl_number(tensor.type))
                                       : ACL_BOOL,
        const_cast<std::byte*>(tensor.data.data()), tensor.data.size());
    if (item == nullptr) return fail("acltdtCreateDataItem returned null");
    items_.push_back(item);
    return NPURIG_CALL(cann_, acltdtAddDataItem, handle_, item);
  }

  Result<> send(acltdtChannelHandle* channel, std::int32_t timeout_ms) {
    return NPURIG_CALL(cann_, acltdtSendTensor, channel, handle_, timeout_ms);
  }

 private:
  Cann& cann_;
  acltdtDataset* handle_;
  std::vector<acltdtDataItem*> items_;
};

}  // namespace

Result<acltdtChannelHandle*> StreamSteps::channel_for(const scenario::TdtSend& step) {
  if (const auto known = channels_.find(step.channel()); known != channels_.end())
    return known->second;
  NPURIG_TRY(actor_.open_device());
  acltdtChannelHandle* channel = actor_.cann().acltdtCreateChannelWithCapacity(
      actor_.device(), step.channel().c_str(),
      step.has_capacity() ? step.capacity() : kDefaultCapacity);
  if (channel == nullptr) return fail("cannot create the channel {}", quote(step.channel()));
  // From now on, a dataset that nobody takes is a finding.
  if (actor_.stage().lab == nullptr)
    NPURIG_TRY(link().await_channel(actor_.device(), step.channel()));
  return channels_[step.channel()] = channel;
}

Result<Action> StreamSteps::prepare_send(const scenario::TdtSend& step) {
  const auto tensors = std::make_shared<std::vector<Tensor>>();
  NPURIG_ASSIGN(*tensors, make_tensors(step.tensor(), actor_.stage().script.folder));
  return [this, &step, tensors]() -> Result<> {
    NPURIG_ASSIGN(acltdtChannelHandle * channel, channel_for(step));
    if (!tensors->empty()) {
      Dataset batch(actor_.cann());
      for (const Tensor& tensor : *tensors)
        NPURIG_TRY(batch.add(ACL_TENSOR_DATA_TENSOR, tensor.view()));
      NPURIG_TRY(batch.send(channel, timeout_of(step)));
    }
    if (!step.end_of_sequence()) return {};
    Dataset marker(actor_.cann());
    NPURIG_TRY(marker.add(ACL_TENSOR_DATA_END_OF_SEQUENCE, {}));
    return marker.send(channel, timeout_of(step));
  };
}

Result<> StreamSteps::open_stream() {
  if (stream_ != nullptr) return {};
  NPURIG_TRY(actor_.open_device());
  return NPURIG_CALL(actor_.cann(), aclrtCreateStream, &stream_);
}

Result<> StreamSteps::run_model(const scenario::RunModel& step) {
  NPURIG_TRY(open_stream());
  if (step.has_op_timeout_ms()) {
    NPURIG_TRY(NPURIG_CALL(actor_.cann(), aclrtSetOpExecuteTimeOutWithMs, step.op_timeout_ms()));
  }
  // No ABI call of ours loads a model, so the rig puts it on the stream.
  device::Txn txn(link().caller());
  const device::Index stream = resolve_stream(txn, stream_);
  if (stream == 0) return fail("the actor's stream is gone");
  const int code =
      submit_work(txn, stream,
                  {.kind = device::WorkKind::kModel,
                   .number = steps_of(step),
                   .model = model_number(actor_.stage().script.scenario, step.model())});
  if (code != 0)
    return Failure(Error{"the stream refused the model with " + abi::describe_code(code), code});
  has_work_ = true;
  return {};
}

Result<> StreamSteps::synchronize(const scenario::Synchronize& step) {
  NPURIG_TRY(open_stream());
  Result<> result =
      NPURIG_CALL(actor_.cann(), aclrtSynchronizeStreamWithTimeout, stream_, timeout_of(step));
  has_work_ = !result && result.error().code == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
  if (result) return {};
  if (const char* cause = actor_.cann().aclGetRecentErrMsg()) result.error().message = cause;
  return result;
}

Result<> StreamSteps::set_dump(const std::string& json) {
  NPURIG_TRY(actor_.open_device());
  NPURIG_ASSIGN(const device::DumpConfig config, device::parse_dump_config(json, 0));
  if (!config.path.empty()) NPURIG_TRY(Folder::create(config.path));
  NPURIG_ASSIGN(const Descriptor file, file_in_memory(json));
  Result<> started = check_code(abi::Function::aclmdlInitDump, actor_.cann().aclmdlInitDump());
  if (!started && started.error().code != ACL_ERROR_REPEAT_INITIALIZE) return started;
  return NPURIG_CALL(actor_.cann(), aclmdlSetDump, path_of(file).c_str());
}

Result<> StreamSteps::synchronize_if_needed() { return has_work_ ? synchronize({}) : Result<>(); }

Result<> StreamSteps::finish() {
  if (stream_ != nullptr) NPURIG_TRY(NPURIG_CALL(actor_.cann(), aclrtDestroyStream, stream_));
  for (const auto& [name, channel] : channels_)
    NPURIG_TRY(NPURIG_CALL(actor_.cann(), acltdtDestroyChannel, channel));
  return {};
}

}  // namespace npurig::engine
