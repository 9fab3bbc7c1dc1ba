// Holds our headers to the vendor's layouts. The numbers are those of CANN's LP64 builds.
#include <cstddef>

#include "aicpu_sched/aicpu_schedule/aicpusd_info.h"
#include "proto/abi/vendor.h"

#define NPURIG_SIZE(type, bytes) static_assert(sizeof(type) == (bytes))
#define NPURIG_FIELD(type, field, offset) static_assert(offsetof(type, field) == (offset))

NPURIG_SIZE(GroupCfg, 136);
NPURIG_FIELD(GroupCfg, cacheAllocFlag, 8);
NPURIG_FIELD(GroupCfg, privMbufFlag, 12);
NPURIG_FIELD(GroupCfg, addGrpTimeout, 16);
NPURIG_FIELD(GroupCfg, rsv, 20);

NPURIG_SIZE(GroupShareAttr, 4);

NPURIG_SIZE(memZoneCfg, 88);
NPURIG_FIELD(memZoneCfg, total_size, 8);
NPURIG_FIELD(memZoneCfg, blk_size, 16);
NPURIG_FIELD(memZoneCfg, max_buf_size, 24);
NPURIG_FIELD(memZoneCfg, page_type, 32);
NPURIG_FIELD(memZoneCfg, elasticEnable, 36);
NPURIG_FIELD(memZoneCfg, elasticRate, 40);
NPURIG_FIELD(memZoneCfg, elasticRateMax, 44);
NPURIG_FIELD(memZoneCfg, elasticHighLevel, 48);
NPURIG_FIELD(memZoneCfg, elasticLowLevel, 52);
NPURIG_FIELD(memZoneCfg, rsv, 56);

NPURIG_SIZE(BuffCfg, 5632);

NPURIG_SIZE(mp_attr, 192);
NPURIG_FIELD(mp_attr, mGroupId, 4);
NPURIG_FIELD(mp_attr, blkSize, 8);
NPURIG_FIELD(mp_attr, blkNum, 12);
NPURIG_FIELD(mp_attr, align, 16);
NPURIG_FIELD(mp_attr, hugePageFlag, 24);
NPURIG_FIELD(mp_attr, poolName, 32);
NPURIG_FIELD(mp_attr, poolType, 160);
NPURIG_FIELD(mp_attr, useFlag, 164);
NPURIG_FIELD(mp_attr, reserve, 168);

NPURIG_SIZE(GrpQueryGroup, 32);

NPURIG_SIZE(GrpQueryGroupsOfProc, 4);

NPURIG_SIZE(GrpQueryGroupId, 32);

NPURIG_SIZE(GrpQueryGroupAddrPara, 36);
NPURIG_FIELD(GrpQueryGroupAddrPara, devId, 32);

NPURIG_SIZE(GrpQueryGroupInfo, 8);
NPURIG_FIELD(GrpQueryGroupInfo, attr, 4);

NPURIG_SIZE(GrpQueryGroupsOfProcInfo, 36);
NPURIG_FIELD(GrpQueryGroupsOfProcInfo, attr, 32);

NPURIG_SIZE(GrpQueryGroupIdInfo, 4);

NPURIG_SIZE(GrpQueryGroupAddrInfo, 16);
NPURIG_FIELD(GrpQueryGroupAddrInfo, size, 8);

NPURIG_SIZE(GroupQueryInput, 36);

NPURIG_SIZE(GroupQueryOutput, 36864);

NPURIG_SIZE(QueueAttr, 152);
NPURIG_FIELD(QueueAttr, depth, 128);
NPURIG_FIELD(QueueAttr, workMode, 132);
NPURIG_FIELD(QueueAttr, flowCtrlFlag, 136);
NPURIG_FIELD(QueueAttr, flowCtrlDropTime, 140);
NPURIG_FIELD(QueueAttr, overWriteFlag, 144);

NPURIG_SIZE(QueueStat, 128);
NPURIG_FIELD(QueueStat, dequeCnt, 8);
NPURIG_FIELD(QueueStat, enqueFailCnt, 16);
NPURIG_FIELD(QueueStat, dequeFailCnt, 24);
NPURIG_FIELD(QueueStat, enqueEventOk, 32);
NPURIG_FIELD(QueueStat, enqueEventFail, 40);
NPURIG_FIELD(QueueStat, f2nfEventOk, 48);
NPURIG_FIELD(QueueStat, f2nfEventFail, 56);
NPURIG_FIELD(QueueStat, lastEnqueTime, 64);
NPURIG_FIELD(QueueStat, lastDequeTime, 80);
NPURIG_FIELD(QueueStat, reserve, 96);

