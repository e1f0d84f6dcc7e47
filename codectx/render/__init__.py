"""Prompt formats and reports."""
