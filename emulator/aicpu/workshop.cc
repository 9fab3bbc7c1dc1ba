#include "emulator/aicpu/workshop.h"

#include <filesystem>

#include "acl/acl_dump.h"
#include "emulator/device/dump_link.h"
#include "emulator/device/faults.h"
#include "proto/device_script.pb.h"
#include "system/format/dump_folder.h"

namespace npurig::aicpu {

namespace {

thread_local device::Caller* writer = nullptr;

}  // namespace

Workshop::Workshop(Folder actor_files, Descriptor script)
    : actor_files_(std::move(actor_files)), script_file_(std::move(script)) {
  device::apply_rules_to_files([] { return writer; });
}

Workshop::~Workshop() = default;

const device_script::Script& Workshop::script() {
  std::call_once(script_is_read_, [this] {
    script_ = std::make_unique<device_script::Script>();
    if (!script_->ParseFromFileDescriptor(script_file_.get()))
      throw std::runtime_error("cannot read the models");
  });
  return *script_;
}

const device_script::Model& Workshop::model(std::uint64_t index) {
  return script().model().at(static_cast<int>(index));
}

Result<> Workshop::deliver(device::Caller& caller, device::Ref host, OutgoingFile file) {
  if (file.path.size() >= ACL_DUMP_MAX_FILE_PATH_LENGTH)
    return fail("the path has {} bytes", file.path.size());
  device::DumpTransfer transfer(caller, host);
  if (!transfer.setting())
    return fail("the host process receives no dumps; it must call aclmdlInitDump first");
  const device::Faults faults =
      strike(caller, device::Point::kDumpFile, {.device = file.device, .about = file.path});
  if (faults.with(device::kDrop) != nullptr) return {};
  std::string spoiled;
  if (faults.with(device::kCorrupt) != nullptr) {
    for (const ByteView piece : file.pieces) spoiled += text_of(piece);
    spoiled.resize(faults.corrupt(std::as_writable_bytes(std::span(spoiled))));
    file.pieces = {bytes_of(spoiled)};
  }
  if (const device::FaultRule* rule = faults.with(device::kRename)) {
    file.path.replace(file.path.rfind('/') + 1, std::string::npos, rule->new_name.view());
  }
  if (!transfer.goes_to_callback()) {
    writer = &caller;
    return write(file, transfer.setting()->working_folder);
  }
  const device::FaultRule* split = faults.with(device::kSplit);
  return transfer.send_chunks(file.path, file.pieces, split == nullptr ? 0 : split->split_bytes);
}

Result<> Workshop::write(const OutgoingFile& file, const std::string& working_folder) {
  const std::shared_lock lock(writing_);
  std::optional<Folder> own_folder;
  std::string name = file.path;
  if (!file.is_from_actor && !working_folder.empty()) {
    const std::filesystem::path whole = std::filesystem::path(working_folder) / file.path;
    NPURIG_ASSIGN(own_folder, Folder::create(whole.parent_path()));
    name = whole.filename();
  }
  NPURIG_ASSIGN(auto output,
                dump::NewDumpFile::create(own_folder ? *own_folder : actor_files_, name));
  for (const ByteView piece : file.pieces) NPURIG_TRY(output.file().write(piece));
  return output.commit();
}

void Workshop::stop_writing() { writing_.lock(); }

}  // namespace npurig::aicpu
