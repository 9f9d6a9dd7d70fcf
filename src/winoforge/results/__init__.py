"""What a build or a sweep found, and how that is shown."""
