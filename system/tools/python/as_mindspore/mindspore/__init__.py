"""Not MindSpore: only its offline debugger, as npurig implements it."""
