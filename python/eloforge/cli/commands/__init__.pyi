from . import demo as demo
from . import evaluate as evaluate
from . import leaderboard as leaderboard
from . import predict as predict
from . import rate as rate
from . import report as report
from . import sweep as sweep
from . import tune as tune
