"""Ratings, and the runs that make them.

state, replayed      what can be asked of ratings and of a run
ratings              `Ratings` and `Run`, which add updating and saving to those
"""
