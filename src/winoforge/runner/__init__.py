"""Freshness, the cache and the running of tools."""