NPURIG_SIZE(QueueInfo, 336);
NPURIG_FIELD(QueueInfo, name, 4);
NPURIG_FIELD(QueueInfo, size, 132);
NPURIG_FIELD(QueueInfo, depth, 136);
NPURIG_FIELD(QueueInfo, status, 140);
NPURIG_FIELD(QueueInfo, workMode, 144);
NPURIG_FIELD(QueueInfo, type, 148);
NPURIG_FIELD(QueueInfo, subGroupId, 152);
NPURIG_FIELD(QueueInfo, subPid, 156);
NPURIG_FIELD(QueueInfo, subF2NFGroupId, 160);
NPURIG_FIELD(QueueInfo, subF2NFPid, 164);
NPURIG_FIELD(QueueInfo, headDataPtr, 168);
NPURIG_FIELD(QueueInfo, entity_type, 176);
NPURIG_FIELD(QueueInfo, reserve, 180);
NPURIG_FIELD(QueueInfo, stat, 208);

NPURIG_SIZE(QueueShareAttr, 4);

NPURIG_SIZE(QUEUE_DROP_PKT_STAT, 16);
NPURIG_FIELD(QUEUE_DROP_PKT_STAT, dequeDropCnt, 8);

NPURIG_SIZE(iovec_info, 16);
NPURIG_FIELD(iovec_info, len, 8);

NPURIG_SIZE(buff_iovec, 24);
NPURIG_FIELD(buff_iovec, context_len, 8);
NPURIG_FIELD(buff_iovec, count, 16);
NPURIG_FIELD(buff_iovec, ptr, 24);

NPURIG_SIZE(QueueSubPara, 60);
NPURIG_FIELD(QueueSubPara, qid, 4);
NPURIG_FIELD(QueueSubPara, queType, 8);
NPURIG_FIELD(QueueSubPara, eventType, 12);
NPURIG_FIELD(QueueSubPara, groupId, 16);
NPURIG_FIELD(QueueSubPara, flag, 20);
NPURIG_FIELD(QueueSubPara, threadId, 24);
NPURIG_FIELD(QueueSubPara, dstDevId, 28);
NPURIG_FIELD(QueueSubPara, rev, 32);

NPURIG_SIZE(QueueUnsubPara, 44);
NPURIG_FIELD(QueueUnsubPara, qid, 4);
NPURIG_FIELD(QueueUnsubPara, eventType, 8);
NPURIG_FIELD(QueueUnsubPara, rev, 12);

NPURIG_SIZE(QueueEventMsg, 8);
NPURIG_FIELD(QueueEventMsg, src_udevid, 4);

NPURIG_SIZE(QueueQueryInputPara, 16);
NPURIG_FIELD(QueueQueryInputPara, inLen, 8);

NPURIG_SIZE(QueueQueryOutputPara, 16);
NPURIG_FIELD(QueueQueryOutputPara, outLen, 8);

NPURIG_SIZE(QueueSetInputPara, 16);
NPURIG_FIELD(QueueSetInputPara, inLen, 8);

NPURIG_SIZE(QueueSetWorkMode, 8);
NPURIG_FIELD(QueueSetWorkMode, workMode, 4);

NPURIG_SIZE(event_summary, 56);
NPURIG_FIELD(event_summary, grp_id, 4);
NPURIG_FIELD(event_summary, event_id, 8);
NPURIG_FIELD(event_summary, subevent_id, 12);
NPURIG_FIELD(event_summary, msg_len, 16);
NPURIG_FIELD(event_summary, msg, 24);
NPURIG_FIELD(event_summary, dst_engine, 32);
NPURIG_FIELD(event_summary, policy, 36);
NPURIG_FIELD(event_summary, tid, 40);
NPURIG_FIELD(event_summary, rsv, 44);

NPURIG_SIZE(event_info_common, 40);
NPURIG_FIELD(event_info_common, subevent_id, 4);
NPURIG_FIELD(event_info_common, pid, 8);
NPURIG_FIELD(event_info_common, host_pid, 12);
NPURIG_FIELD(event_info_common, grp_id, 16);
NPURIG_FIELD(event_info_common, submit_timestamp, 24);
NPURIG_FIELD(event_info_common, sched_timestamp, 32);

NPURIG_SIZE(event_info_priv, 132);
NPURIG_FIELD(event_info_priv, msg, 4);

NPURIG_SIZE(event_info, 176);
NPURIG_FIELD(event_info, priv, 40);

NPURIG_SIZE(event_sync_msg, 8);
NPURIG_FIELD(event_sync_msg, msg, 8);

NPURIG_SIZE(event_reply, 16);
NPURIG_FIELD(event_reply, buf_len, 8);
NPURIG_FIELD(event_reply, reply_len, 12);

NPURIG_SIZE(event_proc_result, 40);
NPURIG_FIELD(event_proc_result, data, 4);

