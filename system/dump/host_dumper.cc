#include "system/dump/host_dumper.h"

#include "system/format/dump_file.h"
#include "system/format/dump_folder.h"

namespace npurig::dump {

Result<std::string> HostDumper::deliver(Request& request) {
  std::vector<ByteView> payloads;
  for (const auto* tensors : {&request.inputs, &request.outputs}) {
    for (const TensorView& tensor : *tensors) payloads.push_back(tensor.data);
  }
  while (true) {
    NPURIG_ASSIGN(Destination destination, next_destination(request));
    NPURIG_ASSIGN(const std::string header, encode_udf_header(request.op_name, destination.time_us,
                                                              request.inputs, request.outputs));
    NPURIG_ASSIGN(const Folder folder, Folder::create(settings().folder));
    NPURIG_ASSIGN(NewDumpFile made, NewDumpFile::create(folder, destination.name));
    NPURIG_TRY(write_file(header, payloads, made.file()));
    const Result<> committed = made.commit();
    if (committed) return std::move(destination.path);
    // If the name is taken, another process dumped this op and step in the same microsecond.
    if (!folder.contains(made.name())) return Failure(committed.error());
  }
}

}  // namespace npurig::dump
