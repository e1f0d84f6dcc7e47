"""Measurements of the product. They are slow, and stay out of the tests."""
