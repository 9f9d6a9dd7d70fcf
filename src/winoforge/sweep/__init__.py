"""Every combination of some settings, built side by side."""
