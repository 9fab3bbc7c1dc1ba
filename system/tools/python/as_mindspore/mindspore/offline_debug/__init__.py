"""The package from which MindInsight imports the offline debugger."""
