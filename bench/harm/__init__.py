"""Stopping whystall at chosen moments, and examining its targets. See bench/kills.py."""
