# Source this file to point builds and programs at npurig's stand-in for a CANN install.
# Programs still need an emulator: start them with `npurig exec --`.
npurig_cann=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
export ASCEND_HOME_PATH=$npurig_cann
export ASCEND_TOOLKIT_HOME=$npurig_cann
export ASCEND_INSTALL_PATH=$npurig_cann
export ASCEND_AICPU_PATH=$npurig_cann
export ASCEND_OPP_PATH=$npurig_cann/opp
export LD_LIBRARY_PATH=$npurig_cann/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
unset npurig_cann
