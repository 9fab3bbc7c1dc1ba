#include "system/tools/npuprof_export.h"

#include "system/tools/npuprof_parts.h"

namespace npurig::prof {

Result<std::vector<ExportedFile>> export_profile(Reader& reader, const Folder& out) {
  const auto name = [](std::size_t index) { return std::string(kExportNames.at(index)); };
  Export job{
      .reader = reader,
      .tasks = HostTasks(reader),
      .timeline = {out, name(0)},
      .api_statistic = {out, name(1),
                        "Device_id,Level,API Name,Time(us),Count,Avg(us),Min(us),Max(us),Variance"},
      .op_summary = {out, name(2),
                     "Device_id,Model ID,Task ID,Stream ID,Op Name,OP Type,OP State,Task Type,"
                     "Task Start Time(us),Task Duration(us),Task Wait Time(us),Block Num,"
                     "Mix Block Num,HF32 Eligible,Input Shapes,Input Data Types,Input Formats,"
                     "Output Shapes,Output Data Types,Output Formats,Context ID"},
      .op_statistic = {out, name(3),
                       "Device_id,OP Type,Core Type,Count,Total Time(us),Min Time(us),"
                       "Avg Time(us),Max Time(us),Ratio(%)"},
      .step_trace = {out, name(4),
                     "Device_id,Iteration ID,FP Start(us),BP End(us),Iteration End(us),"
                     "Iteration Time(us),FP to BP Time(us),Iteration Refresh(us),"
                     "Data Aug Bound(us),Model ID"},
      .task_time = {out, name(5),
                    "Device_id,kernel_name,kernel_type,stream_id,task_id,task_time(us),"
                    "task_start(us),task_stop(us)"},
      .stamps = {out, name(6),
                 "Device_id,pid,tid,category,event_type,payload_type,payload_value,"
                 "Start_time(us),End_time(us),message_type,message,domain,"
                 "Device Start_time(us),Device End_time(us)"}};

  if (const auto host = reader.sources().find(kHostDevice); host != reader.sources().end()) {
    export_calls(job, host->second);
    export_stamps(job, host->second);
  }
  for (const auto& [device, source] : reader.sources()) {
    if (device == kHostDevice) continue;
    export_ops(job, device, source);
    export_steps(job, device, source);
  }

  std::vector<ExportedFile> files;
  if (job.timeline.spans() == 0) return files;
  NPURIG_TRY(job.timeline.close());
  files.push_back({name(0), job.timeline.spans()});
  for (Table* table : {&job.api_statistic, &job.op_summary, &job.op_statistic, &job.step_trace,
                       &job.task_time, &job.stamps}) {
    if (table->rows() == 0) continue;
    NPURIG_TRY(table->output().close());
    files.push_back({table->output().name(), table->rows()});
  }
  return files;
}

}  // namespace npurig::prof