NPURIG_SIZE(esched_grp_para, 36);
NPURIG_FIELD(esched_grp_para, threadNum, 4);
NPURIG_FIELD(esched_grp_para, grp_name, 8);
NPURIG_FIELD(esched_grp_para, rsv, 24);

NPURIG_SIZE(event_sched_grp_qos, 32);
NPURIG_FIELD(event_sched_grp_qos, rsv, 4);

NPURIG_SIZE(esched_input_info, 16);
NPURIG_FIELD(esched_input_info, inLen, 8);

NPURIG_SIZE(esched_output_info, 16);
NPURIG_FIELD(esched_output_info, outLen, 8);

NPURIG_SIZE(esched_query_gid_input, 20);
NPURIG_FIELD(esched_query_gid_input, grp_name, 4);

NPURIG_SIZE(esched_query_gid_output, 4);

NPURIG_SIZE(AICPUDumpUdfInfo, 40);
NPURIG_FIELD(AICPUDumpUdfInfo, udfInfo, 8);
NPURIG_FIELD(AICPUDumpUdfInfo, udfPid, 16);
NPURIG_FIELD(AICPUDumpUdfInfo, rsv, 20);

NPURIG_SIZE(rtMemQueueAttr_t, 148);
NPURIG_FIELD(rtMemQueueAttr_t, depth, 128);
NPURIG_FIELD(rtMemQueueAttr_t, workMode, 132);
NPURIG_FIELD(rtMemQueueAttr_t, flowCtrlDropTime, 136);
NPURIG_FIELD(rtMemQueueAttr_t, flowCtrlFlag, 140);
NPURIG_FIELD(rtMemQueueAttr_t, overWriteFlag, 141);

NPURIG_SIZE(rtMemQueueBuffInfo, 16);
NPURIG_FIELD(rtMemQueueBuffInfo, len, 8);

NPURIG_SIZE(rtMemQueueBuff_t, 32);
NPURIG_FIELD(rtMemQueueBuff_t, contextLen, 8);
NPURIG_FIELD(rtMemQueueBuff_t, buffInfo, 16);
NPURIG_FIELD(rtMemQueueBuff_t, buffCount, 24);

NPURIG_SIZE(rtMemQueueInfo_t, 16);
NPURIG_FIELD(rtMemQueueInfo_t, size, 4);
NPURIG_FIELD(rtMemQueueInfo_t, depth, 8);
NPURIG_FIELD(rtMemQueueInfo_t, status, 12);

NPURIG_SIZE(MsprofCommandHandle, 5424);
NPURIG_FIELD(MsprofCommandHandle, profSwitchHi, 8);
NPURIG_FIELD(MsprofCommandHandle, devNums, 16);
NPURIG_FIELD(MsprofCommandHandle, devIdList, 20);
NPURIG_FIELD(MsprofCommandHandle, modelId, 276);
NPURIG_FIELD(MsprofCommandHandle, type, 280);
NPURIG_FIELD(MsprofCommandHandle, cacheFlag, 284);
NPURIG_FIELD(MsprofCommandHandle, params, 288);

NPURIG_SIZE(MsprofCommandHandleParams, 5132);
NPURIG_FIELD(MsprofCommandHandleParams, storageLimit, 4);
NPURIG_FIELD(MsprofCommandHandleParams, profDataLen, 8);
NPURIG_FIELD(MsprofCommandHandleParams, path, 12);
NPURIG_FIELD(MsprofCommandHandleParams, profData, 1036);

NPURIG_SIZE(rtProfCommandHandle_t, 5424);
NPURIG_FIELD(rtProfCommandHandle_t, profSwitchHi, 8);
NPURIG_FIELD(rtProfCommandHandle_t, devNums, 16);
NPURIG_FIELD(rtProfCommandHandle_t, devIdList, 20);
NPURIG_FIELD(rtProfCommandHandle_t, modelId, 276);
NPURIG_FIELD(rtProfCommandHandle_t, type, 280);
NPURIG_FIELD(rtProfCommandHandle_t, cacheFlag, 284);
NPURIG_FIELD(rtProfCommandHandle_t, commandHandleParams, 288);

NPURIG_SIZE(halQueryDevpidInfo, 24);
NPURIG_SIZE(QueueQueryOutput, 65536);
NPURIG_SIZE(QueueSubscriber, 36);
NPURIG_SIZE(QidsOfPid, 48);
NPURIG_SIZE(acldumpChunk, 4120);
NPURIG_FIELD(acldumpChunk, offset, 4104);
NPURIG_FIELD(acldumpChunk, dataBuf, 4116);
NPURIG_SIZE(rtMemBuffCfg_t, 2560);
NPURIG_SIZE(rtMemGrpConfig_t, 136);
NPURIG_SIZE(rtMemGrpQueryInput_t, 40);
NPURIG_SIZE(rtMemGrpQueryOutput_t, 24);
