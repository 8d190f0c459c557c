"""The fastest things that a user could write by hand, for one model each.

They take rows in playing order with dense ids, and work on the natural scale. Making those arrays
is not timed, as making `Matches` is not. The first call of each compiles it.
"""
