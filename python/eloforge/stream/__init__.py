"""Histories that are too large for memory.

source -> tables -> batches in playing order -> a background thread -> a replay or a sweep
"""
