"""What runs or deploys a project's build folder. It builds on `runtime`."""
