"""Sources turn video into timed frames."""
