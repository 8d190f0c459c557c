"""Everything that drives the compiled engine.

program     a model, compiled to the engine's structure and numbers
driver      one model's state: start, rate, update, look up and save
wave        many parameter sets at once
gradient    a metric's derivatives in many parameters
prepared    what is kept with matches for their next replay
spelling    names and labels that are spelt two ways
history     matches in memory or in a stream, a piece at a time
recording   one model's forecasts over such a history
"""
