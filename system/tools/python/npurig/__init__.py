"""The Python interface of npurig."""
