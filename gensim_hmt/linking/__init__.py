"""Linking phrases, documents and other terminologies to a terminology's concepts."""
