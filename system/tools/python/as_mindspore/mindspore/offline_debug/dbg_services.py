"""npurig.dbg_services under MindSpore's name."""

from npurig.dbg_services import *  # noqa: F401, F403
